package dev.carpool.lettuce;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.carpool.PoolConfig;
import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisCluster;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.SentinelGroup;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.KeyValue;
import io.lettuce.core.ReadFrom;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.masterreplica.MasterReplica;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TopologyTest extends Fixture {
  private static String urlOf(SentinelGroup group) {
    return group.sentinelPorts().stream()
        .map(port -> "127.0.0.1:" + port)
        .collect(joining(",", "redis-sentinel://", "#" + SentinelGroup.NAME));
  }

  @Test
  void aPlannedFailoverLosesNoAcknowledgedWrite() throws Exception {
    SentinelGroup group = closing(SentinelGroup.start());
    var redis = shared(urlOf(group)).sync();
    var pool = pool(urlOf(group), 2);
    pool.borrow().close();
    for (RedisServer sentinel : group.sentinels()) {
      eventually(
          "subscribed",
          () ->
              assertThat(sentinel.command("CLIENT", "LIST").lines())
                  .filteredOn(client -> client.contains(" psub=1 "))
                  .hasSize(2));
    }
    RedisServer old = group.primary();
    List<String> acknowledged = new ArrayList<>();

    group.beginFailover();
    for (long end = System.nanoTime() + Duration.ofSeconds(4).toNanos();
        System.nanoTime() < end;
        Thread.sleep(10)) {
      String token = "t" + System.nanoTime();
      try {
        redis.sadd("tokens", token);
        acknowledged.add(token);
      } catch (RedisException heldTooLong) {
        assertThat(heldTooLong).hasCauseInstanceOf(CommandNotSentException.class);
      }
    }
    RedisServer promoted = group.awaitPrimaryOtherThan(old);

    eventually("shared", () -> assertThat(redis.info("server")).contains(":" + promoted.port()));
    assertThat(promoted.command("SMEMBERS", "tokens").lines()).containsAll(acknowledged);
    try (var lease = pool.borrow()) {
      lease.get().sync().set("pooled", "yes");
    }
    assertThat(promoted.command("GET", "pooled")).isEqualTo("yes");
  }

  @Test
  void aFrozenPrimaryIsLeftForTheOneThatTheSentinelsPromote() {
    SentinelGroup group = closing(SentinelGroup.builder().downAfter(Duration.ofSeconds(1)).start());
    var redis = shared(urlOf(group)).sync();
    RedisServer old = group.primary();
    old.freeze();
    RedisServer promoted = group.awaitPrimaryOtherThan(old);

    eventually("sentinel, frozen primary", () -> redis.set("key", "new"));

    assertThat(promoted.command("GET", "key")).isEqualTo("new");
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

  @Test
  void aFrozenShardHoldsUpNoOtherAndIsLeftForItsReplica() {
    RedisCluster cluster =
        closing(RedisCluster.builder().arguments("--cluster-require-full-coverage", "no").start());
    var connection =
        closing(LettuceCarpool.cluster(cluster.nodes().get(0).url() + "?timeout=2m").shared());
    var redis = connection.sync();
    RedisServer frozen = cluster.ownerOf("a");
    RedisServer replica = cluster.replicasOf(frozen).get(0);
    assertThat(cluster.ownerOf("b")).isNotSameAs(frozen);
    redis.set("a", "before");
    redis.set("b", "before");
    frozen.freeze();
    var onBoard = List.of(connection.async().incr("a"), connection.async().get("a"));

    assertThat(redis.get("b")).isEqualTo("before");
    await().atMost(Duration.ofSeconds(30)).until(() -> replica.info("role").equals("master"));
    eventually("cluster, frozen shard", () -> assertThat(onBoard).allMatch(Future::isDone));
    redis.set("a", "after");

    assertThat(replica.command("GET", "a")).isEqualTo("after");
  }

  @Test
  void aDeadNodeThatWasNeverConnectedToIsLeftForItsReplica() {
    RedisCluster cluster = closing(RedisCluster.start());
    var redis = closing(LettuceCarpool.cluster(cluster.ownerOf("b").url()).shared()).sync();
    RedisServer dead = cluster.ownerOf("a");
    RedisServer replica = cluster.replicasOf(dead).get(0);
    dead.kill();
    await().atMost(Duration.ofSeconds(30)).until(() -> replica.info("role").equals("master"));

    eventually("cluster, dead shard", () -> redis.set("a", "after"));

    assertThat(replica.command("GET", "a")).isEqualTo("after");
  }

  @Test
  void aRedirectedCallThatFindsNoSocketWasNotSent() {
    RedisCluster cluster =
        closing(RedisCluster.builder().replicas(0).nodeTimeout(Duration.ofMinutes(1)).start());
    var connection =
        closing(LettuceCarpool.cluster(cluster.ownerOf("a").url() + "?timeout=60s").shared());
    RedisServer target = cluster.ownerOf("b");
    var toTarget = connection.getConnection(target.host(), target.port());
    connection.sync().get("a");
    cluster.beginMigration(cluster.slotOf("a"), target);
    target.kill();
    eventually("disconnect", () -> assertThat(toTarget.isOpen()).isFalse());
    connection.setTimeout(Duration.ofSeconds(3));

    assertThatThrownBy(() -> connection.sync().incr("a"))
        .hasCauseInstanceOf(CommandNotSentException.class);
    assertThat(cluster.ownerOf("a").command("INFO", "errorstats")).contains("errorstat_ASK");
  }

  @Test
  void aCloseEndsTheCallsThatWaitForANodesFirstSocket() {
    RedisCluster cluster =
        closing(RedisCluster.builder().replicas(0).nodeTimeout(Duration.ofMinutes(1)).start());
    var connection = LettuceCarpool.cluster(cluster.ownerOf("b").url() + "?timeout=60s").shared();
    cluster.ownerOf("a").freeze();
    var waiting = connection.async().incr("a");

    connection.close();

    assertThat(failureOf(waiting)).isInstanceOf(CommandNotSentException.class);
  }

  @Test
  @SuppressWarnings("deprecation") // reactive()
  void redirectsAreFollowedAndAPooledClusterConnectionComesBackClean() throws Exception {
    RedisCluster cluster =
        closing(RedisCluster.builder().replicas(0).nodeTimeout(Duration.ofMinutes(1)).start());
    PoolConfig one = PoolConfig.builder().maxTotal(1).maxWait(RECOVERY).build();
    var pool = closing(LettuceCarpool.cluster(cluster.nodes().get(0).url()).config(one).pool());
    RedisServer target = cluster.ownerOf("b");

    var first = pool.borrow().get();
    assertThat(first.sync().incr("a")).isEqualTo(1);
    var migration = cluster.beginMigration(cluster.slotOf("a"), target);
    migration.move("a");
    assertThat(first.sync().incr("a")).as("after ASK").isEqualTo(2);
    migration.finish();
    assertThat(first.sync().incr("a")).as("after MOVED").isEqualTo(3);
    assertThat(first.sync().mget("a", "b")).extracting(KeyValue::hasValue).contains(true, false);
    assertThat(first.sync().getConnection(target.host(), target.port()).get("a")).isEqualTo("3");
    assertThat(first.reactive().get("a").block()).isEqualTo("3");
    assertThat(first.sync().keys("*")).containsExactly("a");
    first.setReadFrom(ReadFrom.ANY);
    first.close();
    assertThatThrownBy(() -> first.sync().get("a")).isInstanceOf(CommandNotSentException.class);
    assertThatThrownBy(() -> first.sync().flushall()).hasMessageContaining("returned to the pool");

    try (var second = pool.borrow().get()) {
      assertThat(pool.stats().created()).isEqualTo(1);
      assertThat(second.getReadFrom()).isEqualTo(ReadFrom.UPSTREAM);
      second.getConnection(target.host(), target.port()).sync().multi();
    }
    try (var third = pool.borrow().get()) {
      assertThat(third.sync().get("b")).isNull();
      assertThat(third.sync().upstream().commands().ping()).containsOnly("PONG").hasSize(3);
    }
    try (var fourth = pool.borrow().get()) {
      assertThat(pool.stats().created()).isEqualTo(3);
      fourth.sync().get("b");
    }
  }
}
