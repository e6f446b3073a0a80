package dev.carpool.spring;

import static dev.carpool.spring.Apps.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.carpool.Carpools;
import dev.carpool.PoolConfig;
import dev.carpool.testing.Certificates;
import dev.carpool.testing.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails;
import org.springframework.boot.data.redis.autoconfigure.JedisClientConfigurationBuilderCustomizer;
import org.springframework.boot.data.redis.autoconfigure.LettuceClientConfigurationBuilderCustomizer;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import redis.clients.jedis.csc.CacheConfig;
import redis.clients.jedis.util.PrefixedKeyArgumentPreProcessor;

@ExtendWith(OutputCaptureExtension.class)
class SettingsTest {
  @AutoClose private final Apps apps = new Apps();
  private final RedisServer server = apps.closing(RedisServer.start());
  private final String url = ".url=" + server.url();

  private static StringRedisTemplate redis(ApplicationContext app) {
    return app.getBean(StringRedisTemplate.class);
  }

  private static PoolConfig poolOf(ApplicationContext app) {
    return app.getBean(CarpoolConnectionFactory.class).pools().get(0).config();
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void bootsPropertiesKeepTheirMeaning(String driver, CapturedOutput log) {
    server.command("ACL", "SETUSER", "app", "on", ">hunter2", "+@all", "~*");
    var app =
        apps.start(
            driver,
            ".host=" + server.host(),
            ".port=" + server.port(),
            ".username=app",
            ".password=hunter2",
            ".database=5",
            ".client-name=shop",
            ".timeout=60s",
            "." + driver + ".pool.max-active=11",
            "." + driver + ".pool.min-idle=2",
            "." + driver + ".pool.max-wait=7s",
            "carpool.Max_Lifetime= 5m ",
            "carpool.enabled=yes");
    redis(app).opsForValue().set("key", "value");

    assertThat(server.command("CLIENT", "LIST").lines())
        .anyMatch(
            client -> client.matches(".* name=shop .* db=5 .* user=app .*spring-data-redis.*"));
    assertThat(poolOf(app))
        .returns(11, PoolConfig::maxTotal)
        .returns(2, PoolConfig::minIdle)
        .returns(Duration.ofSeconds(7), PoolConfig::maxWait)
        .returns(Duration.ofMinutes(5), PoolConfig::maxLifetime);
    assertThat(log.getAll().lines().filter(line -> line.contains("Carpool is under")))
        .singleElement()
        .asString()
        .contains(":" + server.port(), "timeout 60000 ms", "at most 11");
    assertThat(log).doesNotContain("hunter2");
  }

  @Test
  void lettuceWithoutPoolingHasNoLimitAndAShortTimeout() {
    var app = apps.start("lettuce", url, ".lettuce.pool.enabled=false");

    assertThat(poolOf(app).maxTotal()).isNegative();
    assertThat(app.getBean(LettuceConnectionFactory.class).getTimeout()).isEqualTo(3000);
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void sslBundles(String driver) {
    Certificates authority = Certificates.trusted();
    RedisServer secure = apps.closing(RedisServer.startMutualTls(authority.server()));
    String bundle = "spring.ssl.bundle.pem.redis.";
    var app =
        apps.start(
            driver,
            ".host=" + secure.host(),
            ".port=" + secure.port(),
            ".connect-timeout=20s",
            ".timeout=20s",
            "carpool.wait-forever=true",
            ".ssl.bundle=redis",
            bundle + "truststore.certificate=" + authority.certificate().toUri(),
            bundle + "keystore.certificate=" + authority.client().certificate().toUri(),
            bundle + "keystore.private-key=" + authority.client().key().toUri());

    assertThat(redis(app).opsForValue().increment("key")).isOne();
    assertThat(poolOf(app).maxWait()).isEqualTo(PoolConfig.FOREVER);
  }

  static class DetailsAndCustomizers {
    @Bean
    DataRedisConnectionDetails details(@Value("${port}") int port) {
      return new DataRedisConnectionDetails() {
        @Override
        public Standalone getStandalone() {
          return Standalone.of("127.0.0.1", port, 3);
        }
      };
    }

    @Bean
    LettuceClientConfigurationBuilderCustomizer lettuce() {
      return builder -> builder.clientName("customized");
    }

    @Bean
    @SuppressWarnings("deprecation")
    JedisClientConfigurationBuilderCustomizer jedis() {
      return builder ->
          builder
              .customizeClientConfig(config -> config.clientName("customized"))
              .customizeClient(
                  client -> client.keyPreProcessor(new PrefixedKeyArgumentPreProcessor("app:")));
    }
  }

  @ParameterizedTest
  @CsvSource({"lettuce,key", "jedis,app:key"})
  void connectionDetailsAndCustomizers(String driver, String storedAs) {
    var app = apps.start(DetailsAndCustomizers.class, driver, "port=" + server.port());
    redis(app).opsForValue().set("key", "value");

    server.command("SELECT", "3");
    assertThat(server.command("KEYS", "*")).isEqualTo(storedAs);
    assertThat(server.command("CLIENT", "LIST")).contains(" name=customized ");
    assertThat(app.getBean(CarpoolConnectionFactory.class).pools()).isNotEmpty();
  }

  static class ClientSideCache {
    @Bean
    JedisClientConfigurationBuilderCustomizer jedis() {
      return builder ->
          builder
              .customizeClientConfig(config -> config.resp3())
              .customizeClient(client -> client.cacheConfig(CacheConfig.builder().build()));
    }
  }

  @Test
  void aClientThatOnlyJedisCanServeIsLeftToIt(CapturedOutput log) {
    var app = apps.start(ClientSideCache.class, "jedis", url);

    assertThat(app.getBean(RedisConnectionFactory.class))
        .isExactlyInstanceOf(JedisConnectionFactory.class);
    assertThat(log).contains("on Jedis's own pool, because");
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void onePropertyIsTheWholeRollback(String driver) {
    var app = apps.start(driver, url, "carpool.enabled=false", "carpool.batching=false");

    assertThat(redis(app).opsForValue().increment("key")).isOne();
    assertThat(app.getBean(RedisConnectionFactory.class))
        .isNotInstanceOf(CarpoolConnectionFactory.class);
    assertThat(Carpools.open()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "lettuce, carpool.enabled=maybe, carpool.enabled",
    "lettuce, carpool.max-lifetme=5m, carpool.max-lifetme",
    "lettuce, carpool.max-lifetime=-5m, carpool.max-lifetime",
    "lettuce, carpool.abandoned-timeout=soon, carpool.abandoned-timeout",
    "lettuce, carpool.health-timeout=0, carpool.health-timeout",
    "lettuce, carpool.batching=false, carpool.batching",
    "jedis, carpool.wait-forever=true, spring.data.redis.jedis.pool.max-wait",
    "jedis, .jedis.pool.max-active=0, spring.data.redis.jedis.pool.max-active"
  })
  void aBadSettingStopsStartUpByName(String driver, String setting, String named) {
    assertThatThrownBy(() -> apps.start(driver, url, setting, ".jedis.pool.max-wait=1s"))
        .hasStackTraceContaining(named);
    assertThat(Carpools.open()).isEmpty();
  }

  static class OwnFactories {
    private final RedisStandaloneConfiguration server;
    private final LettuceClientConfiguration client = LettuceClientConfiguration.builder().build();

    OwnFactories(@Value("${port}") int port) {
      server = new RedisStandaloneConfiguration("127.0.0.1", port);
    }

    @Bean
    LettuceConnectionFactory stock() {
      return new LettuceConnectionFactory(server, client);
    }

    @Bean
    LettuceConnectionFactory redisConnectionFactory() {
      return new CarpoolLettuceConnectionFactory(server, client);
    }
  }

  @Test
  void theUsersOwnFactoryIsLeftAloneUnlessItOptsIn(CapturedOutput log) {
    var app = apps.start(OwnFactories.class, "lettuce", "port=" + server.port(), "carpool.name=my");

    assertThat(app.getBean("stock")).isExactlyInstanceOf(LettuceConnectionFactory.class);
    assertThat(log).contains("leaves 'stock' alone", "is under 'redisConnectionFactory'");
    assertThat(poolOf(app).name()).isEqualTo("my");
    var optedIn = new StringRedisTemplate(app.getBean(CarpoolConnectionFactory.class));
    assertThat(optedIn.opsForValue().increment("key")).isOne();
  }

  static class FailsLate {
    @Bean
    Object broken(StringRedisTemplate redis) {
      redis.opsForValue().increment("key");
      throw new IllegalStateException("late");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void stopRestartCloseAndAFailedStartLeaveNothing(String driver) {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    var app = apps.start(driver, url);
    redis(app).opsForValue().increment("key");
    redis(app).opsForList().rightPush("jobs", "job");
    redis(app).opsForList().leftPop("jobs", Duration.ofSeconds(1));

    app.stop();
    assertThat(Carpools.open()).isEmpty();
    eventually("stopped", () -> assertThat(server.clients()).isZero());
    app.start();
    assertThat(redis(app).opsForValue().increment("key")).isEqualTo(2);
    app.close();
    assertThatThrownBy(() -> apps.start(FailsLate.class, driver, url)).hasRootCauseMessage("late");

    assertThat(Carpools.open()).isEmpty();
    eventually(
        "closed",
        () -> {
          assertThat(server.clients()).isZero();
          assertThat(Thread.getAllStackTraces().keySet())
              .filteredOn(thread -> !before.contains(thread))
              .noneMatch(thread -> thread.getName().matches("(lettuce|carpool)-.*"));
        });
  }

  @Test
  void editorsAreToldOfTheProperties() throws IOException {
    var metadata = new ClassPathResource("META-INF/spring-configuration-metadata.json");

    assertThat(metadata.getContentAsString(UTF_8))
        .contains("\"carpool.wait-forever\"", "Whether to put Carpool under");
  }
}
