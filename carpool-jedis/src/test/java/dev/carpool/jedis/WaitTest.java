package dev.carpool.jedis;

import static dev.carpool.jedis.Fixtures.carpool;
import static dev.carpool.jedis.Fixtures.patient;
import static dev.carpool.jedis.Fixtures.stats;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.carpool.PoolConfig;
import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Threads;
import java.time.Duration;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.AbstractPipeline;
import redis.clients.jedis.AbstractTransaction;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.Response;
import redis.clients.jedis.Transaction;

/** Guarantee 7 for WAIT. Clearing the pool closes the socket that took a write. */
class WaitTest {
  @AutoClose
  private static final RedisServer primary =
      RedisServer.start("--repl-diskless-sync-delay", "0", "--appendonly", "yes");

  @AutoClose
  private static final RedisServer replica =
      RedisServer.start(
          "--replicaof", primary.host(), Integer.toString(primary.port()), "--appendonly", "yes");

  @BeforeAll
  static void awaitReplication() {
    awaitReplica(primary);
  }

  private static void awaitReplica(RedisServer server) {
    await()
        .atMost(Duration.ofSeconds(30))
        .until(() -> server.command("WAIT", "1", "100").equals("1"));
  }

  @AfterEach
  void thaw() {
    replica.thaw();
  }

