package dev.carpool.spring;

import static dev.carpool.spring.Apps.addresses;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.testing.RedisCluster;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.SentinelGroup;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.connection.ReactiveRedisConnectionFactory;
import org.springframework.data.redis.connection.RedisClusterConnection;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisServerCommands;
import org.springframework.data.redis.core.ReactiveStringRedisTemplate;
import org.springframework.data.redis.core.RedisCallback;
import org.springframework.data.redis.core.ScanOptions;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.data.redis.listener.ChannelTopic;
import org.springframework.data.redis.listener.ReactiveRedisMessageListenerContainer;
import org.springframework.data.redis.listener.RedisMessageListenerContainer;

/** The less usual calls give the same result, or the same type of exception, as without Carpool. */
class SameAsStockTest {
  private static final byte[] KEY = "key".getBytes(UTF_8);
  private static final RedisScript<Long> SCRIPT =
      RedisScript.of("return redis.call('INCRBY', KEYS[1], 5)", Long.class);

  @AutoClose private static final Apps SERVERS = new Apps();
  private static final SentinelGroup GROUP = SERVERS.closing(SentinelGroup.start());
  private static final RedisCluster CLUSTER =
      SERVERS.closing(
          RedisCluster.builder().replicas(0).nodeTimeout(Duration.ofMinutes(1)).start());

