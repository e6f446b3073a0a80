package dev.carpool.jedis;

import static dev.carpool.jedis.Fixtures.carpool;
import static dev.carpool.jedis.Fixtures.patient;
import static dev.carpool.jedis.Fixtures.raw;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.carpool.testing.RedisServer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.Transaction;

/** Guarantee 2: nothing that one borrower did to a connection reaches the next. */
class CleanStateTest {
  @AutoClose private static final RedisServer server = RedisServer.start();

  @BeforeAll
  static void addUser() {
    server.command("ACL", "SETUSER", "other", "on", ">pw", "~*", "&*", "+@all");
  }

  static Stream<Arguments> leftovers() {
    // Valkey keeps this for the whole server, even after the connection that set it has closed.
    String debugging = server.command("INFO", "server").contains("valkey_version") ? "NO" : "YES";
    return Stream.of(
            "select 5",
            "MULTI/SET abandoned 1",
            "WATCH watched",
            "WATCH watched/SELECT 5/MULTI/SELECT 2",
            "MULTI/SELECT 5/EXEC",
            "AUTH other pw",
            "HELLO 3",
            "RESET",
            "QUIT",
            "CLIENT SETNAME intruder",
            "CLIENT NO-EVICT on",
            "CLIENT TRACKING on",
            "SUBSCRIBE a b",
            "UNSUBSCRIBE a b",
            "MONITOR",
            "SCRIPT DEBUG " + debugging)
        .flatMap(commands ->
            Stream.of(
                Arguments.of(commands, true, true),
                Arguments.of(commands, true, false),
                Arguments.of(commands, false, true),
                Arguments.of(commands, false, false)));
  }

  @ParameterizedTest
  @MethodSource("leftovers")
  void rawCommandsLeaveNothing(String commands, boolean batching, boolean pipelined) {
    try (JedisPool pool = builder(batching).pool()) {
      try (Jedis jedis = pool.getResource()) {
        Pipeline pipeline = jedis.pipelined();
        for (String command : commands.split("/", -1)) {
          String[] words = command.split(" ", -1);
          String[] arguments = Arrays.copyOfRange(words, 1, words.length);
          if (pipelined) {
            pipeline.sendCommand(raw(words[0]), arguments);
          } else {
            jedis.sendCommand(raw(words[0]), arguments);
          }
        }
      }
      assertClean(pool);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void typedCallsLeaveNothing(boolean batching) {
    try (JedisPool pool = builder(batching).pool()) {
      try (Jedis jedis = pool.getResource()) {
        jedis.getConnection().setSoTimeout(29_000);
        jedis.watch("watched");
        jedis.multi().set("abandoned", "1");
      }
      assertClean(pool);
      try (Jedis jedis = pool.getResource()) {
        new Transaction(jedis.getConnection()).set("abandoned", "1");
      }
      assertClean(pool);
      try (Jedis jedis = pool.getResource()) {
        jedis.getConnection().sendCommand(raw("CLIENT"), "REPLY", "OFF");
        jedis.getConnection().getMany(0);
      }
      assertClean(pool);
      try (Jedis jedis = pool.getResource()) {
        JedisPubSub failing =
            new JedisPubSub() {
              @Override
              public void onSubscribe(String channel, int count) {
                throw new ArithmeticException();
              }
            };
        assertThatThrownBy(() -> jedis.subscribe(failing, "a"))
            .isInstanceOf(ArithmeticException.class);
      }
      assertClean(pool);
      try (Jedis jedis = pool.getResource()) {
        jedis.select(5);
        jedis.disconnect();
        assertThat(jedis.clientInfo()).contains(" db=2 ");
      }
      assertClean(pool);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theClientsRawCommandsLeaveNothing(boolean batching) {
    try (RedisClient client = builder(batching).client()) {
      client.set("home", "2");
      client.sendCommand(raw("SELECT"), "5");
      assertThat(client.get("home")).isEqualTo("2");
      client.sendCommand(raw("MULTI"), new String[0]);
      assertThat(client.get("home")).isEqualTo("2");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aCleanReturnCostsNoRoundTripAndUndoingCostsNoConnection(boolean batching) {
    try (JedisPool pool = builder(batching).pool()) {
      long id;
      try (Jedis jedis = pool.getResource()) {
        id = jedis.clientId();
      }
      server.command("CONFIG", "RESETSTAT");
      try (Jedis jedis = pool.getResource()) {
        jedis.get("k");
        jedis.select(1);
        jedis.select(2);
        jedis.multi().exec();
      }
      assertThat(List.of("select", "unwatch", "discard", "reset"))
          .map(server::calls)
          .containsExactly(2L, 0L, 0L, 0L);
      try (Jedis jedis = pool.getResource()) {
        jedis.select(1);
        jedis.sendCommand(raw("MULTI"));
      }
      try (Jedis jedis = pool.getResource()) {
        assertThat(jedis.clientId()).isEqualTo(id);
      }
    }
  }

  private static StandaloneBuilder builder(boolean batching) {
    return carpool(server, 1)
        .clientConfig(patient().database(2).clientName("app").build())
        .batching(batching);
  }

  private static void assertClean(JedisPool pool) {
    try (Jedis jedis = pool.getResource()) {
      assertThat(jedis.echo("mine")).isEqualTo("mine");
      assertThat(jedis.getDB()).isEqualTo(2);
      assertThat(jedis.getConnection().getSoTimeout()).isEqualTo(30_000);
      assertThat(jedis.clientInfo())
          .contains(" name=app ", " flags=N ", " db=2 ", " sub=0 ", " user=default ", " resp=2");
      assertThat(jedis.exists("abandoned")).isFalse();
      jedis.incr("watched");
      Transaction transaction = jedis.multi();
      transaction.eval("return 7");
      assertThat(transaction.exec()).containsExactly(7L);
    }
  }
}
