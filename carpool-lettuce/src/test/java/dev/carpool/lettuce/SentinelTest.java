package dev.carpool.lettuce;

import static dev.carpool.testing.SentinelGroup.NAME;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.carpool.testing.Certificates;
import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.SentinelGroup;
import dev.carpool.testing.Threads;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.ReadFrom;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.masterreplica.MasterReplica;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Failovers, and Sentinels that are unlisted, secured, silent or set up anew. */
@Execution(ExecutionMode.CONCURRENT)
class SentinelTest extends Fixture {
  private static String urlOf(List<RedisServer> sentinels) {
    return sentinels.stream()
        .map(sentinel -> sentinel.host() + ":" + sentinel.port())
        .collect(joining(",", "redis-sentinel://", "#" + NAME));
  }

  /** The first Sentinel runs the failovers, and this lists only the last. */
  private static String urlOfAnOnlooker(SentinelGroup group) {
    return urlOf(List.of(group.sentinels().getLast()));
  }

  private static ConditionFactory soon() {
    return await().atMost(Duration.ofSeconds(30)).pollInterval(Duration.ofMillis(20));
  }

  private static void awaitSubscribers(RedisServer sentinel, int count) {
    soon().until(() -> sentinel.command("CLIENT", "LIST").split(" sub=8 ", -1).length > count);
  }

  /** A Sentinel on its own, which knows no other and never starts a failover. */
  private RedisServer loneSentinel(RedisServer named, int epoch) {
    String config =
        "sentinel monitor %1$s %2$s %3$d 9\nsentinel config-epoch %1$s %4$d\n"
            .formatted(NAME, named.host(), named.port(), epoch);
    return closing(RedisServer.startWithConfig(config, "--sentinel"));
  }

  @Test
  @Execution(ExecutionMode.SAME_THREAD)
  void aFailoverRunByAnUnlistedSentinelLosesNoAcknowledgedWrite() throws Exception {
    SentinelGroup group = closing(SentinelGroup.start());
    String url = urlOfAnOnlooker(group);
    var shared = shared(url);
    var pool = pool(url, 4);
    RedisURI uri = RedisURI.create(url);
    var client = closing(CarpoolClient.primaryReplica(uri, ClientOptions.create(), null)).lettuce();
    var byNode = closing(MasterReplica.connect(client, StringCodec.UTF8, uri));
    byNode.setReadFrom(ReadFrom.REPLICA_PREFERRED);
    Consumer<String> inTransaction =
        key -> {
          try (var lease = pool.borrow()) {
            lease.get().sync().multi();
            var _ = lease.get().async().incr(key);
            lease.get().sync().exec();
          }
        };
    Writers writers =
        closing(
            new Writers(
                List.of(
                    shared.sync()::incr,
                    shared.sync()::incr,
                    key -> shared.async().incr(key).toCompletableFuture().join(),
                    byNode.sync()::incr,
                    inTransaction,
                    key -> {
                      try (var lease = pool.borrow()) {
                        lease.get().sync().incr(key);
                      }
                    })));
    awaitSubscribers(group.sentinels().getFirst(), 3);
    RedisServer old = group.primary();

    RedisServer promoted = group.failover();
    writers.awaitProgress();
    long writesOnOld = old.calls("incr");
    // Past the moment at which Lettuce's primary/replica connection learns of it.
    soon()
        .during(Duration.ofSeconds(6))
        .until(() -> old.calls("incr") == writesOnOld || old.info("role").equals("slave"));
    writers.awaitProgress();

    writers.assertAllCountedOn(promoted);
    // Only a caller that stalls in mid-call, as on a starved machine, may fail, and only once.
    assertThat(writers.mostFailuresOfOne()).as("%s", writers.failures()).isLessThanOrEqualTo(1);
  }

  @Test
  void consumersAndSubscribersMoveToTheNewPrimary() throws Exception {
    SentinelGroup group = closing(SentinelGroup.start());
    RedisURI uri = RedisURI.create(urlOfAnOnlooker(group));
    var client = closing(CarpoolClient.of(uri, ClientOptions.create(), null)).lettuce();
    Queue<String> heard = new ConcurrentLinkedQueue<>();
    var subscriber = client.connectPubSub();
    subscriber.addListener(
        new RedisPubSubAdapter<>() {
          @Override
          public void message(String channel, String message) {
            heard.add(message);
          }
        });
    subscriber.sync().subscribe("news");
    var endless = client.connect().async().blpop(0, "jobs");
    var timed = client.connect().async().blpop(50, "jobs");
    RedisServer old = group.primary();
    soon().until(() -> old.info("blocked_clients").equals("2"));

    RedisServer promoted = group.failover();
    eventually("consumers", () -> assertThat(promoted.info("blocked_clients")).isEqualTo("2"));
    eventually(
        "subscriber", () -> assertThat(promoted.command("PUBLISH", "news", "x")).isEqualTo("1"));
    promoted.command("RPUSH", "jobs", "a", "b");

    assertThat(
            List.of(
                endless.get(5, TimeUnit.SECONDS).getValue(),
                timed.get(5, TimeUnit.SECONDS).getValue()))
        .containsExactlyInAnyOrder("a", "b");
    soon().until(() -> heard.contains("x"));
  }

