package dev.carpool.lettuce;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.carpool.PoolConfig;
import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisCluster;
import dev.carpool.testing.RedisServer;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.KeyValue;
import io.lettuce.core.ReadFrom;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.ClusterTopologyRefreshOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.internal.HostAndPort;
import io.lettuce.core.protocol.ProtocolVersion;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.MappingSocketAddressResolver;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Nodes that change roles, leave, freeze and redirect. */
@Execution(ExecutionMode.CONCURRENT)
class ClusterTest extends Fixture {
  @Test
  void aFrozenShardHoldsUpNoOtherAndIsLeftForItsReplica() {
    RedisCluster cluster =
        closing(RedisCluster.builder().arguments("--cluster-require-full-coverage", "no").start());
    var connection = closing(LettuceCarpool.cluster(cluster.nodes().get(0).url()).shared());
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
    assertThat(failureOf(onBoard.getFirst())).isInstanceOf(OutcomeUnknownException.class);
    assertThat(onBoard.getLast().toCompletableFuture()).succeedsWithin(RECOVERY);
    redis.set("a", "after");

    assertThat(replica.command("GET", "a")).isEqualTo("after");
  }

  private static RedisCluster.Builder primariesOnly(int count) {
    return RedisCluster.builder().primaries(count).replicas(0).nodeTimeout(Duration.ofMinutes(1));
  }

  @Test
  void callsThatWaitForARestartingNodeAreNotToldThatTheClusterIsDown() throws Exception {
    RedisCluster cluster = closing(primariesOnly(3).start());
    var connection = closing(LettuceCarpool.cluster(cluster.ownerOf("b").url()).shared());
    RedisServer restarting = cluster.ownerOf("a");
    var toIt = connection.getConnection(restarting.host(), restarting.port());
    connection.sync().get("a");
    restarting.kill();
    eventually("disconnect", () -> assertThat(toIt.isOpen()).isFalse());
    var write = connection.async().incr("a");
    Thread.sleep(4000);

    restarting.restart();

    assertThat(write.toCompletableFuture()).succeedsWithin(RECOVERY).isEqualTo(1L);
  }

  @Test
  void callsThatWaitForADeadNodeGoToItsReplicaInOrder() {
    RedisCluster cluster = closing(RedisCluster.start());
    var connection = closing(LettuceCarpool.cluster(cluster.ownerOf("b").url()).shared());
    RedisServer dead = cluster.ownerOf("a");
    RedisServer replica = cluster.replicasOf(dead).getFirst();
    var toDead = connection.getConnection(dead.host(), dead.port());
    connection.sync().get("a");
    dead.kill();
    eventually("disconnect", () -> assertThat(toDead.isOpen()).isFalse());
    var first = connection.async().incr("a");
    var second = connection.async().incr("a");

    await().atMost(Duration.ofSeconds(30)).until(() -> replica.info("role").equals("master"));

    eventually("cluster, dead shard", () -> assertThat(second.isDone()).isTrue());
    assertThat(first.toCompletableFuture()).succeedsWithin(RECOVERY).isEqualTo(1L);
    assertThat(second.toCompletableFuture()).succeedsWithin(RECOVERY).isEqualTo(2L);
  }

  @Test
  void anotherClusterAtAFormerMembersAddressGetsNoCommand() {
    RedisCluster ours = closing(primariesOnly(2).start());
    RedisServer stranger = closing(primariesOnly(1).start()).nodes().getFirst();
    RedisServer leaver = ours.ownerOf("a");
    RedisServer heir = ours.ownerOf("b");
    FaultProxy reused = closing(FaultProxy.start(leaver));
    ClientResources mapped = mapping(leaver, reused);
    List<RedisURI> seeds = ours.nodes().stream().map(node -> RedisURI.create(node.url())).toList();
    var client = closing(CarpoolClient.cluster(seeds, ClientOptions.create(), mapped)).lettuce();
    var redis = client.connect().sync();
    assertThat(redis.get("a")).isNull();
    ours.migrate(ours.slotOf("a"), heir);
    reused.repoint(stranger);
    reused.cutAll();

    redis.getStatefulConnection().setTimeout(RECOVERY);
    for (int round = 1; round <= 3; round++) {
      assertThat(redis.get("a")).isEqualTo(round == 1 ? null : "" + (round - 1));
      assertThat(redis.incr("a")).isEqualTo(round);
      client.refreshPartitions();
    }

    assertThat(heir.command("GET", "a")).isEqualTo("3");
    assertThat(stranger.calls("get") + stranger.calls("incr")).isZero();
    assertThat(client.getPartitions())
        .noneMatch(node -> node.getUri().getPort() == stranger.port());
  }

