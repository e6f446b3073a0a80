package dev.carpool.lettuce;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.carpool.testing.ChildJvm;
import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Threads;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.Consumer;
import io.lettuce.core.RedisException;
import io.lettuce.core.StreamMessage;
import io.lettuce.core.XReadArgs;
import io.lettuce.core.XReadArgs.StreamOffset;
import io.lettuce.core.protocol.CommandType;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What is safe to repeat outlives its socket, as on stock Lettuce. */
@Execution(ExecutionMode.CONCURRENT)
@SuppressWarnings("unchecked") // Lettuce takes the stream offsets as generic varargs.
class ResendTest extends Fixture {
  private static final XReadArgs FOR_EVER = XReadArgs.Builder.block(0);

  private final RedisServer server = closing(RedisServer.start());
  private final FaultProxy proxy = closing(FaultProxy.start(server));

  @Test
  void streamReadsOutliveResetsAndARestart() throws Exception {
    server.command("XGROUP", "CREATE", "events", "group", "0", "MKSTREAM");
    server.command("SAVE");
    var plain = shared(proxy.url()).async().xread(FOR_EVER, StreamOffset.from("events", "0"));
    var grouped =
        shared(proxy.url())
            .async()
            .xreadgroup(
                Consumer.from("group", "me"), FOR_EVER, StreamOffset.lastConsumed("events"));

    for (int round = 1; round <= 3; round++) {
      long reads = round;
      eventually(
          "blocked",
          () -> {
            assertThat(server.info("blocked_clients")).isEqualTo("2");
            assertThat(server.calls("client|info")).isGreaterThanOrEqualTo(2 * reads);
          });
      proxy.resetAll();
    }
    server.restart();
    eventually("blocked", () -> assertThat(server.info("blocked_clients")).isEqualTo("2"));
    server.command("XADD", "events", "1-1", "field", "value");

    assertThat(plain.get(5, SECONDS)).extracting(StreamMessage::getId).containsExactly("1-1");
    assertThat(grouped.get(5, SECONDS)).extracting(StreamMessage::getId).containsExactly("1-1");
  }

  /** A program of its own, so that its log can be read. */
  static final class GroupReader {
    private GroupReader() {}

    public static void main(String[] arguments) {
      try (RedisServer server = RedisServer.start();
          FaultProxy proxy = FaultProxy.start(server);
          var connection = LettuceCarpool.of(proxy.url()).shared()) {
        server.command("XGROUP", "CREATE", "events", "group", "0", "MKSTREAM");
        server.command("XADD", "events", "1-1", "field", "value");
        var redis = connection.sync();
        redis.ping();
        proxy.cutReplyAfter(0);

        assertThat(
                redis.xreadgroup(Consumer.from("group", "me"), StreamOffset.lastConsumed("events")))
            .isEmpty();
        assertThat(redis.xpending("events", "group").getCount()).isOne();
      }
    }
  }

  @Test
  void aGroupReadThatIsSentAgainIsLoggedSinceItsEntriesStayPending() {
    assertThat(ChildJvm.run(List.of(), Duration.ofMinutes(1), GroupReader.class))
        .containsOnlyOnce("XREADGROUP is sent again");
  }

  @Test
  void aBlackHoleUnderAnEndlessBlockHeals() throws Exception {
    var read = shared(proxy.url()).async().xread(FOR_EVER, StreamOffset.from("events", "0"));
    eventually("blocked", () -> assertThat(server.info("blocked_clients")).isEqualTo("1"));
    Thread.sleep(3000);
    assertThat(server.calls("client|info")).as("sockets so far").isEqualTo(1);

    proxy.blackHole();
    server.command("XADD", "events", "1-1", "field", "value");

    eventually("black hole, endless block", () -> assertThat(read.isDone()).isTrue());
    assertThat(read.get()).hasSize(1);
  }

  @Test
  void aBlackHoledHandshakeHeals() throws Exception {
    var connection = shared(proxy.url());
    proxy.blackHoleNew(true);
    proxy.cutAll();
    Thread.sleep(6000);
    var write = connection.async().incr("counter");

    proxy.heal();

    eventually("black hole, handshake", () -> assertThat(write.isDone()).isTrue());
    assertThat(write.get()).isEqualTo(1);
  }