  @AutoClose private final Apps apps = new Apps();

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "lettuce unshared", "jedis", "jedis pool"})
  void oneServer(String path) {
    RedisServer server = apps.closing(RedisServer.start());
    compare(path, ".url=" + server.url() + "/1", ".client-name=shop");
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis", "jedis pool"})
  void sentinel(String path) {
    compare(
        path,
        ".sentinel.master=" + SentinelGroup.NAME,
        ".sentinel.nodes=" + addresses(GROUP.sentinels()),
        ".database=1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "lettuce unshared", "jedis"})
  void cluster(String path) {
    compare(path, ".cluster.nodes=" + addresses(CLUSTER.nodes()));
  }

  private void compare(String path, String... properties) {
    Map<String, String> stock = results(path, false, properties);
    Map<String, String> carpool = results(path, true, properties);

    assertThat(stock).containsEntry("script", "5");
    assertThat(carpool).containsExactlyEntriesOf(stock);
  }

  private Map<String, String> results(String path, boolean enabled, String... properties) {
    List<String> all = new ArrayList<>(List.of(properties));
    all.addAll(
        List.of(
            "carpool.enabled=" + enabled, ".timeout=20s", "spring.threads.virtual.enabled=true"));
    try (var app = apps.start(path, all.toArray(String[]::new))) {
      Calls calls = new Calls(Apps.redis(app));
      assertThat(calls.factory instanceof CarpoolConnectionFactory).isEqualTo(enabled);
      calls.commands();
      calls.connectionState();
      calls.topology();
      calls.listeners();
      return calls.results;
    }
  }

  private static final class Calls {
    final Map<String, String> results = new LinkedHashMap<>();
    private final StringRedisTemplate redis;
    private final RedisConnectionFactory factory;

    Calls(StringRedisTemplate redis) {
      this.redis = redis;
      this.factory = redis.getRequiredConnectionFactory();
    }

    void commands() {
      onServer(
          "flush",
          server -> {
            server.flushAll();
            return true;
          });
      call("script", () -> redis.execute(SCRIPT, List.of("key")));
      call("wrong type", () -> redis.opsForList().size("key"));
      call("bad script", () -> redis.execute(RedisScript.of("no lua", Long.class), List.of("key")));
      call("many slots", () -> redis.opsForValue().multiGet(List.of("key", "a", "b")));
      call("keys", () -> new TreeSet<>(redis.keys("*")));
      call(
          "scan",
          () -> {
            try (var keys = redis.scan(ScanOptions.NONE)) {
              return keys.stream().toList();
            }
          });
      onServer("size", RedisServerCommands::dbSize);
      onServer("info", server -> server.info().isEmpty());
      onServer("config", server -> server.getConfig("maxmemory").values());
      onServer("name", RedisServerCommands::getClientName);
      on("raw", connection -> connection.execute("INCR", KEY));
      on("unknown", connection -> connection.execute("NOSUCH", KEY));
    }

    void connectionState() {
      on(
          "error in a pipeline",
          connection -> {
            connection.openPipeline();
            connection.stringCommands().incr(KEY);
            connection.listCommands().lLen(KEY);
            return connection.closePipeline();
          });
      on(
          "transaction in a pipeline",
          connection -> {
            connection.openPipeline();
            connection.multi();
            connection.stringCommands().incr(KEY);
            connection.exec();
            return connection.closePipeline();
          });
      on(
          "error in a transaction",
          connection -> {
            connection.multi();
            connection.listCommands().lLen(KEY);
            return connection.exec();
          });
      on(
          "discard",
          connection -> {
            connection.multi();
            connection.stringCommands().incr(KEY);
            connection.discard();
            return connection.stringCommands().incr(KEY);
          });
      on("exec alone", RedisConnection::exec);
      on(
          "select",
          connection -> {
            connection.select(2);
            return connection.keyCommands().exists(KEY);
          });
    }

    void topology() {
      call(
          "sentinels",
          () -> {
            try (var sentinel = factory.getSentinelConnection()) {
              return sentinel.masters().size();
            }
          });
      onCluster(
          "nodes", cluster -> cluster.clusterCommands().clusterGetClusterInfo().getKnownNodes());
      onCluster(
          "one node",
          cluster -> cluster.keys(cluster.clusterCommands().clusterGetNodeForKey(KEY), KEY).size());
      onCluster(
          "node scan",
          cluster -> {
            var node = cluster.clusterCommands().clusterGetNodeForKey(KEY);
            try (var keys = cluster.scan(node, ScanOptions.NONE)) {
              return keys.stream().count();
            }
          });
    }

    void listeners() {
      call(
          "listener",
          () -> {
            CompletableFuture<String> heard = new CompletableFuture<>();
            RedisMessageListenerContainer container = new RedisMessageListenerContainer();
            container.setConnectionFactory(factory);
            container.setMaxSubscriptionRegistrationWaitingTime(Apps.RECOVERY.toMillis());
            container.addMessageListener(
                (message, pattern) -> heard.complete(message.toString()), new ChannelTopic("news"));
            container.afterPropertiesSet();
            container.start();
            try {
              return publish(heard);
            } finally {
              container.destroy();
            }
          });
      if (factory instanceof ReactiveRedisConnectionFactory reactive) {
        call(
            "reactive script",
            () ->
                new ReactiveStringRedisTemplate(reactive)
                    .execute(SCRIPT, List.of("other"))
                    .blockLast());
        call(
            "reactive keys",
            () -> new ReactiveStringRedisTemplate(reactive).keys("other").count().block());
        call(
            "reactive listener",
            () -> {
              var container = new ReactiveRedisMessageListenerContainer(reactive);
              try {
                var messages = container.receiveLater(new ChannelTopic("news")).block();
                return publish(messages.next().map(message -> message.getMessage()).toFuture());
              } finally {
                container.destroy();
              }
            });
      }
    }

    private String publish(CompletableFuture<String> heard) throws Exception {
      redis.convertAndSend("news", "hello");
      return heard.get(Apps.RECOVERY.toSeconds(), TimeUnit.SECONDS);
    }

    private void onCluster(String name, Function<RedisClusterConnection, Object> body) {
      call(
          name,
          () -> {
            try (var cluster = factory.getClusterConnection()) {
              return body.apply(cluster);
            }
          });
    }

    private void onServer(String name, Function<RedisServerCommands, Object> body) {
      on(name, connection -> body.apply(connection.serverCommands()));
    }

    private void on(String name, Function<RedisConnection, Object> body) {
      call(name, () -> redis.execute((RedisCallback<Object>) body::apply, true));
    }

    private void call(String name, Callable<Object> body) {
      try {
        results.put(name, String.valueOf(body.call()));
      } catch (Exception e) {
        results.put(name, e.getClass().getSimpleName());
      }
    }
  }
}