  @Test
  void aPlannedPromotionFailsNoCallAndLosesNoWrite() {
    RedisCluster cluster =
        closing(RedisCluster.builder().primaries(1).nodeTimeout(Duration.ofMinutes(1)).start());
    RedisServer primary = cluster.primaries().getFirst();
    RedisServer replica = cluster.replicasOf(primary).getFirst();
    var redis = closing(LettuceCarpool.cluster(primary.url()).shared()).sync();
    Writers writers = closing(new Writers(Collections.nCopies(4, redis::incr)));

    cluster.promote(replica);
    writers.awaitProgress();

    writers.assertAllCountedOn(replica);
    assertThat(writers.failures()).isEmpty();
  }

  @Test
  void theIdentityCheckCostsADistantNodeNoRoundTrip() {
    RedisServer node = closing(primariesOnly(1).start()).nodes().getFirst();
    node.command("CONFIG", "SET", "cluster-announce-ip", node.host());
    FaultProxy link = closing(FaultProxy.start(node));
    ClientResources mapped = mapping(node, link);
    List<RedisURI> seeds = List.of(RedisURI.create(node.url()));
    var stock = RedisClusterClient.create(mapped, seeds);
    closing(stock::shutdown);
    var carpool = closing(CarpoolClient.cluster(seeds, ClientOptions.create(), mapped)).lettuce();
    var connections = List.of(stock.connect(), carpool.connect());
    link.delay(Duration.ofSeconds(2));

    long start = System.nanoTime();
    List<Long> seconds =
        connections.stream()
            .map(one -> one.getConnectionAsync(node.host(), node.port()))
            .map(open -> open.thenApply(_ -> (System.nanoTime() - start) / 1_000_000_000))
            .toList()
            .stream()
            .map(CompletableFuture::join)
            .toList();

    assertThat(seconds.getLast()).isLessThan(seconds.getFirst() + 2);
  }

  @ParameterizedTest
  @EnumSource(ProtocolVersion.class)
  void aNodeWithAPasswordIsCheckedOverEitherProtocol(ProtocolVersion protocol) {
    RedisServer node = closing(primariesOnly(1).password("secret").start()).nodes().getFirst();
    RedisURI seed = RedisURI.create("redis://:secret@" + node.host() + ":" + node.port());
    ClientOptions options = ClientOptions.builder().protocolVersion(protocol).build();
    var connection =
        closing(CarpoolClient.cluster(List.of(seed), options, null)).lettuce().connect();
    long checks = node.calls("cluster|nodes");

    assertThat(connection.sync().incr("key")).isEqualTo(1);
    assertThat(node.calls("cluster|nodes")).isEqualTo(checks + 1);
  }

  @Test
  void aClientClosesWhileCallsThatHaveTimedOutWaitForADeadNode() {
    RedisCluster cluster = closing(primariesOnly(2).start());
    RedisServer dead = cluster.ownerOf("a");
    List<RedisURI> seeds = List.of(RedisURI.create(cluster.ownerOf("b").url()));
    var client = CarpoolClient.cluster(seeds, ClientOptions.create(), null).lettuce();
    var connection = client.connect();
    var toDead = connection.getConnection(dead.host(), dead.port());
    dead.kill();
    eventually("disconnect", () -> assertThat(toDead.isOpen()).isFalse());
    var waiting = connection.async().incr("a");
    connection.setTimeout(Duration.ofMillis(100));
    assertThatThrownBy(() -> connection.sync().get("a"))
        .hasCauseInstanceOf(CommandNotSentException.class);

    assertThat(client.shutdownAsync()).succeedsWithin(RECOVERY);
    assertThat(failureOf(waiting)).isInstanceOf(CommandNotSentException.class);
  }

