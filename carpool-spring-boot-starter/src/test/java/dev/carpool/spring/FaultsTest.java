package dev.carpool.spring;

import static dev.carpool.spring.Apps.addresses;
import static dev.carpool.spring.Apps.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisCluster;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.SentinelGroup;
import dev.carpool.testing.Threads;
import io.lettuce.core.TimeoutOptions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.data.redis.autoconfigure.LettuceClientOptionsBuilderCustomizer;
import org.springframework.dao.DataAccessException;
import org.springframework.data.redis.RedisConnectionFailureException;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.ReactiveStringRedisTemplate;
import org.springframework.data.redis.core.RedisCallback;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.listener.ChannelTopic;
import org.springframework.data.redis.listener.RedisMessageListenerContainer;

/** Each fault meets an application on each path at once, since most of the time is waiting. */
class FaultsTest {
  private static final List<String> PATHS =
      List.of("lettuce", "jedis", "lettuce unshared", "jedis pool");

  @AutoClose private final Apps apps = new Apps();

  private List<StringRedisTemplate> startAll(String... properties) {
    List<StringRedisTemplate> templates =
        PATHS.stream().map(path -> Apps.redis(apps.start(path, properties))).toList();
    assertWrites("start", templates);
    return templates;
  }

  private static void assertWrites(String after, List<StringRedisTemplate> templates) {
    Threads.PLATFORM.run(
        templates.size(),
        i -> {
          String key = PATHS.get(i);
          StringRedisTemplate redis = templates.get(i);
          eventually(key + ", " + after, () -> redis.opsForValue().set(key, after));
          if (redis.getConnectionFactory() instanceof LettuceConnectionFactory lettuce) {
            var reactive = new ReactiveStringRedisTemplate(lettuce).opsForValue();
            eventually(key + ", reactive", () -> reactive.set("reactive", after).block());
          }
        });
  }

  private static void assertWritten(String value, RedisServer server) {
    assertThat(PATHS).allSatisfy(key -> assertThat(server.command("GET", key)).isEqualTo(value));
  }

  /** Returns the paths whose listener has heard each message. */
  private Map<String, Set<String>> listen(List<StringRedisTemplate> templates) {
    Map<String, Set<String>> heard = new ConcurrentHashMap<>();
    for (int i = 0; i < templates.size(); i++) {
      String path = PATHS.get(i);
      RedisMessageListenerContainer container = new RedisMessageListenerContainer();
      container.setConnectionFactory(templates.get(i).getRequiredConnectionFactory());
      container.setRecoveryInterval(200);
      container.setMaxSubscriptionRegistrationWaitingTime(Apps.RECOVERY.toMillis());
      container.addMessageListener(
          (message, pattern) ->
              heard
                  .computeIfAbsent(message.toString(), m -> ConcurrentHashMap.newKeySet())
                  .add(path),
          new ChannelTopic("news"));
      container.afterPropertiesSet();
      container.start();
      apps.closing(container::destroy);
    }
    return heard;
  }

  private static void assertHeard(String news, RedisServer at, Map<String, Set<String>> heard) {
    eventually(
        "heard " + news,
        () -> {
          at.command("PUBLISH", "news", news);
          assertThat(heard.get(news)).containsExactlyInAnyOrderElementsOf(PATHS);
        });
  }

  @Test
  void anApplicationStartsWhileItsServerIsDown() {
    RedisServer server = apps.closing(RedisServer.start());
    server.kill();
    var templates =
        PATHS.stream().map(path -> Apps.redis(apps.start(path, ".url=" + server.url()))).toList();
    Threads.PLATFORM.run(
        templates.size(),
        i ->
            assertThatThrownBy(() -> templates.get(i).hasKey("key"))
                .isInstanceOf(RedisConnectionFailureException.class));

    server.restart();

    assertWrites("first start", templates);
  }

  @Test
  void onAFrozenServerEveryCallerFailsWithinTwiceTheTimeout() {
    RedisServer server = apps.closing(RedisServer.start());
    var templates = startAll(".url=" + server.url(), ".timeout=2s");
    var heard = listen(templates);

    server.freeze();
    Threads.PLATFORM.run(
        60,
        Duration.ofSeconds(6),
        i ->
            assertThatThrownBy(() -> templates.get(i % PATHS.size()).opsForValue().get("key"))
                .isInstanceOf(DataAccessException.class));
    server.thaw();

    assertWrites("thaw", templates);
    assertHeard("thaw", server, heard);
  }

  @Test
  void aBlackHoleAndADemotionHealWithNoTimeoutSet() {
    RedisServer first = apps.closing(RedisServer.start());
    RedisServer second = apps.closing(RedisServer.start("--repl-diskless-sync-delay", "0"));
    FaultProxy proxy = apps.closing(FaultProxy.start(first));
    var templates = startAll(".url=" + proxy.url());
    var heard = listen(templates);

    proxy.blackHole();
    assertWrites("black hole", templates);
    assertHeard("black hole", first, heard);

    first.command("REPLICAOF", second.host(), "" + second.port());
    proxy.repoint(second);
    assertWrites("demotion", templates);
    assertWritten("demotion", second);
    assertHeard("demotion", second, heard);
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
    Threads.PLATFORM.run(30, Duration.ofMillis(3500), fails);
    server.thaw();
    eventually("first connect", () -> redis.hasKey("key"));
    server.freeze();
    Threads.PLATFORM.run(30, Duration.ofMillis(3500), fails);
    server.thaw();

    eventually("validated", () -> redis.hasKey("key"));
  }