  @Test
  void aWriteThatOutlastsTheAnnouncementIsNotAcknowledged() {
    SentinelGroup group = closing(SentinelGroup.start());
    var redis = shared(urlOf(group.sentinels())).async();
    RedisServer old = group.primary();
    RedisServer leader = group.sentinels().getFirst();
    RedisServer replica = group.replicas().getFirst();
    awaitSubscribers(leader, 1);
    // The write is at the old primary before the announcement, and runs after the promotion.
    old.command("CLIENT", "PAUSE", "30000", "WRITE");
    Future<String> write = redis.set("late", "1");
    soon().until(() -> old.command("CLIENT", "LIST").contains(" cmd=set "));
    group.beginFailover();
    soon().until(() -> replica.info("role").equals("master"));
    old.command("CLIENT", "UNPAUSE");

    assertThat(failureOf(write)).isInstanceOf(OutcomeUnknownException.class);
    assertThat(group.awaitPrimaryOtherThan(old).command("EXISTS", "late")).isEqualTo("0");
  }

  @Test
  void aFailoverThatAbortsHoldsWritesAndOnlyTheReadsThatDependOnThem() throws Exception {
    SentinelGroup group = closing(SentinelGroup.start());
    var connection = shared(urlOf(group.sentinels()));
    RedisServer leader = group.sentinels().getFirst();
    awaitSubscribers(leader, 1);
    beginStuckFailover(group);

    Future<Long> write = connection.async().incr("held");
    Future<String> ownRead = connection.async().get("held");
    assertThat(connection.sync().get("other")).isNull();
    assertThat(List.of(write, ownRead)).noneMatch(Future::isDone);
    leader.command("SENTINEL", "SET", NAME, "failover-timeout", "1");

    // Well before the pause would have run out by itself.
    assertThat(write.get(2, TimeUnit.SECONDS)).isEqualTo(1);
    assertThat(ownRead.get(2, TimeUnit.SECONDS)).isEqualTo("1");
  }

  @Test
  void aPauseThatOutlastsTheTimeoutFailsNoWrite() {
    SentinelGroup group = closing(SentinelGroup.start());
    var connection = shared(urlOf(group.sentinels()));
    RedisServer leader = group.sentinels().getFirst();
    awaitSubscribers(leader, 1);
    connection.sync().incr("held");
    connection.setTimeout(Duration.ofSeconds(1));
    beginStuckFailover(group);

    long start = System.nanoTime();
    Future<Long> unawaited = connection.async().incr("held");

    assertThat(connection.sync().incr("held")).isEqualTo(3);
    assertThat(unawaited.resultNow()).isEqualTo(2);
    assertThat(Duration.ofNanos(System.nanoTime() - start))
        .isBetween(Duration.ofSeconds(1), Duration.ofSeconds(5));
  }

  /** Returns once the first Sentinel waits for a promotion that will not come. */
  private static void beginStuckFailover(SentinelGroup group) {
    RedisServer leader = group.sentinels().getFirst();
    group.replicas().getFirst().command("ACL", "SETUSER", "default", "-slaveof", "-replicaof");
    leader.command("SENTINEL", "SET", NAME, "failover-timeout", "60000");
    group.beginFailover();
    soon().until(() -> leader.command("SENTINEL", "MASTER", NAME).contains("wait_promotion"));
  }

  @Test
  void aWriteThatWasHeldGoesToTheNewPrimary() {
    SentinelGroup group = closing(SentinelGroup.start());
    var redis = shared(urlOfAnOnlooker(group)).async();
    RedisServer old = group.primary();
    RedisServer replica = group.replicas().getFirst();
    awaitSubscribers(group.sentinels().getFirst(), 1);
    beginStuckFailover(group);
    Future<Long> write = redis.incr("held");

    replica.command("ACL", "SETUSER", "default", "+@all");
    replica.command("REPLICAOF", "NO", "ONE");

    assertThat(write).succeedsWithin(RECOVERY).isEqualTo(1L);
    assertThat(List.of(old.calls("incr"), replica.calls("incr"))).containsExactly(0L, 1L);
  }