  @Test
  void aPooledConnectionThatLostAPopWaitsForItsNodeAsOnStock() throws Exception {
    RedisCluster cluster = closing(primariesOnly(2).start());
    RedisServer node = cluster.ownerOf("a");
    var pool = closing(LettuceCarpool.cluster(cluster.ownerOf("b").url()).pool());
    try (var lease = pool.borrow()) {
      var pop = lease.get().async().blpop(50, "a");
      eventually("block", () -> assertThat(node.info("blocked_clients")).isEqualTo("1"));
      node.kill();
      assertThat(failureOf(pop)).isInstanceOf(OutcomeUnknownException.class);
    }

    try (var lease = pool.borrow()) {
      var next = lease.get().async().incr("a");
      await().during(Duration.ofSeconds(1)).until(() -> !next.isDone());
    } finally {
      node.restart();
    }
    eventually("return", () -> assertThat(pool.stats().active()).isZero());
    assertThat(pool.stats().created()).isEqualTo(1);
  }

  private ClientResources mapping(RedisServer node, FaultProxy link) {
    ClientResources mapped =
        ClientResources.builder()
            .socketAddressResolver(
                MappingSocketAddressResolver.create((HostAndPort to) ->
                    HostAndPort.of(to.hostText, to.port == node.port() ? link.port() : to.port)))
            .build();
    closing(() -> mapped.shutdown().await());
    return mapped;
  }

  @Test
  void theSeedLeadsOnWhenEveryKnownNodeIsGone() {
    RedisServer before = closing(primariesOnly(1).start()).nodes().getFirst();
    RedisServer after = closing(primariesOnly(1).start()).nodes().getFirst();
    before.command("CONFIG", "SET", "cluster-announce-ip", before.host());
    after.command("CONFIG", "SET", "cluster-announce-ip", after.host());
    FaultProxy name = closing(FaultProxy.start(before));
    var connection = closing(LettuceCarpool.cluster(name.url()).shared());
    var toOld = connection.getConnection(before.host(), before.port());
    connection.sync().get("key");

    name.repoint(after);
    before.kill();
    eventually("disconnect", () -> assertThat(toOld.isOpen()).isFalse());

    assertThat(connection.async().incr("key").toCompletableFuture()).succeedsWithin(RECOVERY);
    assertThat(after.command("GET", "key")).isEqualTo("1");
  }

  @Test
  void aDeadNodeCausesNoMoreRefreshesThanTheUserAllows() {
    RedisCluster cluster = closing(primariesOnly(2).start());
    RedisServer dead = cluster.ownerOf("a");
    RedisServer live = cluster.ownerOf("b");
    var seldom =
        ClusterTopologyRefreshOptions.builder()
            .adaptiveRefreshTriggersTimeout(Duration.ofSeconds(30));
    ClientOptions options =
        ClusterClientOptions.builder().topologyRefreshOptions(seldom.build()).build();
    var connection = closing(LettuceCarpool.cluster(live.url()).options(options).shared());
    connection.sync().mget("a", "b");
    long before = live.calls("cluster|nodes");
    dead.kill();

    // Carpool's question; Lettuce's one refresh, and its check; the keyless socket's check.
    await()
        .during(Duration.ofSeconds(5))
        .until(() ->
            !connection.async().get("a").isDone() && live.calls("cluster|nodes") <= before + 4);
    assertThat(live.calls("cluster|nodes")).isGreaterThan(before);
  }

  @Test
  void nodesThatNameNoHostServeAsOnStock() {
    RedisCluster cluster = closing(primariesOnly(2).start());
    cluster
        .nodes()
        .forEach(node ->
            node.command("CONFIG", "SET", "cluster-preferred-endpoint-type", "unknown-endpoint"));
    var redis = closing(LettuceCarpool.cluster(cluster.ownerOf("b").url()).shared()).sync();

    assertThat(redis.incr("a") + redis.incr("b")).isEqualTo(2);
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
