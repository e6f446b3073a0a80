package dev.carpool.spring;

import static dev.carpool.spring.Apps.eventually;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisCluster;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.SentinelGroup;
import dev.carpool.testing.Threads;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.dao.DataAccessException;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.ReactiveStringRedisTemplate;
import org.springframework.data.redis.core.RedisCallback;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Each fault meets an application on each driver at once, since most of the time is waiting. */
class FaultsTest {
  private static final List<String> DRIVERS = List.of("lettuce", "jedis");

  @AutoClose private final Apps apps = new Apps();

  private List<StringRedisTemplate> startBoth(String... properties) {
    List<StringRedisTemplate> templates =
        DRIVERS.stream()
            .map(driver -> apps.start(driver, properties).getBean(StringRedisTemplate.class))
            .toList();
    assertWrites("start", templates);
    return templates;
  }

  private static void assertWrites(String after, List<StringRedisTemplate> templates) {
    Threads.PLATFORM.run(
        templates.size(),
        i -> {
          String key = DRIVERS.get(i);
          eventually(key + ", " + after, () -> templates.get(i).opsForValue().set(key, after));
        });
  }

  private static String addresses(List<RedisServer> servers) {
    return servers.stream().map(node -> node.host() + ":" + node.port()).collect(joining(","));
  }

  @Test
  void freezeBlackHoleAndDemotion() {
    RedisServer first = apps.closing(RedisServer.start());
    RedisServer second = apps.closing(RedisServer.start());
    FaultProxy proxy = apps.closing(FaultProxy.start(first));
    var templates = startBoth(".url=" + proxy.url());

    first.freeze();
    Threads.PLATFORM.run(
        40,
        Apps.RECOVERY,
        i ->
            assertThatThrownBy(() -> templates.get(i % 2).opsForValue().get("key"))
                .isInstanceOf(DataAccessException.class));
    first.thaw();
    assertWrites("thaw", templates);

    proxy.blackHole();
    assertWrites("black hole", templates);

    first.command("REPLICAOF", second.host(), "" + second.port());
    proxy.repoint(second);
    assertWrites("demotion", templates);
    assertThat(second.command("MGET", "lettuce", "jedis")).isEqualTo("demotion\ndemotion");
  }

  @Test
  void neitherValidationNorTheFirstConnectMakesCallersWaitInTurn() {
    RedisServer server = apps.closing(RedisServer.start());
    var app = apps.start("lettuce", ".url=" + server.url(), ".timeout=1s");
    app.getBean(LettuceConnectionFactory.class).setValidateConnection(true);
    StringRedisTemplate redis = app.getBean(StringRedisTemplate.class);
    Threads.Caller fails =
        i -> assertThatThrownBy(() -> redis.hasKey("key")).isInstanceOf(DataAccessException.class);

    server.freeze();
    Threads.PLATFORM.run(30, Apps.RECOVERY, fails);
    server.thaw();
    eventually("first connect", () -> redis.hasKey("key"));
    server.freeze();
    Threads.PLATFORM.run(30, Apps.RECOVERY, fails);
    server.thaw();

    eventually("validated", () -> redis.hasKey("key"));
  }

  @Test
  void aBlockingPopOutlastsTheCommandTimeout() {
    RedisServer server = apps.closing(RedisServer.start());
    var templates = startBoth(".url=" + server.url(), ".timeout=1s");

    Threads.PLATFORM.run(
        2,
        i ->
            assertThat(templates.get(i).opsForList().leftPop("no", Duration.ofSeconds(2)))
                .isNull());
  }

  @Test
  void sentinelFailover() {
    SentinelGroup group =
        apps.closing(
            SentinelGroup.builder()
                .credentials("app", "data")
                .sentinelCredentials("watcher", "guard")
                .start());
    var templates =
        startBoth(
            ".sentinel.master=" + SentinelGroup.NAME,
            ".sentinel.nodes=" + addresses(group.sentinels()),
            ".sentinel.username=watcher",
            ".sentinel.password=guard",
            ".username=app",
            ".password=data");

    RedisServer promoted = group.failover();

    assertWrites("failover", templates);
    assertThat(promoted.command("MGET", "lettuce", "jedis")).isEqualTo("failover\nfailover");
  }

  @Test
  void clusterCommandsAndASlotThatMoves() {
    RedisCluster cluster =
        apps.closing(RedisCluster.builder().replicas(0).nodeTimeout(Duration.ofMinutes(1)).start());
    var templates = startBoth(".cluster.nodes=" + addresses(cluster.nodes().subList(0, 1)));
    templates.get(0).opsForValue().multiSet(Map.of("a", "1", "b", "2"));

    cluster.migrate(cluster.slotOf("a"), cluster.ownerOf("b"));

    for (StringRedisTemplate redis : templates) {
      assertThat(redis.opsForValue().get("a")).isEqualTo("1");
      assertThat(redis.keys("?")).containsExactlyInAnyOrder("a", "b");
      assertThat(redis.opsForList().leftPop("no", Duration.ofSeconds(1))).isNull();
      assertThat(redis.execute((RedisCallback<String>) c -> c.ping())).isEqualTo("PONG");
    }
    var factory = (LettuceConnectionFactory) templates.get(0).getRequiredConnectionFactory();
    var reactive = new ReactiveStringRedisTemplate(factory);
    assertThat(reactive.opsForValue().get("a").block()).isEqualTo("1");
    assertThat(reactive.opsForList().leftPop("no", Duration.ofSeconds(1)).block()).isNull();
  }

  @Test
  void aFixedPrimaryAndReplicaThatSwapRoles() {
    RedisServer first = apps.closing(RedisServer.start("--repl-diskless-sync-delay", "0"));
    RedisServer second = apps.closing(RedisServer.start("--repl-diskless-sync-delay", "0"));
    second.command("REPLICAOF", first.host(), "" + first.port());
    var app =
        apps.start(
            "lettuce",
            ".masterreplica.nodes=" + addresses(List.of(first, second)),
            ".lettuce.read-from=replica");
    StringRedisTemplate redis = app.getBean(StringRedisTemplate.class);
    redis.opsForValue().set("key", "first");
    eventually("read", () -> assertThat(redis.opsForValue().get("key")).isEqualTo("first"));
    assertThat(first.calls("get")).isZero();
    try (var connection = app.getBean(RedisConnectionFactory.class).getConnection()) {
      connection.multi();
      connection.stringCommands().incr(new byte[] {1});
      assertThat(connection.exec()).containsExactly(1L);
    }

    var reactive = new ReactiveStringRedisTemplate(app.getBean(LettuceConnectionFactory.class));
    reactive.opsForValue().set("reactive", "first").block();

    // For a moment there is no primary at all.
    first.command("REPLICAOF", second.host(), "" + second.port());
    assertThatThrownBy(
            () -> reactive.opsForValue().set("reactive", "none").retry(200).block(Apps.RECOVERY))
        .isInstanceOf(DataAccessException.class);
    second.command("REPLICAOF", "NO", "ONE");

    eventually("swapped roles", () -> redis.opsForValue().set("key", "second"));
    eventually("reactive", () -> reactive.opsForValue().set("reactive", "second").block());
    assertThat(second.command("MGET", "key", "reactive")).isEqualTo("second\nsecond");
  }
}