  @Test
  void aCrashFailsNoCallButTheWritesOnBoard() {
    SentinelGroup group = closing(SentinelGroup.builder().downAfter(Duration.ofSeconds(3)).start());
    String url = urlOf(group.sentinels());
    var shared = shared(url);
    var pool = closing(LettuceCarpool.of(url).pool());
    var reader = shared(url).sync();
    RedisServer old = group.primary();
    Writers readers = closing(new Writers(Collections.nCopies(2, reader::get)));
    pool.borrow().close();

    old.kill();
    soon().until(() -> !shared.isOpen());
    Future<Long> write = shared.async().incr("during");
    Future<Long> pooled =
        Threads.PLATFORM.submit(() -> {
          try (var lease = pool.borrow()) {
            return lease.get().sync().incr("during");
          }
        });
    RedisServer promoted = group.awaitPrimaryOtherThan(old);

    assertThat(write).succeedsWithin(RECOVERY);
    assertThat(pooled).succeedsWithin(RECOVERY);
    readers.awaitProgress();
    assertThat(readers.failures()).isEmpty();
    assertThat(promoted.command("GET", "during")).isEqualTo("2");
  }

  @Test
  void aFrozenPrimaryIsLeftForTheOneThatTheSentinelsPromote() {
    SentinelGroup group = closing(SentinelGroup.builder().downAfter(Duration.ofSeconds(3)).start());
    String url = urlOf(group.sentinels());
    var connected = shared(url).async();
    var reconnecting = shared(url);
    RedisServer old = group.primary();
    long id = reconnecting.sync().clientId();
    // Its next socket will most likely be stuck in the handshake.
    old.command("CLIENT", "KILL", "ID", "" + id);
    old.freeze();
    List<Future<String>> reads = List.of(connected.get("key"), reconnecting.async().get("key"));

    RedisServer promoted = group.awaitPrimaryOtherThan(old);

    eventually("sentinel, frozen primary", () -> assertThat(reads).allMatch(Future::isDone));
    assertThat(reads).allMatch(read -> read.state() == Future.State.SUCCESS);
    assertThat(connected.set("key", "new").toCompletableFuture()).succeedsWithin(RECOVERY);
    assertThat(promoted.command("GET", "key")).isEqualTo("new");
  }

  @Test
  void sentinelsThatAreSetUpAnewAreFollowedWhileTheOldPrimaryIsUp() {
    RedisServer first = closing(RedisServer.start());
    RedisServer second = closing(RedisServer.start());
    RedisServer sentinel = loneSentinel(first, 3);
    var redis = shared(urlOf(List.of(sentinel))).sync();

    sentinel.command("SENTINEL", "REMOVE", NAME);
    sentinel.command("SENTINEL", "MONITOR", NAME, second.host(), "" + second.port(), "9");

    eventually(
        "set up anew",
        () -> assertThat(redis.info("server")).contains("tcp_port:" + second.port()));
  }

  @Test
  void aSentinelThatIsFrozenOrWrongDoesNotDecideAndASlowOneIsWaitedFor() {
    RedisServer right = closing(RedisServer.start());
    RedisServer stale = closing(RedisServer.start());
    RedisServer frozen = loneSentinel(right, 2);
    List<RedisServer> all = List.of(frozen, loneSentinel(stale, 1), loneSentinel(right, 2));
    frozen.freeze();
    Future<StatefulRedisConnection<String, String>> patient =
        Threads.PLATFORM.submit(LettuceCarpool.of(urlOf(List.of(frozen)))::shared);

    var redis = shared(urlOf(all)).sync();
    eventually(
        "outranked", () -> assertThat(redis.info("server")).contains("tcp_port:" + right.port()));
    soon().during(Duration.ofSeconds(7)).until(() -> !patient.isDone());
    frozen.thaw();

    soon().until(patient::isDone);
    assertThat(closing(patient.resultNow()).sync().incr("key")).isEqualTo(1);
  }

  @Test
  void unlistedSentinelsGetTheCredentialsAndTlsOfTheListed() {
    Certificates certificates = Certificates.trusted();
    SentinelGroup group =
        closing(
            SentinelGroup.builder()
                .credentials("app", "data-secret")
                .sentinelCredentials("watcher", "sentinel-secret")
                .tls(certificates.server())
                .sentinelTls(certificates.server())
                .start());
    RedisServer listed = group.sentinels().getLast();
    RedisURI sentinel =
        RedisURI.Builder.redis(listed.host(), listed.port())
            .withSsl(true)
            .withAuthentication("watcher", "sentinel-secret")
            .build();
    RedisURI uri =
        RedisURI.builder()
            .withSentinel(sentinel)
            .withSentinelMasterId(NAME)
            .withSsl(true)
            .withAuthentication("app", "data-secret")
            .build();
    SslOptions tls =
        SslOptions.builder()
            .truststore(certificates.trustStore().toFile(), Certificates.PASSWORD)
            .build();
    var redis =
        closing(
            LettuceCarpool.of(uri)
                .options(ClientOptions.builder().sslOptions(tls).build())
                .shared());
    group.sentinels().forEach(one -> awaitSubscribers(one, 1));
    var pop = redis.async().blpop(0, "jobs");
    RedisServer old = group.primary();
    soon().until(() -> old.info("blocked_clients").equals("1"));

    group.failover().command("RPUSH", "jobs", "a");

    assertThat(pop.toCompletableFuture()).succeedsWithin(RECOVERY);
  }

