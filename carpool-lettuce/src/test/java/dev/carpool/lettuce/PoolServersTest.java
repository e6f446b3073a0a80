package dev.carpool.lettuce;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.carpool.Carpool;
import dev.carpool.PoolConfig;
import dev.carpool.testing.RedisCluster;
import dev.carpool.testing.RedisServer;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.ReadFrom;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.masterreplica.MasterReplica;
import io.lettuce.core.output.IntegerOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.ProtocolKeyword;
import io.lettuce.core.protocol.ProtocolVersion;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;

/** Servers that refuse the pool's own PING, or part of which is silent, and serve all the same. */
@Execution(CONCURRENT)
class PoolServersTest extends Fixture {
  private static final PoolConfig ALWAYS_VALIDATE =
      PoolConfig.builder().maxTotal(1).testOnCreate(true).testOnBorrow(true).build();

  private void assertOneConnectionServesReads(String url) {
    var pool = closing(LettuceCarpool.of(url).config(ALWAYS_VALIDATE).pool());
    for (int i = 0; i < 5; i++) {
      try (var lease = pool.borrow()) {
        assertThat(lease.get().sync().get("key")).isEqualTo("value");
      }
    }
    assertThat(pool.stats().created()).isOne();
  }

  @Test
  void aServerThatCannotSave(@TempDir Path folder) throws Exception {
    Files.createDirectories(folder.resolve("dump.rdb/in-the-way"));
    RedisServer server =
        closing(RedisServer.start("--enable-protected-configs", "yes", "--save", "3600 1"));
    server.command("SET", "key", "value");
    server.command("CONFIG", "SET", "dir", folder.toString());
    server.command("BGSAVE");
    eventually("failed", () -> assertThat(server.info("rdb_last_bgsave_status")).isEqualTo("err"));

    assertOneConnectionServesReads(server.url());
    assertThat(server.info("errorstat_MISCONF")).startsWith("count=");
  }

  @Test
  void aUserWhoMayNotPing() {
    RedisServer server = closing(RedisServer.start());
    server.command("SET", "key", "value");
    server.command("ACL", "SETUSER", "app", "on", ">secret", "+get", "~*");

    assertOneConnectionServesReads("redis://app:secret@" + server.host() + ":" + server.port());
  }

  @Test
  void aServerWithoutPing() {
    RedisServer server = closing(RedisServer.start("--rename-command", "PING", "KNOCK"));
    server.command("SET", "key", "value");

    assertOneConnectionServesReads(server.url());
  }

  @Test
  void eachBorrowerLogsInByItself() throws Exception {
    RedisServer server = closing(RedisServer.start("--requirepass", "secret"));
    ClientOptions noHandshake =
        ClientOptions.builder()
            .protocolVersion(ProtocolVersion.RESP2)
            .pingBeforeActivateConnection(false)
            .build();
    Carpool<StatefulRedisConnection<String, String>> pool =
        closing(
            LettuceCarpool.of(server.url()).options(noHandshake).config(ALWAYS_VALIDATE).pool());

    for (int i = 1; i <= 3; i++) {
      try (var lease = pool.borrow()) {
        var redis = lease.get().sync();
        assertThatThrownBy(() -> redis.get("key")).hasMessageContaining("NOAUTH");
        assertThatThrownBy(() -> redis.auth("mistyped")).hasMessageContaining("WRONGPASS");
        assertThat(redis.auth("secret")).isEqualTo("OK");
        assertThat(redis.incr("key")).isEqualTo(i);
      }
    }
    assertThat(pool.stats().created()).isEqualTo(3);
  }

  @Test
  void aReplicaServesBorrowersWhileItsPrimaryIsDown() throws Exception {
    RedisServer primary = closing(RedisServer.start("--repl-diskless-sync-delay", "0"));
    RedisServer replica = closing(RedisServer.start());
    primary.command("SET", "key", "value");
    replica.command("REPLICAOF", primary.host(), "" + primary.port());
    eventually("copied", () -> assertThat(replica.command("GET", "key")).isEqualTo("value"));
    var nodes = List.of(RedisURI.create(primary.url()), RedisURI.create(replica.url()));
    var client =
        closing(CarpoolClient.primaryReplica(nodes.getFirst(), ClientOptions.create(), null));
    var pool =
        closing(
            client.pool(
                () -> MasterReplica.connectAsync(client.lettuce(), StringCodec.UTF8, nodes),
                PoolConfig.builder().maxTotal(1).build()));
    try (var connection = pool.borrow().get()) {
      connection.setReadFrom(ReadFrom.REPLICA);
    }
    try (var connection = pool.borrow().get()) {
      assertThat(connection.sync().get("key")).isEqualTo("value");
      assertThat(primary.calls("get")).as("the last borrower's ReadFrom is gone").isOne();
    }

    primary.kill();
    Thread.sleep(700);

    for (int i = 0; i < 2; i++) {
      try (var connection = pool.borrow(RECOVERY).get()) {
        connection.setReadFrom(ReadFrom.REPLICA);
        assertThat(connection.sync().get("key")).isEqualTo("value");
      }
      pool.suspectAll();
    }
    try (var connection = pool.borrow().get()) {
      var write = connection.async().incr("writes");
      primary.restart();
      assertThat(write.toCompletableFuture()).succeedsWithin(RECOVERY).isEqualTo(1L);
    }
  }

  @Test
  void aRenamedCommandDoesNotCostAConnectionEachTime() {
    RedisServer server = closing(RedisServer.start("--rename-command", "INCR", "COUNT.UP"));
    var pool = closing(LettuceCarpool.of(server.url()).pool());
    ProtocolKeyword countUp = () -> "COUNT.UP".getBytes(US_ASCII);

    for (long i = 1; i <= 300; i++) {
      try (var connection = pool.borrow().get()) {
        var arguments = new CommandArgs<>(StringCodec.UTF8).addKey("key");
        Long count =
            connection.sync().dispatch(countUp, new IntegerOutput<>(StringCodec.UTF8), arguments);
        assertThat(count).isEqualTo(i);
      }
    }

    assertThat(pool.stats().created()).as("only until the server has described it").isLessThan(30);
  }

  @Test
  void aFrozenNodeKeepsNoBorrowerFromTheRestOfTheCluster() throws Exception {
    RedisCluster cluster =
        closing(RedisCluster.builder().replicas(0).nodeTimeout(Duration.ofMinutes(1)).start());
    var pool =
        closing(
            LettuceCarpool.cluster(cluster.nodes().getFirst().url())
                .config(ALWAYS_VALIDATE)
                .pool());
    try (var lease = pool.borrow()) {
      lease.get().sync().incr("b");
    }

    RedisServer node = cluster.ownerOf("b");
    node.freeze();
    try (var lease = pool.borrow(RECOVERY)) {
      assertThat(lease.get().sync().incr("a")).isOne();
      var held = lease.get().async().incr("b");
      node.thaw();
      assertThat(held.toCompletableFuture()).succeedsWithin(RECOVERY).isEqualTo(2L);
    }
    assertThat(pool.stats().created()).isOne();
  }
}
