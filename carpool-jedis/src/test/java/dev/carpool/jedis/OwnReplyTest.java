package dev.carpool.jedis;

import static dev.carpool.jedis.Fixtures.carpool;
import static dev.carpool.jedis.Fixtures.raw;
import static dev.carpool.jedis.Fixtures.stats;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.carpool.Sharing;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Threads;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;

/** Guarantee 1: your reply, never another's. */
class OwnReplyTest {
  @AutoClose private final RedisServer server = RedisServer.start();

  @ParameterizedTest
  @EnumSource(Threads.class)
  void millionsOfTokensComeBackToTheirCallers(Threads threads) {
    int callers = 400;
    int each = 5_000;
    try (JedisPool pool = carpool(server, 8).pool()) {
      threads.run(
          callers,
          caller -> {
            for (int i = 0; i < each; i++) {
              String token = caller + ":" + i;
              try (Jedis jedis = pool.getResource()) {
                String reply = i % 2 == 0 ? jedis.echo(token) : jedis.setGet("k" + caller, token);
                String expected = i % 2 == 0 ? token : i == 1 ? null : caller + ":" + (i - 2);
                if (!Objects.equals(reply, expected)) {
                  throw new AssertionError("Expected " + expected + " but got " + reply);
                }
              }
            }
          });
      Sharing sharing = stats(pool).sharing();
      assertThat(sharing.commands()).isEqualTo((long) callers * each);
      assertThat(sharing.roundTrips()).isLessThan(sharing.commands() / 2);
      assertThat(server.clients()).isLessThanOrEqualTo(8);
      assertThat(pool.getNumActive()).isZero();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anUnreadReplyDoesNotReachTheNextBorrower(boolean batching) {
    try (JedisPool pool = carpool(server, 1).batching(batching).pool()) {
      try (Jedis careless = pool.getResource()) {
        careless.getConnection().sendCommand(Protocol.Command.ECHO, "first");
        careless.getConnection().sendCommand(Protocol.Command.ECHO, "second");
        assertThat(careless.getConnection().getBulkReply()).isEqualTo("first");
      }
      try (Jedis careless = pool.getResource()) {
        assertThat(careless.echo("mine")).isEqualTo("mine");
        new Pipeline(careless).incr("never synced");
      }
      try (Jedis next = pool.getResource()) {
        assertThat(next.echo("mine")).isEqualTo("mine");
        assertThat(next.exists("never synced")).isFalse();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aClosedHandleRefusesCommandsAndClosingTwiceDoesNothing(boolean batching) {
    try (JedisPool pool = carpool(server, 1).batching(batching).pool()) {
      Jedis stale = pool.getResource();
      stale.watch("k");
      stale.close();
      try (Jedis next = pool.getResource()) {
        next.select(1);
        stale.close();
        stale.connect();
        assertThatThrownBy(() -> stale.set("k", "v")).isInstanceOf(CommandNotSentException.class);
        assertThat(pool.getNumActive()).isEqualTo(1);
        assertThat(next.clientInfo()).contains(" db=1 ");
      }
      assertThat(server.calls("set")).isZero();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"{map={a=E,b='left over'}}", "{{map={a=E,b='left over'}},'tail'}"})
  void anErrorInsideAMapLeavesNothingBehind(String shape) {
    String script = "redis.setresp(3) return " + shape.replace("E", "redis.error_reply('ERR x')");
    try (RedisClient client = carpool(server, 1).client()) {
      client.set("k", "mine");
      try {
        client.eval(script);
      } catch (JedisDataException asInStock) {
        assertThat(asInStock).hasMessage("ERR x");
      }
      assertThat(client.get("k")).isEqualTo("mine");
      assertThat(client.info("server")).contains("tcp_port");
      assertThat(client.get("k")).isEqualTo("mine");
    }
  }

  @Test
  void aReadWithNothingSentFailsAtOnce() {
    try (JedisPool pool = carpool(server, 1).pool();
        Jedis jedis = pool.getResource()) {
      assertThatThrownBy(() -> jedis.getConnection().getOne())
          .isInstanceOf(JedisConnectionException.class)
          .hasMessageContaining("No reply is due");
    }
  }

  @Test
  void aSecondThreadOnOneHandleIsRefused() throws Exception {
    try (JedisPool pool = carpool(server, 2).pool();
        Jedis shared = pool.getResource()) {
      Future<List<String>> first = Threads.PLATFORM.submit(() -> shared.blpop(20, "queue"));
      await().until(() -> server.info("blocked_clients").equals("1"));
      assertThatThrownBy(() -> shared.get("k")).isInstanceOf(IllegalStateException.class);
      assertThatThrownBy(() -> shared.sendCommand(raw("PING")))
          .isInstanceOf(IllegalStateException.class);
      server.command("RPUSH", "queue", "job");
      assertThat(first.get()).containsExactly("queue", "job");
    }
  }

  @Test
  void closingFromAnotherThreadEndsABlockedCallAndItsSocket() {
    try (JedisPool pool = carpool(server, 1).pool()) {
      Jedis blocked = pool.getResource();
      Future<List<String>> call = Threads.PLATFORM.submit(() -> blocked.blpop(0, "queue"));
      await().until(() -> server.info("blocked_clients").equals("1"));
      blocked.close();
      assertThatThrownBy(call::get).hasCauseInstanceOf(OutcomeUnknownException.class);
      try (Jedis next = pool.getResource()) {
        assertThat(next.echo("mine")).isEqualTo("mine");
      }
    }
  }
}