  @Test
  void countsWritesThatTookAnotherSocket() {
    try (JedisPool pool = carpool(primary, 2).pool();
        Jedis jedis = pool.getResource()) {
      replica.freeze();
      jedis.set("k", "v");
      pool.clear();
      assertThat(jedis.waitReplicas(1, 100)).isZero();
      pool.clear();
      Pipeline pipeline = jedis.pipelined();
      pipeline.get("k");
      pipeline.waitReplicas(1, 100);
      pipeline.setnx("k", "no change");
      pipeline.waitReplicas(1, 100);
      assertThat(pipeline.syncAndReturnAll()).containsExactly("v", 0L, 0L, 0L);
      pool.clear();
      Transaction transaction = jedis.multi();
      transaction.waitReplicas("k", 1, 0);
      assertThat(transaction.exec()).containsExactly(0L);
      replica.thaw();
      pool.clear();
      assertThat(jedis.waitReplicas(1, 20_000)).isEqualTo(1);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void countsTheWritesOfAClientsEarlierCalls(boolean batching) {
    try (RedisClient client = carpool(primary, 2).batching(batching).client()) {
      replica.freeze();
      client.set("k", "v");
      JedisCarpool.engines(client).get(0).clear();
      assertThat(client.waitReplicas("k", 1, 100)).isZero();
      replica.thaw();
      assertThat(client.waitReplicas("k", 1, 20_000)).isEqualTo(1);
    }
  }

  @Test
  void waitAofCountsThemTooWhereTheServerHasIt() {
    try (JedisPool pool = carpool(primary, 2).pool();
        Jedis jedis = pool.getResource()) {
      replica.freeze();
      jedis.set("k", "v");
      pool.clear();
      if (jedis.commandList().contains("waitaof")) {
        assertThat(jedis.waitAOF(0, 1, 100).getValue()).isZero();
      } else {
        assertThatThrownBy(() -> jedis.waitAOF(0, 1, 100)).hasMessageContaining("unknown command");
      }
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void asksTheSocketThatWroteThoughAnotherIsNextInTurn(boolean batching) {
    PoolConfig inTurn = PoolConfig.builder().maxTotal(4).minIdle(4).lifo(false).build();
    try (RedisClient client = narrow().config(inTurn).batching(batching).client()) {
      JedisCarpool.engines(client).getFirst().prepare();
      replica.freeze();
      client.del("orders");
      client.sadd("orders", "a");
      client.sadd("orders", "a");
      assertThat(client.waitReplicas("orders", 1, 100)).isZero();
      try (AbstractPipeline pipeline = client.pipelined()) {
        pipeline.exists("orders");
        Response<Long> count = pipeline.waitReplicas("orders", 1, 100);
        pipeline.sync();
        assertThat(count.get()).isZero();
      }
      try (AbstractTransaction transaction = client.multi()) {
        transaction.exists("orders");
        transaction.waitReplicas("orders", 1, 0);
        assertThat(transaction.exec()).containsExactly(true, 0L);
      }
      replica.thaw();
      assertThat(client.waitReplicas("orders", 1, 0)).isOne();
    }
  }

  /** A user with one key, and without SET, ROLE or INFO. */
  private static StandaloneBuilder narrow() {
    primary.command(
        "ACL", "SETUSER", "app", "reset", "on", ">pw", "~orders", "+@all", "-set", "-@dangerous");
    return carpool(primary, 8).clientConfig(patient().user("app").password("pw").build());
  }

  @Test
  void writesNothingAndSoWorksAtMaxmemory() {
    try (JedisPool pool = narrow().pool();
        Jedis jedis = pool.getResource()) {
      jedis.del("orders");
      jedis.sadd("orders", "a");
      String changes = primary.info("rdb_changes_since_last_save");
      primary.command("CONFIG", "SET", "maxmemory", "1");
      try {
        assertThat(jedis.waitReplicas(1, 20_000)).isOne();
      } finally {
        primary.command("CONFIG", "SET", "maxmemory", "0");
      }
      assertThat(primary.info("rdb_changes_since_last_save")).isEqualTo(changes);
    }
  }

  @Test
  void withoutOffsetsAClosedSocketCountsOnlyOnceALaterWriteCoversIt() {
    try (JedisPool pool = narrow().pool();
        Jedis jedis = pool.getResource()) {
      jedis.del("orders");
      replica.freeze();
      jedis.incr("orders");
      pool.clear();
      jedis.eval("return 0");
      assertThat(jedis.waitReplicas(1, 100)).isZero();
      replica.thaw();
      jedis.incr("orders");
      assertThat(jedis.waitReplicas(1, 20_000)).isOne();
      pool.clear();
      assertThat(jedis.waitReplicas(1, 20_000)).isOne();
    }
  }

  @Test
  void theOffsetsAnswerForASocketThatAnotherHolds() {
    try (JedisPool pool = carpool(primary, 1).pool();
        Jedis writer = pool.getResource();
        Jedis holder = pool.getResource()) {
      replica.freeze();
      writer.set("k", "v");
      holder.watch("k");
      assertThat(writer.waitReplicas(1, 200)).isZero();
      replica.thaw();
      assertThat(writer.waitReplicas(1, 20_000)).isOne();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void manyCallersWaitAtOnceWithoutOffsets(boolean batching) {
    try (RedisClient client = narrow().batching(batching).client()) {
      client.del("orders");
      Threads.PLATFORM.run(
          24,
          caller -> {
            for (int i = 0; i < 20; i++) {
              client.sadd("orders", caller + ":" + i);
              assertThat(client.waitReplicas("orders", 1, 20_000)).isOne();
            }
          });
    }
  }

  @Test
  void doesNotVouchForWritesToAServerThatHasSinceRestarted() {
    try (RedisServer server = RedisServer.start("--repl-diskless-sync-delay", "0");
        RedisServer _ =
            RedisServer.start("--replicaof", server.host(), Integer.toString(server.port()));
        JedisPool pool = carpool(server, 1).pool();
        Jedis jedis = pool.getResource()) {
      jedis.set("k", "v");
      server.restart();
      assertThat(jedis.get("k")).isNull();
      awaitReplica(server);
      assertThat(jedis.waitReplicas(1, 100)).isZero();
      jedis.sadd("s", "later");
      assertThat(jedis.waitReplicas(1, 20_000)).isOne();
    }
  }

  @Test
  void anotherCallersLossOfTheSocketThatWroteFailsNoWait() {
    await().until(() -> Long.parseLong(primary.info("uptime_in_seconds")) > 3);
    try (JedisPool pool = carpool(primary, 1).pool();
        Jedis writer = pool.getResource();
        Jedis other = pool.getResource()) {
      writer.set("k", "v");
      primary.command("CLIENT", "KILL", "ID", Long.toString(other.clientId()));
      assertThatThrownBy(other::ping).isInstanceOf(OutcomeUnknownException.class);
      assertThat(writer.waitReplicas(1, 20_000)).isOne();
    }
  }

  @Test
  void withoutOffsetsItWaitsForASocketThatAConsumerHolds() throws Exception {
    PoolConfig one = PoolConfig.builder().maxTotal(1).build();
    try (RedisClient client = narrow().config(one).client()) {
      client.del("orders");
      Future<?> consumer = Threads.PLATFORM.submit(() -> client.blpop(3, "orders"));
      await().until(() -> primary.info("blocked_clients").equals("1"));
      assertThat(client.waitReplicas("orders", 1, 20_000)).isOne();
      assertThat(consumer.get()).isNull();
    }
  }

  /** A cluster pipeline sends again whatever is reported as not sent. */
  @Test
  void aWaitThatFailsInAPipelineDoesNotCallTheWritesBeforeItUnsent() {
    try (FaultProxy proxy = FaultProxy.start(primary);
        JedisPool pool =
            JedisCarpool.standalone(proxy.url()).clientConfig(patient().build()).pool();
        Jedis jedis = pool.getResource()) {
      jedis.del("piped");
      await()
          .until(() -> {
            pool.clear();
            return proxy.openConnections() == 0;
          });
      Pipeline pipeline = jedis.pipelined();
      for (int i = 0; i < 2000; i++) {
        pipeline.incr("piped");
      }
      await().until(() -> primary.command("EXISTS", "piped").equals("1"));
      proxy.refuseNew(true);
      assertThatThrownBy(() -> pipeline.waitReplicas(1, 100))
          .isInstanceOf(OutcomeUnknownException.class);
    }
  }

  @Test
  void aWaitOnTheSpareKeepsNobodyFromASocketThatComesFree() throws Exception {
    try (JedisPool pool = carpool(primary, 1).pool();
        Jedis holder = pool.getResource();
        Jedis writer = pool.getResource();
        Jedis reader = pool.getResource()) {
      holder.watch("k");
      replica.freeze();
      reader.get("k"); // Opens the spare.
      writer.set("k", "v");
      Future<Long> count = Threads.PLATFORM.submit(() -> writer.waitReplicas(1, 0));
      await().until(() -> primary.info("blocked_clients").equals("1"));
      Future<String> value = Threads.PLATFORM.submit(() -> reader.get("k"));
      await().until(() -> stats(pool).sharing().queued() > 0 || value.isDone());
      holder.unwatch();
      assertThat(value).succeedsWithin(Duration.ofSeconds(10)).isEqualTo("v");
      replica.thaw();
      assertThat(count.get()).isOne();
    }
  }
}
