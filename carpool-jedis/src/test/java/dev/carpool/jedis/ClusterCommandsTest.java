package dev.carpool.jedis;

import static dev.carpool.jedis.Fixtures.address;
import static dev.carpool.jedis.Topologies.addresses;
import static dev.carpool.jedis.Topologies.cluster;
import static dev.carpool.jedis.Topologies.named;
import static dev.carpool.jedis.Topologies.patientPool;
import static dev.carpool.jedis.Topologies.socketsTo;
import static dev.carpool.jedis.Topologies.soon;
import static dev.carpool.jedis.Topologies.threadsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertTimeout;

import dev.carpool.Carpool;
import dev.carpool.Sharing;
import dev.carpool.testing.RedisCluster;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import redis.clients.jedis.ClusterCommandObjects;
import redis.clients.jedis.ClusterPipeline;
import redis.clients.jedis.Connection;
import redis.clients.jedis.ConnectionPool;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.RedisClusterClient;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.Response;
import redis.clients.jedis.Transaction;
import redis.clients.jedis.exceptions.JedisClusterOperationException;
import redis.clients.jedis.exceptions.JedisException;

/** What a cluster client does while the cluster keeps its shape. */
class ClusterCommandsTest {
  private static final ClusterCommandObjects COMMANDS =
      new ClusterCommandObjects(RedisProtocol.RESP3);

  private static RedisCluster cluster;

