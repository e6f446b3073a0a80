package dev.carpool.spring;

import static dev.carpool.spring.Apps.addresses;
import static dev.carpool.spring.Apps.eventually;
import static dev.carpool.spring.Apps.poolOf;
import static dev.carpool.spring.Apps.redis;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.Carpools;
import dev.carpool.PoolConfig;
import dev.carpool.testing.RedisCluster;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.SentinelGroup;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.data.redis.autoconfigure.JedisClientConfigurationBuilderCustomizer;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.data.redis.connection.jedis.JedisClientBuilderCustomizer;
import org.springframework.data.redis.core.ZSetOperations.TypedTuple;
import redis.clients.jedis.ConnectionPoolConfig;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.StaticCommandFlagsRegistry;
import redis.clients.jedis.builders.ClusterClientBuilder;
import redis.clients.jedis.builders.SentinelClientBuilder;
import redis.clients.jedis.builders.StandaloneClientBuilder;
import redis.clients.jedis.csc.CacheConfig;
import redis.clients.jedis.executors.DefaultCommandExecutor;
import redis.clients.jedis.providers.PooledConnectionProvider;

/** A customizer of Jedis's client builder means what it means without Carpool. */
@ExtendWith(OutputCaptureExtension.class)
class JedisCustomizersTest {
  @AutoClose private final Apps apps = new Apps();

  // Where the properties point, unless a test says otherwise.
  private final RedisServer server = apps.closing(RedisServer.start());
  private final String url = ".url=" + server.url();
  private final AtomicInteger calls = new AtomicInteger();

  private ApplicationContext start(
      String path, JedisClientConfigurationBuilderCustomizer customizer, String... properties) {
    var app =
        new SpringApplicationBuilder(Apps.Minimal.class)
            .initializers(Apps.bean(JedisClientConfigurationBuilderCustomizer.class, customizer));
    return apps.start(app, path, properties);
  }

  private JedisClientConfigurationBuilderCustomizer client(JedisClientBuilderCustomizer body) {
    return configuration ->
        configuration.customizeClient(builder -> {
          calls.incrementAndGet();
          body.customize(builder);
        });
  }

  private static HostAndPort address(RedisServer server) {
    return new HostAndPort(server.host(), server.port());
  }

  @Test
  void anotherAddressAndPool(CapturedOutput log) {
    RedisServer other = apps.closing(RedisServer.start());
    ConnectionPoolConfig pool = new ConnectionPoolConfig();
    pool.setMaxTotal(13);

    var app =
        start(
            "jedis",
            client(builder ->
                ((StandaloneClientBuilder<?>) builder)
                    .hostAndPort(other.host(), other.port())
                    .poolConfig(pool)),
            url,
            "carpool.name=shop");
    redis(app).opsForValue().set("key", "value");

    assertThat(other.command("GET", "key")).isEqualTo("value");
    assertThat(poolOf(app)).returns(13, PoolConfig::maxTotal).returns("shop", PoolConfig::name);
    assertThat(log).contains("Jedis to " + address(other), "at most 13");
    assertThat(calls).hasValue(1);
  }

  @Test
  void otherSentinelsAndTheirLogin(CapturedOutput log) {
    SentinelGroup group =
        apps.closing(SentinelGroup.builder().sentinelCredentials("watcher", "guard").start());

    var app =
        start(
            "jedis",
            client(builder ->
                ((SentinelClientBuilder<?>) builder)
                    .masterName(SentinelGroup.NAME)
                    .sentinels(Set.of(address(group.sentinels().get(0))))
                    .sentinelClientConfig(
                        DefaultJedisClientConfig.builder()
                            .user("watcher")
                            .password("guard")
                            .build())),
            ".sentinel.master=unknown",
            ".sentinel.nodes=" + address(server));
    redis(app).opsForValue().set("key", "value");

    assertThat(group.primary().command("GET", "key")).isEqualTo("value");
    assertThat(log).contains("is under 'redisConnectionFactory'", "'" + SentinelGroup.NAME + "'");
  }