  @Test
  void aFirstHandshakeInABlackHoleIsTriedAgain() throws Exception {
    proxy.blackHoleNew(true);
    var connecting = Threads.PLATFORM.submit(() -> LettuceCarpool.of(proxy.url()).shared());
    eventually("accepted", () -> assertThat(proxy.acceptedConnections()).isPositive());

    proxy.heal();

    assertThat(closing(connecting.get(RECOVERY.toSeconds(), SECONDS)).sync().ping()).isNotNull();
  }

  @Test
  void aReplyThatIsCutShortIsReadAgainWhole() {
    var connection = shared(proxy.url());
    server.command("SET", "key", "a long enough value");
    for (String id : new String[] {"1-1", "1-2", "1-3"}) {
      server.command("XADD", "events", id, "field", "value");
    }

    proxy.cutReplyAfter(10);
    assertThat(connection.sync().get("key")).isEqualTo("a long enough value");
    proxy.cutReplyAfter(70);
    assertThat(connection.reactive().xread(StreamOffset.from("events", "0")).toIterable())
        .extracting(StreamMessage::getId)
        .containsExactly("1-1", "1-2", "1-3");
    assertThat(server.calls("xread")).isEqualTo(2);
  }

  @Test
  void questionsAndSettingsOfTheConnectionAreSentAgainInOrder() throws Exception {
    var connection = shared(proxy.url());
    var redis = connection.async();
    server.command("SET", "key", "zero");
    connection.setAutoFlushCommands(false);
    var before = redis.get("key");
    var others =
        Stream.of("SELECT 1", "CLIENT SETNAME app", "INFO server", "CONFIG GET port", "UNWATCH")
            .map(line -> Raw.send(connection, line))
            .toList();
    var after = redis.get("key");
    var name = redis.clientGetname();

    proxy.cutReplyAfter(0);
    connection.flushCommands();

    assertThat(before.get(20, SECONDS)).isEqualTo("zero");
    assertThat(others).allSatisfy(reply -> assertThat(reply.get(20, SECONDS)).isNotEmpty());
    assertThat(after.get(20, SECONDS)).isNull();
    assertThat(name.get(20, SECONDS)).isEqualTo("app");
  }

  @Test
  void aReadIsSentAgainAheadOfALostWriteThatCannotBeMistakenForLater() throws Exception {
    var connection = shared(proxy.url());
    var redis = connection.async();
    connection.setAutoFlushCommands(false);
    var ofAnotherKey = redis.exists("other");
    var ofAnotherThread =
        Threads.PLATFORM.submit(() -> List.of(redis.exists("key"))).get().getFirst();
    var write = redis.incr("key");

    proxy.cutReplyAfter(0);
    connection.flushCommands();

    assertThat(ofAnotherKey.get(20, SECONDS)).isZero();
    assertThat(ofAnotherThread.get(20, SECONDS)).isOne();
    assertThat(failureOf(write)).isInstanceOf(OutcomeUnknownException.class);
  }

  @Test
  void aTransactionBeginsAgainOnlyIfNothingOfItWasAnsweredOrCommitted() throws Exception {
    var connection = shared(proxy.url());
    var redis = connection.sync();
    proxy.cutReplyAfter(0);
    redis.watch("key");
    redis.multi();
    redis.incr("key");
    assertThat(redis.exec()).containsExactly(1L);

    proxy.cutReplyAfter(0);
    redis.multi();
    redis.incr("key");
    assertThat(redis.exec()).containsExactly(2L);

    connection.setAutoFlushCommands(false);
    var _ = connection.async().multi();
    var _ = connection.async().incr("key");
    var exec = connection.async().exec();
    proxy.cutReplyAfter(0);
    connection.flushCommands();
    connection.setAutoFlushCommands(true);
    assertThat(failureOf(exec)).isInstanceOf(OutcomeUnknownException.class);
    assertThat(redis.get("key")).isEqualTo("3");
  }

