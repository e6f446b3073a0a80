package dev.carpool.examples.visits;

import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.testing.RedisServer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.SpringApplication;
import org.springframework.util.ClassUtils;
import org.springframework.web.client.RestClient;

class VisitsApplicationTest {
  @Test
  void countsVisitsOnCarpool() {
    try (RedisServer server = RedisServer.start();
        var app =
            SpringApplication.run(
                VisitsApplication.class,
                "--server.port=0",
                "--spring.data.redis.url=" + server.url())) {
      RestClient http =
          RestClient.create(
              "http://127.0.0.1:" + app.getEnvironment().getProperty("local.server.port"));

      assertThat(http.post().uri("/visits/home").retrieve().body(String.class)).isEqualTo("1");
      assertThat(server.command("HGET", "visits", "home")).isEqualTo("1");
      assertThat(http.get().uri("/actuator/carpool").retrieve().body(String.class))
          .contains("\"redis\"", "advice");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"redis.clients.jedis.Jedis", "org.apache.commons.pool2.ObjectPool"})
  void theStarterBringsNothingThatWouldChangeBootsChoices(String name) {
    assertThat(ClassUtils.isPresent(name, null)).isFalse();
  }
}