  @Test
  void aClustersSeedsRetriesRefreshAndFlags(CapturedOutput log) {
    RedisCluster cluster =
        apps.closing(RedisCluster.builder().replicas(0).nodeTimeout(Duration.ofMinutes(1)).start());

    var app =
        start(
            "jedis",
            client(builder ->
                ((ClusterClientBuilder<?>) builder)
                    .nodes(Set.of(address(cluster.nodes().get(0))))
                    .maxTotalRetriesDuration(Duration.ofSeconds(9))
                    .topologyRefreshPeriod(Duration.ofMillis(100))),
            ".cluster.nodes=" + address(server));

    assertThat(redis(app).opsForValue().increment("key")).isOne();
    assertThat(log).contains("is under 'redisConnectionFactory'", "max wait unset");
    long before = slotMapReads(cluster);
    eventually("refreshed", () -> assertThat(slotMapReads(cluster)).isGreaterThan(before + 3));

    var flagged =
        start(
            "jedis",
            client(builder ->
                ((ClusterClientBuilder<?>) builder)
                    .commandFlags(StaticCommandFlagsRegistry.registry())),
            ".cluster.nodes=" + addresses(cluster.nodes()));

    assertThat(redis(flagged).opsForValue().increment("key")).isEqualTo(2);
    assertThat(flagged.getBean(CarpoolConnectionFactory.class).pools()).isEmpty();
  }

  private static long slotMapReads(RedisCluster cluster) {
    return cluster.nodes().stream().mapToLong(node -> node.calls("cluster|slots")).sum();
  }

  @Test
  void aPoolOfJedisIgnoresItAsSpringsDoes() {
    var app = start("jedis pool", client(builder -> {}), url);

    assertThat(redis(app).opsForValue().increment("key")).isOne();
    assertThat(poolOf(app).maxTotal()).isEqualTo(8);
    assertThat(calls).hasValue(0);
  }

  @Test
  void aCacheStaysOnJedisAndCaches(CapturedOutput log) {
    var app =
        start(
            "jedis",
            configuration ->
                configuration
                    .customizeClientConfig(config -> config.resp3())
                    .customizeClient(builder -> builder.cacheConfig(CacheConfig.builder().build())),
            url);
    redis(app).opsForValue().get("absent");
    redis(app).opsForValue().get("absent");

    assertThat(server.calls("get")).isOne();
    assertOnJedis(log, "sets a cache");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theUsersProviderOrExecutorIsUsed(boolean executor, CapturedOutput log) {
    RedisServer other = apps.closing(RedisServer.start());
    var provider = apps.closing(new PooledConnectionProvider(address(other)));
    JedisClientBuilderCustomizer own =
        executor
            ? builder -> builder.commandExecutor(new DefaultCommandExecutor(provider))
            : builder -> builder.connectionProvider(provider);

    redis(start("jedis", client(own), url)).opsForValue().set("key", "value");

    assertThat(other.command("GET", "key")).isEqualTo("value");
    assertThat(calls).hasValue(1);
    assertOnJedis(log, "a provider, an executor");
  }

  @ParameterizedTest
  @ValueSource(strings = {"jedis pool", "jedis pool unpooled"})
  void aPoolOfJedisMayAskForResp3(String path) {
    var app =
        start(path, configuration -> configuration.customizeClientConfig(c -> c.resp3()), url);
    var scores = Apps.redis(app).opsForZSet();

    scores.add("scores", "ada", 2.5);

    assertThat(scores.rangeWithScores("scores", 0, -1)).containsExactly(TypedTuple.of("ada", 2.5));
    assertThat(app.getBean(CarpoolConnectionFactory.class).pools()).isNotEmpty();
  }

  private static void assertOnJedis(CapturedOutput log, String reason) {
    assertThat(Carpools.open()).isEmpty();
    assertThat(log).contains("on Jedis's own connections", reason).doesNotContain("is under");
  }
}
