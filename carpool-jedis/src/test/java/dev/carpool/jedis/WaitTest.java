package dev.carpool.jedis;

import static dev.carpool.jedis.Fixtures.carpool;
import static dev.carpool.jedis.Fixtures.patient;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.carpool.testing.RedisServer;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.Transaction;
import redis.clients.jedis.exceptions.JedisDataException;

/** Guarantee 7 for WAIT. Clearing the pool forces WAIT onto another socket than the write took. */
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
    await()
        .atMost(Duration.ofSeconds(30))
        .until(() -> primary.command("WAIT", "1", "100").equals("1"));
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
      assertThat(jedis.keys("*fence*")).isEmpty();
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

  @Test
  void needsNoMarkerWhenTheWritesTookItsOwnSocket() {
    try (JedisPool pool = carpool(primary, 2).pool();
        Jedis jedis = pool.getResource()) {
      long deletes = primary.calls("del");
      Pipeline pipeline = jedis.pipelined();
      pipeline.set("k", "v");
      pipeline.waitReplicas(1, 20_000);
      assertThat(pipeline.syncAndReturnAll()).containsExactly("OK", 1L);
      assertThat(primary.calls("del")).isEqualTo(deletes);
    }
  }

  @Test
  void keepsWithinAnAclsKeysAndSaysSoWhenItMayNotWrite() {
    primary.command("ACL", "SETUSER", "app", "reset", "on", ">pw", "~app:*", "+@all");
    var config = patient().user("app").password("pw").build();
    try (JedisPool pool = carpool(primary, 2).clientConfig(config).pool();
        Jedis jedis = pool.getResource()) {
      jedis.incr("app:1");
      assertThat(jedis.waitReplicas(1, 20_000)).isEqualTo(1);
      primary.command("ACL", "SETUSER", "app", "-set");
      jedis.incr("app:1");
      assertThatThrownBy(() -> jedis.waitReplicas(1, 100))
          .isInstanceOf(JedisDataException.class)
          .hasMessageContaining("cannot vouch");
      assertThat(jedis.incr("app:1")).isEqualTo(3);
    }
  }

  @Test
  void doesNotVouchForWritesToAServerThatHasSinceRestarted() {
    try (RedisServer server = RedisServer.start();
        JedisPool pool = carpool(server, 1).pool();
        Jedis jedis = pool.getResource()) {
      jedis.set("k", "v");
      server.restart();
      assertThat(jedis.get("k")).isNull();
      assertThatThrownBy(() -> jedis.waitReplicas(0, 100))
          .isInstanceOf(CommandNotSentException.class)
          .hasMessageContaining("may be gone");
    }
  }
}
