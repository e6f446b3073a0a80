package dev.carpool.spring;

import static dev.carpool.spring.Apps.eventually;
import static dev.carpool.spring.Apps.poolOf;
import static dev.carpool.spring.Apps.redis;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.carpool.Carpools;
import dev.carpool.PoolConfig;
import dev.carpool.testing.Certificates;
import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.util.Set;
import java.util.function.Function;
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
import org.springframework.context.annotation.Bean;
import org.springframework.core.io.ClassPathResource;
import org.springframework.dao.DataAccessException;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import redis.clients.jedis.util.PrefixedKeyArgumentPreProcessor;

@ExtendWith(OutputCaptureExtension.class)
class SettingsTest {
  @AutoClose private final Apps apps = new Apps();
  private final RedisServer server = apps.closing(RedisServer.start());
  private final String url = ".url=" + server.url();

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
        .contains(":" + server.port(), "timeout 60000 ms", "at most 11", "max wait 7000 ms")
        .doesNotContain("default");
    assertThat(log).doesNotContain("hunter2");
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce unpooled", "jedis pool unpooled"})
  void withoutPoolingThereIsNoLimit(String path) {
    var factory = apps.start(path, url).getBean(CarpoolConnectionFactory.class);

    for (int i = 0; i < 100; i++) {
      apps.closing(factory.getConnection()).watch(new byte[] {1});
    }

    assertThat(factory.pools().get(0).stats().active()).isEqualTo(100);
  }

  @Test
  void theStartUpLineNamesThePropertyWhenTheTimeoutIsLettucesDefault(CapturedOutput log) {
    assertThat(apps.start("lettuce", url).getBean(LettuceConnectionFactory.class).getTimeout())
        .isEqualTo(60_000);
    assertThat(log).contains("60 s (Lettuce's default; set spring.data.redis.timeout");
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis", "jedis pool"})
  void bootsNegativeMaxWaitSetsNoDeadline(String path) {
    var app = apps.start(path, url);

    assertThat(poolOf(app).hasMaxWait()).isFalse();
    assertThat(app.getBean(CarpoolConnectionFactory.class).describe()).contains("max wait unset");
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void aShortMaxWaitDoesNotCoverASlowConnect(String driver) {
    FaultProxy proxy = apps.closing(FaultProxy.start(server));
    proxy.delay(Duration.ofMillis(300));
    var app = apps.start(driver, ".url=" + proxy.url(), "." + driver + ".pool.max-wait=50ms");

    assertThat(redis(app).opsForList().leftPop("none", Duration.ofSeconds(1))).isNull();
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce unshared", "jedis", "jedis pool"})
  void declaredCommandsCostNoConnection(String path) {
    RedisServer secretive =
        apps.closing(
            RedisServer.start(
                "--rename-command",
                "COMMAND",
                "HIDDEN",
                "--rename-command",
                "GET",
                "FETCH",
                "--rename-command",
                "SET",
                "PUT"));
    var app =
        apps.start(
            path,
            ".url=" + secretive.url(),
            "carpool.read-commands=fetch, other.get",
            "carpool.write-commands=PUT");
    var factory = app.getBean(CarpoolConnectionFactory.class);
    byte[] key = {'k'};

    for (int i = 0; i < 20; i++) {
      try (var connection = factory.getConnection()) {
        byte[] value = {(byte) i};
        connection.execute("PUT", key, value);
        assertThat(connection.execute("FETCH", key)).isEqualTo(value);
      }
    }

    assertThat(factory.pools().getFirst().stats().destroyed()).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce unshared", "jedis", "jedis pool"})
  void aConnectionKnowsItsNameAndTheNextDoesNot(String path) {
    var factory = apps.start(path, url).getBean(RedisConnectionFactory.class);

    try (var connection = factory.getConnection()) {
      connection.serverCommands().setClientName("job".getBytes(UTF_8));
      assertThat(connection.serverCommands().getClientName()).isEqualTo("job");
    }

    try (var next = factory.getConnection()) {
      assertThat(next.serverCommands().getClientName()).isNull();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void carpoolsOwnProperties(String driver) {
    var app =
        apps.start(
            driver,
            url,
            "carpool.name=shop",
            "carpool.max-lifetime=0",
            "carpool.abandoned-timeout=0",
            "carpool.validate-after-idle=7s",
            "carpool.test-on-borrow=true",
            "carpool.trace-borrows=true",
            "carpool.jmx-enabled=false");

    assertThat(poolOf(app))
        .returns("shop", PoolConfig::name)
        .returns(PoolConfig.FOREVER, PoolConfig::maxLifetime)
        .returns(PoolConfig.FOREVER, PoolConfig::abandonedTimeout)
        .returns(Duration.ofSeconds(7), PoolConfig::validateAfterIdle)
        .returns(true, PoolConfig::testOnBorrow)
        .returns(true, PoolConfig::traceBorrows)
        .returns(false, PoolConfig::jmxEnabled);
  }

  @ParameterizedTest
  @CsvSource({"true,0", "false,1"})
  void withoutBatchingAConnectionHoldsASocket(boolean batching, int held) {
    var factory =
        apps.start("jedis pool", url, "carpool.batching=" + batching)
            .getBean(CarpoolConnectionFactory.class);

    apps.closing(factory.getConnection()).keyCommands().exists(new byte[] {1});

    eventually("held", () -> assertThat(factory.pools().get(0).stats().active()).isEqualTo(held));
  }

  static class LateSwitch {
    LateSwitch(LettuceConnectionFactory factory) {
      factory.setShareNativeConnection(false);
    }
  }

  @Test
  void theStartUpLineKnowsWhatOtherBeansHaveSet(CapturedOutput log) {
    apps.start(LateSwitch.class, "lettuce", url);

    assertThat(log).contains("no shared connection");
  }

  @ParameterizedTest
  @ValueSource(strings = {"jedis", "jedis pool"})
  void jedisChecksTheHostNameUnlessToldNotTo(String path) {
    Certificates authority = Certificates.trusted();
    RedisServer other = apps.closing(RedisServer.startTls(authority.wrongHost()));
    Function<Boolean, StringRedisTemplate> verifying =
        verify ->
            redis(
                apps.start(
                    path,
                    ".host=" + other.host(),
                    ".port=" + other.port(),
                    ".ssl.bundle=redis",
                    ".ssl.verify-hostname=" + verify,
                    "spring.ssl.bundle.pem.redis.truststore.certificate="
                        + authority.certificate().toUri()));

    StringRedisTemplate careless = verifying.apply(false);
    eventually("unchecked", () -> careless.hasKey("key"));
    StringRedisTemplate careful = verifying.apply(true);
    assertThatThrownBy(() -> careful.hasKey("key"))
        .isInstanceOf(DataAccessException.class)
        .hasStackTraceContaining("subject alternative");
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
    "jedis, carpool.validate-after-idle=-1s, carpool.validate-after-idle",
    "jedis, carpool.name=, carpool.name",
    "lettuce, carpool.health-timeout=0, carpool.health-timeout",
    "lettuce, carpool.read-commands=GET, carpool.read-commands",
    "jedis, carpool.write-commands=two words, carpool.write-commands",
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
  @ValueSource(strings = {"lettuce", "jedis", "jedis pool"})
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