  @BeforeAll
  static void start() {
    cluster = RedisCluster.builder().nodeTimeout(Duration.ofSeconds(20)).start();
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  @BeforeEach
  void flush() {
    cluster.primaries().forEach(primary -> primary.command("FLUSHALL"));
  }

  @Test
  void theDocumentedClientWorks() {
    Set<HostAndPort> seeds = addresses(cluster.nodes().subList(0, 1));
    try (RedisClusterClient client = JedisCarpool.cluster(seeds).client()) {
      client.set("greeting", "hello");
    }
    assertThat(cluster.ownerOf("greeting").command("GET", "greeting")).isEqualTo("hello");
  }

  @ParameterizedTest
  @CsvSource({"RESP2, true", "RESP3, true", ", false"})
  void answersAsStockDoes(RedisProtocol protocol, boolean batching) {
    JedisClientConfig config = Fixtures.patient().protocol(protocol).build();
    try (RedisClusterClient ours =
            cluster(cluster).clientConfig(config).batching(batching).client();
        RedisClusterClient stock =
            RedisClusterClient.builder()
                .nodes(addresses(cluster.nodes()))
                .clientConfig(config)
                .build()) {
      assertThat(tour(ours)).isEqualTo(tour(stock)).contains(List.of("3", "1", "2", "1"));
    }
  }

  private static List<Object> tour(RedisClusterClient client) {
    List<Object> seen = new ArrayList<>();
    seen.add(client.flushAll());
    seen.add(client.ping());
    seen.add(client.mset("a", "1", "b", "2", "c", "3"));
    seen.add(client.mget("c", "a", "b", "a"));
    seen.add(client.exists("a", "b", "absent"));
    seen.add(client.dbSize());
    seen.add(client.echo("keyless"));
    seen.add(client.zadd("z", 1.5, "member"));
    seen.add(client.zrangeWithScores("z", 0, -1));
    seen.add(client.rpush("list", "x"));
    seen.add(client.blpop(1, "list"));
    String sha = client.scriptLoad("return redis.call('incr', KEYS[1])");
    List.of("a", "b", "c").forEach(key -> seen.add(client.evalsha(sha, 1, key)));
    seen.add(client.waitReplicas("a", 1, 10_000));
    seen.add(client.scanIteration(2, "*").collect(new TreeSet<>()));
    seen.add(new TreeSet<>(client.keys("*")));
    seen.add(failure(() -> client.incr("z")));
    seen.add(failure(() -> client.rename("a", "b")));
    try (ClusterPipeline pipeline = client.pipelined()) {
      for (int round = 0; round < 2; round++) {
        List<Response<Long>> counts =
            List.of("a", "b", "c", "a").stream().map(pipeline::incr).toList();
        Response<Long> wrongType = pipeline.incr("z");
        Response<String> absent = pipeline.get("absent");
        pipeline.sync();
        counts.forEach(count -> seen.add(count.get()));
        seen.add(failure(wrongType::get));
        seen.add(absent.get());
      }
    }
    seen.add(client.del("a", "b", "c"));
    seen.add(new TreeSet<>(client.getClusterNodes().keySet()));
    return seen;
  }

  private static String failure(Runnable call) {
    try {
      call.run();
      return "none";
    } catch (JedisException failure) {
      return failure.toString();
    }
  }

  @ParameterizedTest
  @EnumSource(Threads.class)
  void eachNodeBatchesAndEachCallerGetsItsOwnReply(Threads threads) {
    try (RedisClusterClient client =
        cluster(cluster).config(patientPool().maxTotal(1).build()).client()) {
      threads.run(
          100,
          caller -> {
            for (int i = 0; i < 100; i++) {
              String key = "key:" + caller + ":" + i;
              client.set(key, key);
              assertThat(client.get(key)).isEqualTo(key);
            }
          });
      List<Sharing> used =
          JedisCarpool.engines(client).stream()
              .map(engine -> engine.stats().sharing())
              .filter(sharing -> sharing.commands() > 0)
              .toList();
      assertThat(used).hasSize(3).allMatch(sharing -> sharing.roundTrips() < sharing.commands());
      cluster.primaries().forEach(node -> soon().until(() -> socketsTo(node).size() == 1));
    }
  }

  @Test
  void pipelinesOverAllNodesNeverLockEachOtherOut() {
    try (RedisClusterClient client =
        cluster(cluster).config(patientPool().maxTotal(1).build()).client()) {
      Threads.PLATFORM.run(
          50,
          caller -> {
            try (ClusterPipeline pipeline = client.pipelined()) {
              IntStream.range(0, 20).forEach(i -> pipeline.incr("key:" + (caller + i) % 20));
            }
          });
      assertThat(IntStream.range(0, 20).mapToObj(i -> client.get("key:" + i))).containsOnly("50");
    }
  }

  @Test
  void aLongPipelineIsSentInPartsAndKeepsItsOrder() {
    try (RedisClusterClient client = cluster(cluster).client();
        ClusterPipeline pipeline = client.pipelined()) {
      List<Response<Long>> counts =
          IntStream.range(0, 40_000).mapToObj(i -> pipeline.incr("key:" + i % 10)).toList();
      assertThat(client.exists("key:0")).as("sent before sync").isTrue();
      pipeline.sync();
      assertThat(IntStream.range(0, 40_000)).allMatch(i -> counts.get(i).get() == i / 10 + 1);
    }
  }

  @Test
  void aPipelineMayReuseItsKeyBuffer() {
    try (RedisClusterClient client = cluster(cluster).client();
        ClusterPipeline pipeline = client.pipelined()) {
      byte[] key = new byte[1];
      for (key[0] = 'a'; key[0] <= 'z'; key[0]++) {
        pipeline.incr(key);
      }
      pipeline.sync();
      assertThat(client.dbSize()).isEqualTo(26);
    }
  }

  @Test
  void waitInAPipelineCoversItsEarlierSyncs() {
    RedisServer replica = cluster.replicasOf(cluster.ownerOf("a")).get(0);
    try (RedisClusterClient client = cluster(cluster).client();
        ClusterPipeline pipeline = client.pipelined()) {
      replica.freeze();
      pipeline.set("a", "1");
      pipeline.sync();
      JedisCarpool.engines(client).forEach(Carpool::retireAll);
      pipeline.setnx("a", "changes nothing");
      Response<Long> replicas = pipeline.waitReplicas("a", 1, 50);
      pipeline.sync();
      assertThat(replicas.get()).isZero();
    } finally {
      replica.thaw();
    }
  }

  @Test
  void aPipelineWaitsForASocketOnlyOnce() {
    Duration maxWait = Duration.ofSeconds(2);
    try (RedisClusterClient client =
            cluster(cluster).config(patientPool().maxTotal(1).maxWait(maxWait).build()).client();
        Connection holder = client.getConnectionFromSlot(cluster.slotOf("a"));
        ClusterPipeline pipeline = client.pipelined()) {
      new Jedis(holder).watch("a");
      pipeline.incr("a");
      Response<Long> starved = pipeline.incr("a");
      Response<Long> elsewhere = pipeline.incr("b");
      assertTimeout(maxWait.multipliedBy(2), pipeline::sync);
      assertThatThrownBy(starved::get).hasCauseInstanceOf(CommandNotSentException.class);
      assertThat(elsewhere.get()).isEqualTo(1);
    }
  }

  @Test
  void readsGoToReplicasOnRequest() {
    RedisServer replica = cluster.replicasOf(cluster.ownerOf("a")).get(0);
    JedisClientConfig config = named().readOnlyForRedisClusterReplicas().build();
    try (RedisClusterClient client = cluster(cluster).clientConfig(config).client();
        RedisClusterClient plain = cluster(cluster).client()) {
      client.set("a", "1");
      assertThat(client.waitReplicas("a", 1, 10_000)).isEqualTo(1);
      long before = replica.calls("get");
      assertThat(client.executeCommandToReplica(COMMANDS.get("a"))).isEqualTo("1");
      assertThat(client.get("a")).isEqualTo("1");
      assertThat(client.executeCommandToReplica(COMMANDS.incr("a"))).isEqualTo(2);
      assertThat(replica.calls("get")).isEqualTo(before + 1);
      assertThatThrownBy(() -> plain.executeCommandToReplica(COMMANDS.get("a")))
          .hasMessageContaining("readOnlyForRedisClusterReplicas");
    }
  }

  @Test
  void nodePoolsLendHandlesAndControlTheirEngine() {
    RedisServer owner = cluster.ownerOf("a");
    try (RedisClusterClient client = cluster(cluster).client()) {
      ConnectionPool pool = client.getClusterNodes().get(address(owner).toString());
      pool.setMaxTotal(3);
      try (Connection connection = pool.getResource()) {
        assertThat(connection.getHostAndPort()).isEqualTo(address(owner));
        assertThat(new Jedis(connection).clusterMyId()).isEqualTo(owner.command("CLUSTER", "MYID"));
      }
      try (Connection connection = client.getConnectionFromSlot(cluster.slotOf("a"))) {
        Transaction transaction = new Transaction(connection, false);
        transaction.watch("a");
        assertThat(pool.getNumActive()).isEqualTo(1);
        transaction.multi();
        transaction.incr("a");
        assertThat(transaction.exec()).containsExactly(1L);
      }
      assertThat(pool.getNumActive()).isZero();
      assertThat(pool.getNumIdle()).isPositive();
      assertThat(JedisCarpool.engines(client).stream().map(engine -> engine.config().maxTotal()))
          .containsExactlyInAnyOrder(3, 8, 8, 8, 8, 8);
    }
  }

  @Test
  void closingLeavesNothing() {
    RedisClusterClient client =
        cluster(cluster).config(patientPool().name("tidy").build()).client();
    client.ping();
    List<Carpool<?>> engines = JedisCarpool.engines(client);
    client.close();
    assertThat(engines).hasSize(6).allMatch(Carpool::isClosed);
    assertThat(threadsOf("tidy")).isEmpty();
    cluster.nodes().forEach(node -> soon().until(() -> socketsTo(node).isEmpty()));
    assertThatThrownBy(() -> client.get("a"))
        .isInstanceOf(JedisClusterOperationException.class)
        .hasMessageContaining("closed");
  }

  @Test
  void seedsMayBeDeadOrCarryStraySpaces() {
    try (RedisServer dead = RedisServer.start()) {
      dead.kill();
      Set<HostAndPort> seeds = new HashSet<>(Set.of(address(dead)));
      assertThatThrownBy(() -> cluster(seeds).client())
          .isInstanceOf(JedisClusterOperationException.class)
          .hasMessageContainingAll(address(dead).toString(), "refused");
      seeds.add(HostAndPort.from(" " + address(cluster.nodes().get(0))));
      try (RedisClusterClient client = cluster(seeds).client()) {
        assertThat(client.incr("a")).isEqualTo(1);
      }
    }
  }

  @Test
  void whatIsNoWorkingClusterIsNamedAsSuch() {
    try (RedisServer standalone = RedisServer.start()) {
      ClusterBuilder builder =
          cluster(Set.of(address(standalone))).config(patientPool().name("wrong").build());
      assertThatThrownBy(builder::client)
          .isInstanceOf(JedisClusterOperationException.class)
          .hasMessageContaining("standalone server");
      assertThat(threadsOf("wrong")).isEmpty();
    }
    assertThatThrownBy(() -> JedisCarpool.cluster(Set.of())).hasMessageContaining("at least one");
    assertThatThrownBy(() -> cluster(cluster).maxRedirects(-1))
        .hasMessageContaining("maxRedirects");
  }
}