  @Test
  void validationReplacesALostConnectionAndWaitsForARestart() throws Exception {
    RedisServer server = apps.closing(RedisServer.start());
    FaultProxy proxy = apps.closing(FaultProxy.start(server));
    var hurried = Apps.redis(apps.start("lettuce validated", ".url=" + proxy.url(), ".timeout=1s"));
    var patient = Apps.redis(apps.start("lettuce validated", ".url=" + server.url()));
    eventually("connected", () -> hurried.hasKey("key"));
    patient.hasKey("key");

    proxy.blackHole();
    assertThat(hurried.opsForValue().increment("key")).isOne();

    server.kill();
    Thread.sleep(300);
    var call = Threads.PLATFORM.submit(() -> patient.opsForValue().increment("key"));
    Thread.sleep(1000);
    server.restart();
    assertThat(call).succeedsWithin(Apps.RECOVERY).isEqualTo(1L);
  }

  @Test
  void withoutPoolingAnOutageFailsCallersAsSoonAsTheirOwnConnectWould() {
    RedisServer server = apps.closing(RedisServer.start());
    var redis =
        Apps.redis(apps.start("lettuce unshared unpooled", ".url=" + server.url(), ".timeout=2s"));
    redis.hasKey("key");
    Threads.Caller fails =
        _ -> assertThatThrownBy(() -> redis.hasKey("key")).isInstanceOf(DataAccessException.class);

    server.freeze();
    Threads.VIRTUAL.run(300, Duration.ofMillis(6500), fails);
    server.kill();
    Threads.PLATFORM.run(1, Duration.ofMillis(1500), fails);
  }

  @Test
  void withTimeoutOptionsOffSpringStillStopsWaiting() {
    RedisServer server = apps.closing(RedisServer.start());
    LettuceClientOptionsBuilderCustomizer off =
        options -> options.timeoutOptions(TimeoutOptions.create());
    var builder =
        new SpringApplicationBuilder(Apps.Minimal.class)
            .initializers(Apps.bean(LettuceClientOptionsBuilderCustomizer.class, off));
    var app = apps.start(builder, "lettuce", ".url=" + server.url(), ".timeout=1s");
    StringRedisTemplate redis = Apps.redis(app);
    eventually("connected", () -> redis.hasKey("key"));
    Threads.Caller fails =
        _ -> assertThatThrownBy(() -> redis.hasKey("key")).isInstanceOf(DataAccessException.class);

    server.freeze();
    Threads.PLATFORM.run(1, Duration.ofMillis(1900), fails);
    app.getBean(LettuceConnectionFactory.class).setValidateConnection(true);
    Threads.PLATFORM.run(1, Duration.ofMillis(3500), fails);
    server.thaw();
  }

  @Test
  void aBlockingPopOutlastsTheCommandTimeout() {
    RedisServer server = apps.closing(RedisServer.start());
    var templates = startAll(".url=" + server.url(), ".timeout=3s");

    Threads.PLATFORM.run(
        templates.size(),
        i ->
            assertThat(templates.get(i).opsForList().leftPop("no", Duration.ofSeconds(4)))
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
        startAll(
            ".sentinel.master=" + SentinelGroup.NAME,
            ".sentinel.nodes=" + addresses(group.sentinels()),
            ".sentinel.username=watcher",
            ".sentinel.password=guard",
            ".username=app",
            ".password=data");
    var heard = listen(templates);

    RedisServer promoted = group.failover();

    assertWrites("failover", templates);
    assertWritten("failover", promoted);
    assertHeard("failover", promoted, heard);
  }

  @Test
  void clusterCommandsAndASlotThatMoves() {
    RedisCluster cluster =
        apps.closing(RedisCluster.builder().replicas(0).nodeTimeout(Duration.ofMinutes(1)).start());
    var templates = startAll(".cluster.nodes=" + addresses(cluster.nodes().subList(0, 1)));
    templates.get(0).opsForValue().multiSet(Map.of("a", "1", "b", "2"));

    cluster.migrate(cluster.slotOf("a"), cluster.ownerOf("b"));

    for (StringRedisTemplate redis : templates) {
      assertThat(redis.opsForValue().get("a")).isEqualTo("1");
      assertThat(redis.keys("?")).containsExactlyInAnyOrder("a", "b");
      assertThat(redis.opsForList().leftPop("no", Duration.ofSeconds(1))).isNull();
      assertThat(redis.execute((RedisCallback<String>) c -> c.ping())).isEqualTo("PONG");
    }
    try (var legacy = templates.getLast().getRequiredConnectionFactory().getConnection()) {
      assertThat(legacy.getNativeConnection().getClass().getSimpleName()).isEqualTo("JedisCluster");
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
