package dev.carpool.jedis;

import static dev.carpool.jedis.Fixtures.address;
import static dev.carpool.jedis.Topologies.addresses;
import static dev.carpool.jedis.Topologies.cluster;
import static dev.carpool.jedis.Topologies.named;
import static dev.carpool.jedis.Topologies.patientPool;
import static dev.carpool.jedis.Topologies.socketsTo;
import static dev.carpool.jedis.Topologies.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.carpool.testing.Certificates;
import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisCluster;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.SlotMigration;
import dev.carpool.testing.Threads;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import redis.clients.jedis.ClientSetInfoConfig;
import redis.clients.jedis.ClusterCommandObjects;
import redis.clients.jedis.ClusterPipeline;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.CommandFlagsRegistry;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.RedisClusterClient;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.Response;
import redis.clients.jedis.SslOptions;
import redis.clients.jedis.exceptions.JedisClusterOperationException;

/** Nodes that change roles, come, go, freeze and drop replies. */
class ClusterFaultsTest {
  private static RedisCluster.Builder primariesOnly(int count) {
    return RedisCluster.builder().primaries(count).replicas(0).nodeTimeout(Duration.ofSeconds(60));
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aPlannedPromotionFailsNoCallAndACrashRunsNoWriteTwice() {
    JedisClientConfig replicaReads = named().readOnlyForRedisClusterReplicas().build();
    try (RedisCluster cluster = RedisCluster.builder().nodeTimeout(Duration.ofSeconds(3)).start();
        RedisClusterClient client = cluster(cluster).client();
        RedisClusterClient reader = cluster(cluster).clientConfig(replicaReads).client()) {
      RedisServer first = cluster.ownerOf("watched");
      RedisServer second = cluster.replicasOf(first).get(0);
      client.set("watched", "1");
      assertThat(reader.get("watched")).isEqualTo("1");
      try (Counters counters = new Counters(Threads.PLATFORM, 12, client::incr)) {
        cluster.promote(second);
        counters.awaitProgress();
        assertThat(counters.surplus(client::get)).containsOnly(0L);
        assertThat(counters.failures()).isEmpty();
      }
      long readsOnDemoted = first.calls("get");
      assertThat(reader.get("watched")).isEqualTo("1");
      assertThat(first.calls("get"))
          .as("reads that a replica served unasked")
          .isEqualTo(readsOnDemoted);
      reader.refreshClusterTopology();
      reader.executeCommandToReplica(new ClusterCommandObjects(RedisProtocol.RESP3).get("watched"));
      assertThat(first.calls("get")).isEqualTo(readsOnDemoted + 1);

      try (Counters counters =
          new Counters(Threads.PLATFORM, 12, key -> client.incr("again:" + key))) {
        second.kill();
        counters.awaitProgress();
        assertThat(counters.failures()).allMatch(Counters::isUnknownOutcome);
        assertThat(
                counters.surplus(key -> client.get("again:" + key)).stream()
                    .mapToLong(n -> n)
                    .sum())
            .isLessThanOrEqualTo(counters.unknownOutcomes());
      }
      soon().until(() -> JedisCarpool.engines(client).size() == 5);
    }
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aNodeThatJoinsIsUsedAndOneThatLeavesIsLetGo() throws Exception {
    try (RedisCluster cluster = primariesOnly(1).start();
        RedisClusterClient client =
            cluster(cluster).topologyRefreshPeriod(Duration.ofMillis(200)).client()) {
      RedisServer founder = cluster.nodes().get(0);
      RedisServer guest = cluster.addPrimary();
      int slot = cluster.slotOf("queue");
      SlotMigration arrival = cluster.beginMigration(slot, guest);

      // No slot map lists a node without slots, but the command that waits there must go on.
      Future<List<String>> pop = Threads.PLATFORM.submit(() -> client.blpop(0, "queue"));
      soon().until(() -> guest.calls("cluster|slots") > 0 && !socketsTo(guest).isEmpty());
      long checks = guest.calls("cluster|slots");
      soon().until(() -> guest.calls("cluster|slots") > checks + 1);
      arrival.finish();
      client.rpush("queue", "job");
      assertThat(pop.get(30, TimeUnit.SECONDS)).containsExactly("queue", "job");
      soon().until(() -> client.getClusterNodes().containsKey(address(guest).toString()));

      client.set("queue", "kept");
      cluster.migrate(slot, founder);
      assertThat(client.get("queue")).isEqualTo("kept");
      soon().until(() -> socketsTo(guest).isEmpty() && JedisCarpool.engines(client).size() == 1);
      assertThat(client.getClusterNodes()).containsOnlyKeys(address(founder).toString());
    }
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void theSeedsLeadOnWhenEveryKnownNodeIsGone() {
    try (RedisCluster before = primariesOnly(2).start();
        RedisCluster after = primariesOnly(1).start();
        FaultProxy name = FaultProxy.start(before.nodes().get(0));
        RedisClusterClient client =
            cluster(Set.of(new HostAndPort(name.host(), name.port()))).client()) {
      RedisServer successor = after.nodes().get(0);
      RedisServer owner = before.ownerOf("key");
      name.repoint(successor);
      before
          .nodes()
          .forEach(
              node -> (node.equals(owner) ? (Runnable) node::kill : (Runnable) node::freeze).run());

      assertThat(client.incr("key")).isEqualTo(1);

      assertThat(successor.command("GET", "key")).isEqualTo("1");
      soon().until(() -> JedisCarpool.engines(client).size() == 1);
    }
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void anotherClusterAtAFormerMembersAddressGetsNoCommand() {
    try (RedisCluster ours = primariesOnly(2).start();
        RedisCluster other = primariesOnly(1).start();
        FaultProxy reused = FaultProxy.start(ours.ownerOf("a"))) {
      RedisServer leaver = ours.ownerOf("a");
      RedisServer heir = ours.ownerOf("b");
      RedisServer stranger = other.nodes().getFirst();
      JedisClientConfig mapped =
          named()
              .hostAndPortMapper(to ->
                  to.equals(address(leaver)) ? new HostAndPort(reused.host(), reused.port()) : to)
              .build();
      try (RedisClusterClient client = cluster(ours).clientConfig(mapped).client()) {
        assertThat(client.get("a")).isNull();
        ours.migrate(ours.slotOf("a"), heir);
        reused.repoint(stranger);
        reused.cutAll();

        for (int round = 1; round <= 10; round++) {
          assertThat(client.get("a")).isEqualTo(round == 1 ? null : "" + (round - 1));
          assertThat(client.incr("a")).isEqualTo(round);
          client.refreshClusterTopology();
        }

        assertThat(heir.command("GET", "a")).isEqualTo("10");
        assertThat(stranger.calls("get") + stranger.calls("incr")).isZero();
        assertThat(client.getClusterNodes()).doesNotContainKey(address(stranger).toString());
      }
    }
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void onDefaultSettingsAStallOrARestartFailsNoCallThatStockRetries() throws Exception {
    try (RedisCluster cluster = primariesOnly(1).start();
        RedisClusterClient client = JedisCarpool.cluster(addresses(cluster.nodes())).client()) {
      RedisServer node = cluster.nodes().getFirst();
      client.set("key", "1");

      node.stall(Duration.ofSeconds(5));
      Future<Long> size = Threads.PLATFORM.submit(client::dbSize);
      assertThat(client.get("key")).isEqualTo("1");
      assertThat(size.get(10, TimeUnit.SECONDS)).isEqualTo(1);

      node.kill();
      soon()
          .until(
              () -> catchThrowable(() -> pingDirectly(client)) instanceof CommandNotSentException);
      Future<Long> write = Threads.PLATFORM.submit(() -> client.incr("after"));
      soon().during(Duration.ofSeconds(3)).until(() -> !write.isDone());
      node.restart();
      assertThat(write.get(10, TimeUnit.SECONDS)).isEqualTo(1);
    }
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aNodeThatIsSlowerThanCarpoolsQuestionsStillGivesTheSlotMap() {
    try (RedisCluster cluster = primariesOnly(1).start();
        FaultProxy link = FaultProxy.start(cluster.nodes().getFirst())) {
      JedisClientConfig distant =
          DefaultJedisClientConfig.builder()
              .timeoutMillis(30_000)
              .clientSetInfoConfig(ClientSetInfoConfig.DISABLED)
              .hostAndPortMapper(_ -> new HostAndPort(link.host(), link.port()))
              .build();
      try (RedisClusterClient client =
          cluster(cluster)
              .clientConfig(distant)
              .topologyRefreshPeriod(Duration.ofSeconds(1))
              .client()) {
        link.delay(Duration.ofMillis(5500));
        RedisServer guest = cluster.addPrimary();
        cluster.migrate(0, guest);

        soon().until(() -> client.getClusterNodes().containsKey(address(guest).toString()));
      }
    }
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aDeadNodeIsRetriedForFiveSocketTimeoutsAsOnStock() {
    try (RedisCluster cluster = primariesOnly(1).start();
        RedisClusterClient client =
            JedisCarpool.cluster(addresses(cluster.nodes()))
                .clientConfig(named().timeoutMillis(2600).build())
                .client()) {
      cluster.nodes().getFirst().kill();
      long start = System.nanoTime();

      assertThatThrownBy(() -> client.incr("key"))
          .hasCauseInstanceOf(CommandNotSentException.class);
      assertThat(Duration.ofNanos(System.nanoTime() - start))
          .isBetween(Duration.ofSeconds(12), Duration.ofSeconds(17));
    }
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void theUsersCommandFlagsDecideWhatIsBroadcast() {
    CommandFlagsRegistry toOneNode =
        new CommandFlagsRegistry() {
          @Override
          public EnumSet<CommandFlag> getFlags(CommandArguments command) {
            return EnumSet.noneOf(CommandFlag.class);
          }

          @Override
          public RequestPolicy getRequestPolicy(CommandArguments command) {
            return RequestPolicy.DEFAULT;
          }

          @Override
          public ResponsePolicy getResponsePolicy(CommandArguments command) {
            return ResponsePolicy.DEFAULT;
          }
        };
    try (RedisCluster cluster = primariesOnly(2).start();
        RedisClusterClient usual = cluster(cluster).client();
        RedisClusterClient custom = cluster(cluster).commandFlags(toOneNode).client()) {
      usual.mset("a", "1", "b", "1");

      assertThat(List.of(usual.dbSize(), custom.dbSize())).containsExactly(2L, 1L);
    }
  }

  private static void pingDirectly(RedisClusterClient client) {
    try (var connection = client.getClusterNodes().values().iterator().next().getResource()) {
      connection.ping();
    }
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aSlotMapWithoutHostsIsNamedAndAClosedClientListsNoNodes() {
    try (RedisCluster cluster = primariesOnly(1).start()) {
      RedisClusterClient client = cluster(cluster).client();
      assertThat(client.getClusterNodes()).hasSize(1);
      client.close();
      assertThat(client.getClusterNodes()).isEmpty();

      RedisServer node = cluster.nodes().getFirst();
      node.command("CONFIG", "SET", "cluster-preferred-endpoint-type", "unknown-endpoint");
      assertThatThrownBy(cluster(cluster)::client)
          .isInstanceOf(JedisClusterOperationException.class)
          .hasMessageContaining("cluster-preferred-endpoint-type");
    }
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aFrozenShardHoldsUpNoOther() throws Exception {
    try (RedisCluster cluster = primariesOnly(2).start();
        RedisClusterClient client =
            cluster(cluster)
                .config(patientPool().maxTotal(2).maxWait(Duration.ofSeconds(60)).build())
                .clientConfig(named().timeoutMillis(60_000).build())
                .client()) {
      RedisServer frozen = cluster.ownerOf("a");
      assertThat(cluster.ownerOf("b")).isNotEqualTo(frozen);
      frozen.freeze();
      List<Future<Long>> stuck =
          IntStream.range(0, 20)
              .mapToObj(i ->
                  Threads.PLATFORM.submit(
                      () -> i % 2 == 0 ? client.incr("a") : pipelined(client, "b", "a")))
              .toList();

      Threads.PLATFORM.run(
          8,
          Duration.ofSeconds(20),
          caller -> {
            client.refreshClusterTopology();
            for (int i = 0; i < 50; i++) {
              client.incr("b");
              pipelined(client, "b");
            }
          });

      assertThat(stuck).noneMatch(Future::isDone);
      frozen.thaw();
      for (Future<Long> call : stuck) {
        call.get(30, TimeUnit.SECONDS);
      }
      assertThat(client.mget("a", "b")).containsExactly("20", "810");
    }
  }

  /** Increments the keys in one pipeline, and returns the last count. */
  private static long pipelined(RedisClusterClient client, String... keys) {
    try (ClusterPipeline pipeline = client.pipelined()) {
      List<Response<Long>> counts = List.of(keys).stream().map(pipeline::incr).toList();
      pipeline.sync();
      return counts.get(keys.length - 1).get();
    }
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aWriteWhoseReplyIsLostRunsOnceAndAnUnsentOneIsRetried() throws Exception {
    try (RedisCluster cluster = primariesOnly(1).start();
        FaultProxy proxy = FaultProxy.start(cluster.nodes().get(0))) {
      RedisServer node = cluster.nodes().get(0);
      JedisClientConfig viaProxy =
          named().hostAndPortMapper(to -> new HostAndPort(proxy.host(), proxy.port())).build();
      List<Consumer<RedisClusterClient>> writes =
          List.of(
              client -> client.incr("n"),
              client -> pipelined(client, "other", "n"),
              client -> client.eval("return redis.call('incr', 'n')"));
      for (var write : writes) {
        try (RedisClusterClient client = cluster(cluster).clientConfig(viaProxy).client()) {
          // Again and again, until the one cut hits the write and not a check of the socket.
          soon()
              .untilAsserted(() -> {
                client.set("n", "0");
                proxy.cutReplyAfter(0);
                assertThatThrownBy(() -> write.accept(client))
                    .hasCauseInstanceOf(OutcomeUnknownException.class);
              });
          assertThat(node.command("GET", "n")).isEqualTo("1");
        }
      }

      try (RedisClusterClient client = cluster(cluster).clientConfig(viaProxy).client();
          RedisClusterClient hasty =
              cluster(cluster)
                  .clientConfig(viaProxy)
                  .config(patientPool().maxWait(Duration.ofMillis(300)).build())
                  .client()) {
        proxy.refuseNew(true);
        Future<Long> single = Threads.PLATFORM.submit(() -> client.incr("n"));
        Future<Long> piped = Threads.PLATFORM.submit(() -> pipelined(client, "n", "n"));
        assertThatThrownBy(() -> hasty.incr("n"))
            .isInstanceOf(JedisClusterOperationException.class)
            .hasCauseInstanceOf(CommandNotSentException.class);
        proxy.refuseNew(false);
        single.get(30, TimeUnit.SECONDS);
        piped.get(30, TimeUnit.SECONDS);
        assertThat(node.command("GET", "n")).isEqualTo("4");
      }
    }
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void passwordAndTlsApplyToEveryNodeAndAHoleIsRefused() {
    Certificates certificates = Certificates.trusted();
    SslOptions tls =
        SslOptions.builder()
            .truststore(certificates.trustStore().toFile(), Certificates.PASSWORD.toCharArray())
            .build();
    try (RedisCluster cluster =
        primariesOnly(2).password("secret").tls(certificates.server()).start()) {
      ClusterBuilder builder = cluster(Set.of(address(cluster.nodes().get(0))));
      assertThatThrownBy(
              builder.clientConfig(named().password("mistaken").sslOptions(tls).build())::client)
          .hasMessageContaining("WRONGPASS")
          .hasMessageNotContaining("mistaken");
      builder.clientConfig(named().password("secret").sslOptions(tls).build());
      try (RedisClusterClient client = builder.client()) {
        assertThat(client.incr("a") + client.incr("b")).isEqualTo(2);
      }
      cluster.nodes().get(0).command("CLUSTER", "DELSLOTS", "0");
      assertThatThrownBy(builder::client).hasMessageContaining("holes");
    }
  }
}
