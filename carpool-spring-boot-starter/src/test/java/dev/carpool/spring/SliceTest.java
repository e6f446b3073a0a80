package dev.carpool.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.testing.RedisServer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.data.redis.test.autoconfigure.DataRedisTest;
import org.springframework.context.annotation.Configuration;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

/** An application's own Redis tests run on the factory that it has in production. */
@DataRedisTest
@DirtiesContext
class SliceTest {
  @AutoClose private static final RedisServer SERVER = RedisServer.start();

  @Configuration
  @AutoConfigurationPackage(basePackages = "no.repositories")
  static class Application {}

  @DynamicPropertySource
  static void address(DynamicPropertyRegistry properties) {
    properties.add("spring.data.redis.url", SERVER::url);
  }

  @Test
  void runsOnCarpool(@Autowired StringRedisTemplate redis) {
    assertThat(redis.getConnectionFactory()).isInstanceOf(CarpoolConnectionFactory.class);
    assertThat(redis.opsForValue().increment("key")).isOne();
  }
}
