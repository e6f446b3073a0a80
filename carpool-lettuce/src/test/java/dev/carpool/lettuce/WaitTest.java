package dev.carpool.lettuce;

import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.testing.RedisServer;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.SetArgs;
import io.lettuce.core.api.StatefulRedisConnection;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** WAIT answers for the writes of a connection's earlier sockets too, and writes nothing itself. */
@Execution(ExecutionMode.CONCURRENT)
class WaitTest extends Fixture {
  private final RedisServer server = closing(RedisServer.start("--repl-diskless-sync-delay", "0"));
  private final RedisServer replica =
      closing(RedisServer.start("--replicaof", server.host(), "" + server.port()));

  @BeforeEach
  void awaitReplicaAndAnUptimeThatRulesOutARestart() {
    eventually(
        "replicating",
        () -> {
          server.command("SET", "ready", "yes");
          assertThat(server.reply("WAIT", "1", "100")).isEqualTo(1L);
          assertThat(Long.parseLong(server.info("uptime_in_seconds"))).isGreaterThan(2);
        });
  }

  private void reconnect(StatefulRedisConnection<String, String> connection) {
    server.command("CLIENT", "KILL", "ID", "" + connection.sync().clientId());
    connection.sync().ping();
  }

  @Test
  void commandsThatWroteNothingDoNotHideAWriteThatTheReplicaLacks() {
    var connection = shared(server.url());
    var redis = connection.sync();
    replica.freeze();
    redis.set("key", "value");
    reconnect(connection);

    assertThat(redis.waitForReplication(1, 100)).isZero();
    redis.eval("return 1", ScriptOutputType.INTEGER);
    redis.del("missing");
    redis.set("key", "other", SetArgs.Builder.nx());
    assertThat(redis.waitForReplication(1, 100)).isZero();
    redis.multi();
    redis.waitForReplication(1, 100);
    assertThat(redis.exec()).containsExactly(0L);

    replica.thaw();
    assertThat(redis.waitForReplication(1, 20_000)).isOne();
    assertThat(replica.reply("GET", "key")).isEqualTo("value");
    assertThat(server.reply("DBSIZE")).isEqualTo(2L);
  }

  @Test
  void aFlushIsAWriteToo() {
    var connection = shared(server.url());
    replica.freeze();
    connection.sync().flushall();

    reconnect(connection);

    assertThat(connection.sync().waitForReplication(1, 100)).isZero();
  }

  @Test
  void aUserWhoMayNotSeeTheReplicasGetsNoMoreThanIsSureAndNoError() {
    server.command("ACL", "SETUSER", "app", "on", ">secret", "+@all", "-@dangerous", "~orders");
    var connection = shared("redis://app:secret@127.0.0.1:" + server.port());
    var redis = connection.sync();
    redis.incr("orders");
    reconnect(connection);
    redis.incr("orders");
    assertThat(redis.waitForReplication(1, 20_000)).isOne();

    reconnect(connection);
    assertThat(redis.waitForReplication(1, 100)).isZero();
    redis.eval("return redis.call('INCR', KEYS[1])", ScriptOutputType.INTEGER, "orders");
    assertThat(redis.waitForReplication(1, 20_000)).isOne();
  }

  @Test
  void aWriteThatARestartHasLostIsOnNoReplica() {
    var redis = shared(server.url()).sync();
    redis.set("key", "value");

    server.restart();
    eventually("replicating", () -> assertThat(server.reply("WAIT", "1", "100")).isEqualTo(1L));

    assertThat(redis.get("key")).isNull();
    assertThat(redis.waitForReplication(1, 100)).isZero();
  }
}