  @Test
  void aNarrowAclOrANeedlessPasswordIsNoObstacleAndWhatIsOneIsNamed() {
    RedisServer server = closing(RedisServer.start());
    RedisServer sentinel = loneSentinel(server, 0);
    sentinel.command(
        "ACL",
        "SETUSER",
        "least",
        "on",
        ">secret",
        "resetchannels",
        "&+switch-master",
        "+subscribe",
        "+sentinel|get-master-addr-by-name");
    for (String login : List.of("least:secret@", ":needless@")) {
      RedisURI listed = RedisURI.create(sentinel.url().replace("//", "//" + login));
      RedisURI uri = RedisURI.builder().withSentinel(listed).withSentinelMasterId(NAME).build();
      assertThat(closing(LettuceCarpool.of(uri).shared()).sync().ping()).isEqualTo("PONG");
    }
    soon().until(() -> sentinel.command("CLIENT", "LIST").contains(" sub=1 "));

    String url = urlOf(List.of(sentinel));
    assertThatThrownBy(() -> shared(url + "-misspelt"))
        .isInstanceOf(RedisConnectionException.class)
        .hasMessageContaining("it monitors no primary named \"mymaster-misspelt\"");
    sentinel.kill();
    assertThatThrownBy(() -> shared(url)).hasMessageContaining("refused");
  }

  @Test
  void aReplicaThatIsUsedOnPurposeKeepsItsSocketAndADemotedAddressIsLeft() {
    RedisServer primary = closing(RedisServer.start());
    RedisServer replica =
        closing(RedisServer.start("--replicaof", primary.host(), "" + primary.port()));
    FaultProxy name = closing(FaultProxy.start(replica));
    var redis = shared(name.url()).sync();
    long id = redis.clientId();
    long questions = replica.calls("hello");

    soon()
        .until(() -> {
          assertThatThrownBy(() -> redis.incr("key")).hasMessageStartingWith("READONLY");
          return replica.calls("hello") > questions + 2;
        });
    assertThat(redis.clientId()).isEqualTo(id);

    name.repoint(primary);
    eventually("demotion", () -> redis.incr("key"));
    assertThat(primary.command("GET", "key")).isEqualTo("1");
  }

  @Test
  void aSilentReplicaIsJudgedByItselfAndNotByItsPrimary() throws Exception {
    RedisServer primary = closing(RedisServer.start("--repl-diskless-sync-delay", "0"));
    RedisServer replica = closing(RedisServer.start());
    replica.command("REPLICAOF", primary.host(), "" + primary.port());
    primary.command("SET", "key", "value");
    eventually("sync", () -> assertThat(replica.command("GET", "key")).isEqualTo("value"));
    FaultProxy toReplica = closing(FaultProxy.start(replica));
    List<RedisURI> nodes =
        Stream.of(primary.url(), toReplica.url())
            .map(url -> RedisURI.create(url + "?timeout=60s"))
            .toList();
    var client = closing(CarpoolClient.primaryReplica(nodes.get(0), ClientOptions.create(), null));
    var connection = closing(MasterReplica.connect(client.lettuce(), StringCodec.UTF8, nodes));
    connection.setReadFrom(ReadFrom.REPLICA);
    connection.sync().get("key");
    String reader = readerOf(replica);

    replica.freeze();
    var held = connection.async().get("key");
    Thread.sleep(3500);
    replica.thaw();

    assertThat(held.get(20, TimeUnit.SECONDS)).isEqualTo("value");
    connection.sync().get("key");
    assertThat(readerOf(replica)).as("a frozen replica keeps its socket").isEqualTo(reader);

    toReplica.blackHole();

    assertThat(connection.async().get("key").get(20, TimeUnit.SECONDS)).isEqualTo("value");
    assertThat(primary.calls("get")).isZero();
  }

  /** Returns the id of the newest client whose last command was GET. */
  private static String readerOf(RedisServer server) {
    return server
        .command("CLIENT", "LIST")
        .lines()
        .filter(client -> client.contains(" cmd=get "))
        .reduce((older, newer) -> newer)
        .orElseThrow()
        .split(" ", 2)[0];
  }
}
