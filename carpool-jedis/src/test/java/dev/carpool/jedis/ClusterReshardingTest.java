package dev.carpool.jedis;

import static dev.carpool.jedis.Fixtures.address;
import static dev.carpool.jedis.Topologies.cluster;
import static dev.carpool.jedis.Topologies.patientPool;
import static dev.carpool.jedis.Topologies.socketsTo;
import static dev.carpool.jedis.Topologies.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.carpool.testing.RedisCluster;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.SlotMigration;
import dev.carpool.testing.Threads;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.ClusterPipeline;
import redis.clients.jedis.JedisShardedPubSub;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.RedisClusterClient;
import redis.clients.jedis.Response;
import redis.clients.jedis.exceptions.JedisClusterOperationException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.exceptions.JedisMovedDataException;

/** Slots that move between primaries. */
class ClusterReshardingTest {
  private static RedisCluster cluster;

  @BeforeAll
  static void start() {
    cluster = RedisCluster.builder().replicas(0).nodeTimeout(Duration.ofSeconds(20)).start();
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  @BeforeEach
  void reset() {
    for (RedisServer node : cluster.nodes()) {
      node.command("FLUSHALL");
      node.command("CONFIG", "RESETSTAT");
    }
  }

  /** Each test moves keys of its own, each once, so that none waits for gossip. */
  private static SlotMigration beginMoving(String key) {
    return cluster.beginMigration(cluster.slotOf(key), nextTo(cluster.ownerOf(key)));
  }

  private static RedisServer nextTo(RedisServer node) {
    return cluster.nodes().get((cluster.nodes().indexOf(node) + 1) % 3);
  }

  private static boolean hasAnswered(RedisServer node, String error) {
    return node.command("INFO", "errorstats").contains("errorstat_" + error + ":");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void reshardingUnderLoadFailsNoCallAndCountsExactly(boolean batching) {
    List<Threads> kinds = List.of(Threads.values());
    String prefix = "batching-" + batching + ":";
    try (RedisClusterClient client = cluster(cluster).batching(batching).client();
        Counters counters =
            new Counters(kinds.get(kinds.size() - 1), 24, key -> increment(client, prefix + key))) {
      for (int caller = 0; caller < 24; caller += 6) {
        List<SlotMigration> moves =
            IntStream.range(caller, caller + 6)
                .mapToObj(i -> beginMoving(prefix + Counters.key(i)))
                .toList();
        moves.forEach(move -> move.moveKeys(1));
        counters.awaitProgress();
        moves.forEach(SlotMigration::finish);
      }
      counters.awaitProgress();

      assertThat(counters.surplus(key -> client.get(prefix + key))).containsOnly(0L);
      assertThat(counters.failures()).isEmpty();
      assertThat(cluster.nodes()).anyMatch(node -> hasAnswered(node, "ASK"));
      assertThat(cluster.nodes()).anyMatch(node -> hasAnswered(node, "MOVED"));
    }
  }

  @Test
  void nodesThatPointAtEachOtherAreRetriedUntilTheyAgree() throws Exception {
    RedisServer source = cluster.ownerOf("loop");
    RedisServer target = nextTo(source);
    String slot = String.valueOf(cluster.slotOf("loop"));
    try (RedisClusterClient client = cluster(cluster).client()) {
      source.command("CLUSTER", "SETSLOT", slot, "MIGRATING", target.command("CLUSTER", "MYID"));
      Future<Long> call = Threads.PLATFORM.submit(() -> client.incr("loop"));
      await().until(() -> call.isDone() || target.calls("asking") > 5);
      source.command("CLUSTER", "SETSLOT", slot, "STABLE");

      assertThat(call.get()).isEqualTo(1);
    }
  }

  private static void increment(RedisClusterClient client, String key) {
    if (key.hashCode() % 2 == 0) {
      client.incr(key);
      return;
    }
    try (ClusterPipeline pipeline = client.pipelined()) {
      Response<Long> up = pipeline.incrBy(key, 3);
      pipeline.get("elsewhere");
      Response<Long> down = pipeline.decrBy(key, 2);
      pipeline.sync();
      if (down.get() != up.get() - 2) {
        throw new IllegalStateException("Out of order: " + up.get() + ", " + down.get());
      }
    }
  }

  @Test
  void askIsFollowedOnceAndMovedIsRemembered() {
    RedisServer source = cluster.ownerOf("ask");
    RedisServer target = nextTo(source);
    try (RedisClusterClient client = cluster(cluster).client();
        RedisClusterClient strict = cluster(cluster).maxRedirects(0).client()) {
      client.mset("{ask}moved", "1", "{ask}stays", "2");
      SlotMigration move = beginMoving("ask");
      move.move("{ask}moved");

      assertThat(client.incr("{ask}moved")).isEqualTo(2);
      assertThat(client.incr("{ask}stays")).isEqualTo(3);
      assertThat(List.of(source.calls("incr"), target.calls("incr"))).containsOnly(1L);
      move.finish();

      assertThat(client.get("{ask}stays")).isEqualTo("3");
      assertThat(hasAnswered(source, "MOVED")).isTrue();
      assertThatThrownBy(() -> strict.get("{ask}stays"))
          .isInstanceOf(JedisClusterOperationException.class)
          .hasMessageContaining("maxRedirects (0)")
          .hasCauseInstanceOf(JedisMovedDataException.class);
      cluster.awaitReady();
      client.refreshClusterTopology();
      source.command("CONFIG", "RESETSTAT");
      assertThat(client.get("{ask}stays")).isEqualTo("3");
      assertThat(hasAnswered(source, "MOVED")).isFalse();
    }
  }

  @Test
  void tryAgainIsWaitedOutWithinMaxWait() throws Exception {
    RedisServer source = cluster.ownerOf("again");
    try (RedisClusterClient client = cluster(cluster).client();
        RedisClusterClient hasty =
            cluster(cluster)
                .config(
                    patientPool()
                        .maxWait(Duration.ofMillis(500))
                        .validateAfterIdle(Duration.ofMinutes(5))
                        .build())
                .client()) {
      client.sadd("{again}a", "x");
      soon().ignoreExceptions().until(() -> hasty.exists("{again}a"));
      client.sadd("{again}b", "y");
      SlotMigration move = beginMoving("again");
      move.move("{again}a");

      Future<Long> moved = Threads.PLATFORM.submit(() -> client.smove("{again}a", "{again}b", "x"));
      assertThatThrownBy(() -> hasty.sunion("{again}a", "{again}b"))
          .hasMessageStartingWith("TRYAGAIN");
      assertThat(hasAnswered(source, "TRYAGAIN")).isTrue();
      move.finish();

      assertThat(moved.get(30, TimeUnit.SECONDS)).isEqualTo(1);
      assertThat(client.smembers("{again}b")).containsOnly("x", "y");
    }
  }

  @Test
  void aScriptThatAnswersTryAgainRunsOnce() {
    try (RedisClusterClient client = cluster(cluster).client()) {
      String script = "redis.call('incr', KEYS[1]) return redis.error_reply('TRYAGAIN later')";
      assertThatThrownBy(() -> client.eval(script, 1, "script")).hasMessageStartingWith("TRYAGAIN");
      assertThat(client.get("script")).isEqualTo("1");
    }
  }

  @Test
  void aPipelineNeverRepeatsACommandThatALaterOneHasOvertaken() {
    try (RedisClusterClient client = cluster(cluster).client();
        ClusterPipeline pipeline = client.pipelined()) {
      client.mset("{order}a", "0", "{order}b", "0");
      SlotMigration move = beginMoving("order");
      move.move("{order}a");

      Response<String> refused = pipeline.mset("{order}a", "1", "{order}b", "1");
      Response<String> later = pipeline.set("{order}b", "2");
      Future<?> finish =
          Threads.PLATFORM.submit(() -> {
            soon().until(() -> "2".equals(client.get("{order}b")));
            move.finish();
            return null;
          });
      pipeline.sync();
      soon().until(finish::isDone);

      assertThat(later.get()).isEqualTo("OK");
      assertThatThrownBy(refused::get)
          .isInstanceOf(JedisDataException.class)
          .hasMessageStartingWith("TRYAGAIN");
      assertThat(client.mget("{order}a", "{order}b")).containsExactly("0", "2");
    }
  }

  @Test
  void aBlockedCommandFollowsItsSlot() throws Exception {
    RedisServer source = cluster.ownerOf("queue");
    try (RedisClusterClient client = cluster(cluster).client()) {
      Future<List<String>> pop = Threads.PLATFORM.submit(() -> client.blpop(0, "queue"));
      soon().until(() -> source.info("blocked_clients").equals("1"));
      beginMoving("queue").finish();
      client.rpush("queue", "job");
      assertThat(pop.get(30, TimeUnit.SECONDS)).containsExactly("queue", "job");
    }
  }

  @Test
  void aCommandThatIsRedirectedBehindALongBlockStartsItsTimeAnew() {
    RedisServer source = cluster.ownerOf("behind");
    String blocked =
        IntStream.range(0, 100)
            .mapToObj(i -> "blocked" + i)
            .filter(key -> cluster.ownerOf(key).equals(source))
            .findFirst()
            .orElseThrow();
    try (RedisClusterClient client =
            cluster(cluster)
                .config(patientPool().maxWait(Duration.ofSeconds(1)).build())
                .clientConfig(Topologies.named().timeoutMillis(1000).build())
                .client();
        ClusterPipeline pipeline = client.pipelined()) {
      beginMoving("behind").finish();
      Response<List<String>> nothing = pipeline.blpop(3, blocked);
      Response<Long> count = pipeline.incr("behind");
      pipeline.sync();

      assertThat(nothing.get()).isNull();
      assertThat(count.get()).isEqualTo(1);
      assertThat(hasAnswered(source, "MOVED")).isTrue();
    }
  }

  @Test
  void aShardChannelIsFoundAfterItsSlotHasMoved() throws Exception {
    BlockingQueue<String> heard = new LinkedBlockingQueue<>();
    JedisShardedPubSub subscriber =
        new JedisShardedPubSub() {
          @Override
          public void onSSubscribe(String channel, int count) {
            heard.add("subscribed");
          }

          @Override
          public void onSMessage(String channel, String message) {
            heard.add(message);
          }
        };
    try (RedisClusterClient client = cluster(cluster).client()) {
      beginMoving("news").finish();
      Future<?> listening =
          Threads.PLATFORM.submit(() -> {
            client.ssubscribe(subscriber, "news");
            return null;
          });
      assertThat(heard.poll(30, TimeUnit.SECONDS)).isEqualTo("subscribed");
      assertThat(client.spublish("news", "hello")).isEqualTo(1);
      assertThat(heard.poll(30, TimeUnit.SECONDS)).isEqualTo("hello");
      subscriber.sunsubscribe();
      listening.get(30, TimeUnit.SECONDS);
      assertThat(JedisCarpool.engines(client))
          .hasSize(3)
          .allMatch(engine -> engine.stats().active() == 0);
    }
  }

  @Test
  void aFloodOfRedirectsMakesFewRefreshesOnSocketsOfTheirOwn() {
    try (RedisClusterClient client = cluster(cluster).client()) {
      RedisServer wrong = nextTo(cluster.ownerOf("flood"));
      var pool = client.getClusterNodes().get(address(wrong).toString());
      long before = refreshes();
      long start = System.nanoTime();
      for (int i = 0; i < 2_000; i++) {
        try (var connection = pool.getResource()) {
          connection.sendCommand(Protocol.Command.GET, "flood");
          assertThat(connection.getMany(1))
              .singleElement()
              .isInstanceOf(JedisMovedDataException.class);
        }
      }
      soon().until(() -> refreshes() > before);
      long count = refreshes() - before;

      // One for each shortest pause, and a spare node for each that was slow to answer.
      assertThat(count).isLessThanOrEqualTo(3 * (1 + (System.nanoTime() - start) / 50_000_000));
      for (RedisServer node : cluster.nodes()) {
        soon().until(() -> socketsTo(node).size() == (node.equals(wrong) ? 1 : 0));
      }
    }
  }

  private static long refreshes() {
    return cluster.nodes().stream().mapToLong(node -> node.calls("cluster|slots")).sum();
  }
}