  @Test
  void aPopWhoseReplyIsLostTakesNoSecondElement() {
    var redis = shared(proxy.url()).sync();
    redis.blpop(0.01, "jobs");
    redis.rpush("jobs", "first", "second");
    proxy.cutReplyAfter(0);

    assertThatThrownBy(() -> redis.blpop(5, "jobs")).isInstanceOf(OutcomeUnknownException.class);
    assertThat(redis.lrange("jobs", 0, -1)).containsExactly("second");
  }

  @Test
  void theUsersReplayFilterIsAsked() {
    ClientOptions options =
        ClientOptions.builder().replayFilter(one -> one.getType() == CommandType.GET).build();
    var redis = closing(LettuceCarpool.of(proxy.url()).options(options).shared()).sync();

    proxy.cutReplyAfter(0);
    assertThatThrownBy(() -> redis.get("key")).isInstanceOf(OutcomeUnknownException.class);
    redis.ping();
    proxy.cutReplyAfter(0);
    assertThat(redis.exists("key")).isZero();
  }

  @Test
  void aReadThatCutsEverySocketFailsAloneAndThenTravelsAlone() throws Exception {
    var picky =
        closing(
            new ScriptedServer((command, reply) -> {
              if (command.getFirst().equals("DBSIZE")) {
                throw new IOException("as a proxy does for a command that it lacks");
              }
              reply.accept(":1");
            }));
    var connection = shared(picky.url());
    var redis = connection.async();
    connection.setAutoFlushCommands(false);

    var first = redis.dbsize();
    var read = redis.exists("key");
    connection.flushCommands();
    assertThat(failureOf(first)).hasMessageContaining("closes the connection");
    assertThat(read.get(20, SECONDS)).isOne();

    var ahead = redis.incr("key");
    var second = redis.dbsize();
    var behind = redis.incr("key");
    connection.flushCommands();
    assertThat(failureOf(second)).isInstanceOf(OutcomeUnknownException.class);
    assertThat(ahead.get(20, SECONDS)).isOne();
    assertThat(behind.get(20, SECONDS)).isOne();
  }

  @ParameterizedTest
  @CsvSource({"1, -config", "2, +config"})
  void chanceCutsDoNotMakeLargeReadsTakeARoundTripEach(int cuts, String permission) {
    server.command("SETRANGE", "large", "200000", "x");
    server.command("ACL", "SETUSER", "default", permission);
    var connection = shared(proxy.url() + "?timeout=10s");
    for (int i = 0; i < cuts; i++) {
      proxy.cutReplyAfter(0);
      connection.sync().exists("large");
    }
    connection.sync().get("large");
    proxy.delay(Duration.ofMillis(200));

    var reads = Stream.generate(() -> connection.async().get("large")).limit(100).toList();

    assertThat(reads).allSatisfy(read -> assertThat(read.get().length()).isEqualTo(200_001));
  }

  @Test
  void largeRepliesUnderAnOutputLimitCostWritersOneCutAtMost() throws Exception {
    server.command("CONFIG", "SET", "client-output-buffer-limit", "normal 8mb 0 0");
    server.command("SETRANGE", "large", "2000000", "x");
    var redis = shared(server.url()).sync();
    AtomicBoolean done = new AtomicBoolean();
    AtomicInteger failedWrites = new AtomicInteger();
    var writers =
        Threads.PLATFORM.submit(() -> {
          Threads.VIRTUAL.run(
              8,
              _ -> {
                while (!done.get()) {
                  try {
                    redis.incr("counter");
                  } catch (RedisException _) {
                    failedWrites.incrementAndGet();
                  }
                }
              });
          return "done";
        });

    try {
      Threads.VIRTUAL.run(
          16,
          _ -> {
            for (int i = 0; i < 10; i++) {
              assertThat(redis.get("large").length()).isEqualTo(2_000_001);
            }
          });
    } finally {
      done.set(true);
    }

    writers.get();
    assertThat(failedWrites).hasValueLessThanOrEqualTo(8);
  }
}
