package dev.carpool.lettuce;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Threads;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.CommandOutput;
import io.lettuce.core.output.IntegerOutput;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

@SuppressWarnings("FutureReturnValueIgnored") // Some commands are only there to be in the way.
class AtMostOnceTest extends Fixture {
  private final RedisServer server = closing(RedisServer.start());
  private final FaultProxy proxy = closing(FaultProxy.start(server));

  @Test
  void aWriteWhoseReplyIsLostRunsOnce() {
    var redis = shared(proxy.url()).sync();
    proxy.cutReplyAfter(0);

    assertThatThrownBy(() -> redis.incr("counter"))
        .isInstanceOf(OutcomeUnknownException.class)
        .hasMessageContaining("INCR");

    assertThat(redis.get("counter")).isEqualTo("1");
  }

  @Test
  void aReadIsNotRetriedAheadOfAWriteThatFollowedIt() {
    var connection = shared(proxy.url());
    connection.setAutoFlushCommands(false);
    var read = connection.async().get("key");
    var write = connection.async().set("key", "later");
    proxy.cutReplyAfter(0);
    connection.flushCommands();

    assertThat(failureOf(read)).isInstanceOf(OutcomeUnknownException.class);
    assertThat(failureOf(write)).isInstanceOf(OutcomeUnknownException.class);
  }

  @Test
  void aCommandWhoseCallerGaveUpIsNeverSent() {
    var connection = shared(proxy.url());
    disconnect(connection);
    connection.setTimeout(Duration.ofMillis(100));

    assertThatThrownBy(() -> connection.sync().incr("timed out"))
        .isInstanceOf(RedisCommandTimeoutException.class)
        .hasCauseInstanceOf(CommandNotSentException.class);
    connection.setTimeout(Duration.ofMinutes(1));
    connection.async().incr("cancelled").cancel(true);

    proxy.heal();
    assertThat(connection.sync().dbsize()).isZero();
  }

  @Test
  void aTransactionThatLosesItsSocketRunsNoPartOfItself() {
    var connection = shared(proxy.url());
    var redis = connection.sync();
    redis.multi();
    redis.incr("first");
    disconnect(connection);
    proxy.heal();
    redis.incr("second");

    assertThatThrownBy(redis::exec).isInstanceOf(CommandNotSentException.class);

    assertThat(redis.dbsize()).isZero();
    redis.multi();
    redis.incr("next");
    assertThat(redis.exec()).containsExactly(1L);
  }

  @Test
  void aWatchThatWentWithItsSocketLetsNothingCommit() {
    var connection = shared(proxy.url());
    var redis = connection.sync();
    redis.watch("key");
    disconnect(connection);
    proxy.heal();

    assertThatThrownBy(redis::multi).isInstanceOf(CommandNotSentException.class);
    assertThat(redis.get("key")).isNull();

    redis.watch("key");
    redis.multi();
    redis.incr("key");
    assertThat(redis.exec()).containsExactly(1L);
  }

  @Test
  void aCommandCancelledInsideMultiLetsNothingCommit() {
    var connection = shared(proxy.url());
    connection.setAutoFlushCommands(false);
    var redis = connection.async();
    redis.multi();
    redis.incr("debit");
    redis.incr("credit").cancel(true);
    var exec = redis.exec();
    connection.flushCommands();
    connection.setAutoFlushCommands(true);

    assertThat(failureOf(exec)).isInstanceOf(CommandNotSentException.class);
    assertThat(connection.sync().dbsize()).isZero();
  }

  @Test
  void queuedCommandsOutliveTheTimeoutUntilExec() throws Exception {
    var redis = shared(server.url() + "?timeout=2s").async();
    redis.multi();
    var queued = redis.incr("key");
    Thread.sleep(2600);

    assertThat(redis.exec().get()).containsExactly(1L);
    assertThat(queued.get()).isEqualTo(1);
    assertThat(server.calls("ping")).as("no PING of the watchdog's joined in").isLessThan(2);
  }

  @Test
  void aReadWhoseSocketIsResetIsRetried() {
    var redis = shared(proxy.url()).sync();
    redis.set("key", "value");
    proxy.cutReplyAfter(0);

    assertThat(redis.get("key")).isEqualTo("value");
    assertThat(server.calls("get")).isEqualTo(2);
  }

  @Test
  void aReadWhoseReplyHasBegunIsNotRetriedIntoTheSameOutput() {
    var redis = shared(proxy.url()).sync();
    redis.rpush("list", "a", "b", "c");
    proxy.cutReplyAfter("*3\r\n$1\r\na\r\n".length());

    assertThatThrownBy(() -> redis.lrange("list", 0, -1))
        .isInstanceOf(OutcomeUnknownException.class);
    assertThat(redis.lrange("list", 0, -1)).containsExactly("a", "b", "c");
  }

  @Test
  void commandsAfterAMultiThatFailedUnseenAreNotSent() {
    var connection = shared(proxy.url());
    var redis = connection.async();
    connection.sync().watch("key");
    disconnect(connection);
    proxy.heal();
    var multi = redis.multi();
    eventually("refused", () -> assertThat(multi.isDone() && !connection.isMulti()).isTrue());

    assertThat(failureOf(redis.incr("key"))).isInstanceOf(CommandNotSentException.class);
    assertThat(failureOf(redis.exec())).isInstanceOf(CommandNotSentException.class);
    assertThat(connection.sync().dbsize()).isZero();
  }

  @Test
  void anOutputIsReadOnce() throws Exception {
    var connection = shared(server.url());
    var counting =
        new CommandOutput<String, String, Integer>(StringCodec.UTF8, 0) {
          @Override
          public void set(ByteBuffer pong) {}

          @Override
          public Integer get() {
            return ++output;
          }
        };

    var ping = new AsyncCommand<>(new Command<>(CommandType.PING, counting));
    connection.dispatch(ping);

    assertThat(ping.get()).isOne();
    assertThat(connection.sync().ping()).isEqualTo("PONG");
    assertThat(counting.get()).isEqualTo(2);
  }

  @Test
  void aClosedConnectionRefusesCommands() {
    var connection = shared(server.url());
    connection.close();

    assertThatThrownBy(() -> connection.sync().incr("key"))
        .isInstanceOf(CommandNotSentException.class)
        .hasMessageContaining("closed");
  }

  @Test
  void theUsersQueueSizeIsTheLimit() throws Exception {
    ClientOptions small = ClientOptions.builder().requestQueueSize(10).build();
    var redis = closing(LettuceCarpool.of(server.url()).options(small).shared()).async();

    var replies = Stream.generate(() -> redis.incr("counter")).limit(1000).toList();

    for (int i = 0; i < replies.size(); i++) {
      assertThat(replies.get(i).get()).isEqualTo(i + 1);
    }
  }

  @Test
  void anUnsentCallThatItsUserCompletesGivesUpItsRoom() {
    ClientOptions one = ClientOptions.builder().requestQueueSize(1).build();
    var connection = closing(LettuceCarpool.of(proxy.url() + "?timeout=60s").options(one).shared());
    disconnect(connection);
    connection.async().incr("dropped").toCompletableFuture().complete(-1L);
    proxy.heal();
    connection.setTimeout(RECOVERY);

    assertThat(connection.sync().get("dropped")).isNull();
  }

  @Test
  void aSentCallThatItsUserCompletesGivesUpItsRoom() {
    ClientOptions one = ClientOptions.builder().requestQueueSize(1).build();
    var connection = closing(LettuceCarpool.of(proxy.url() + "?timeout=60s").options(one).shared());
    proxy.dropReplies();
    var read = connection.async().get("key");
    eventually("sent", () -> assertThat(server.calls("get")).isEqualTo(1));
    read.toCompletableFuture().complete("fallback");
    disconnect(connection);
    proxy.heal();
    connection.setTimeout(RECOVERY);

    assertThat(connection.sync().get("key")).isNull();
  }

  @Test
  void aMultiThatItsUserCompletesLendsNoRepliesToTheNext() throws Exception {
    var connection = shared(server.url() + "?timeout=60s");
    var redis = connection.async();
    server.freeze();
    redis.multi().toCompletableFuture().complete("fallback");
    var refused = redis.incr("first");
    server.thaw();
    assertThat(failureOf(refused)).isInstanceOf(CommandNotSentException.class);

    redis.multi();
    var second = redis.incrby("second", 7);

    assertThat(redis.exec().get()).containsExactly(7L);
    assertThat(second.get()).isEqualTo(7);
    assertThat(connection.sync().exists("first")).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"as the MULTI fails", "as its queue fails", "before it fails"})
  void aMultiThatFailsLeavesTheNextTransactionAlone(String nextBegins) throws Exception {
    var connection = shared(server.url() + "?timeout=60s");
    var redis = connection.async();
    connection.setAutoFlushCommands(false);
    var multi = redis.multi();
    var queued = redis.incr("first");
    Runnable beginAgain =
        () -> {
          redis.discard();
          redis.multi();
        };
    switch (nextBegins) {
      case "as the MULTI fails" -> multi.whenComplete((none, failure) -> beginAgain.run());
      case "as its queue fails" -> queued.whenComplete((none, failure) -> beginAgain.run());
      default -> beginAgain.run();
    }

    multi.cancel(true);
    var second = redis.incrby("second", 7);
    var exec = redis.exec();
    connection.flushCommands();

    assertThat(exec.get()).containsExactly(7L);
    assertThat(second.get()).isEqualTo(7);
    assertThat(server.reply("GET", "first")).isNull();
  }

  @Test
  void aCallThatIsDispatchedAgainRunsOnce() {
    var connection = shared(server.url());
    var arguments = new CommandArgs<>(StringCodec.UTF8).addKey("visits");
    connection.setAutoFlushCommands(false);

    connection.dispatch(
        connection.dispatch(
            new Command<>(CommandType.INCR, new IntegerOutput<>(StringCodec.UTF8), arguments)));
    connection.flushCommands();
    connection.setAutoFlushCommands(true);

    assertThat(connection.sync().get("visits")).isEqualTo("1");
  }

  @Test
  void aMultiThatFailsEndsTheCommandsSentBehindIt() {
    var connection = shared(server.url() + "?timeout=60s");
    connection.setAutoFlushCommands(false);
    connection.async().blpop(0, "gate");
    var multi = connection.async().multi();
    var queued = connection.async().incr("visits");
    connection.flushCommands();
    eventually("sent", () -> assertThat(server.info("blocked_clients")).isEqualTo("1"));

    multi.cancel(true);
    server.command("RPUSH", "gate", "open");

    assertThat(failureOf(queued)).isInstanceOf(OutcomeUnknownException.class);
  }

  @Test
  void withoutReconnectsWhatWaitsForASocketFailsWithIt() throws Exception {
    ClientOptions once = ClientOptions.builder().autoReconnect(false).build();
    var connection =
        closing(LettuceCarpool.of(proxy.url() + "?timeout=60s").options(once).shared());
    proxy.blackHole();
    var awaited = connection.async().blpop(30, "empty");
    // After a second of silence, new commands wait unsent.
    Thread.sleep(3000);
    var waiting = connection.async().incr("visits");

    proxy.cutAll();

    assertThat(failureOf(waiting)).isInstanceOf(CommandNotSentException.class);
    assertThat(failureOf(awaited)).isInstanceOf(OutcomeUnknownException.class);
  }

  @Test
  void aBadArgumentFailsItsCallerAlone() {
    RedisCodec<String, String> picky =
        RedisCodec.of(
            StringCodec.UTF8,
            new StringCodec() {
              @Override
              public ByteBuffer encodeValue(String value) {
                throw new IllegalArgumentException("unfit");
              }
            });
    var redis = closing(LettuceCarpool.of(proxy.url(), picky).shared()).sync();

    assertThatThrownBy(() -> redis.set("key", "value")).hasRootCauseMessage("unfit");

    assertThat(redis.incr("key")).isEqualTo(1);
    assertThat(proxy.acceptedConnections()).isEqualTo(1);
  }

  @Test
  void aFullQueueRefusesAnEventLoopAtOnceAndOthersOnceTheServerIsSilent() {
    ClientOptions small = ClientOptions.builder().requestQueueSize(3).build();
    var connection = closing(LettuceCarpool.of(server.url()).options(small).shared());
    server.freeze();
    for (int i = 0; i < 3; i++) {
      connection.async().incr("early");
    }

    var fromEventLoop =
        Mono.fromCallable(() -> connection.async().incr("late"))
            .subscribeOn(Schedulers.parallel())
            .block();
    var fromThread = Threads.PLATFORM.submit(() -> connection.sync().incr("late"));

    assertThat(fromEventLoop.isDone()).isTrue();
    assertThat(failureOf(fromEventLoop)).hasMessageContaining("3 commands (requestQueueSize)");
    assertThat(failureOf(fromThread))
        .isInstanceOf(CommandNotSentException.class)
        .hasMessageContaining("3 commands (requestQueueSize)");
  }

  @Test
  void aBatchLargerThanTheQueueGoesThroughInOrder() throws Exception {
    ClientOptions small = ClientOptions.builder().requestQueueSize(1000).build();
    var connection = closing(LettuceCarpool.of(server.url()).options(small).shared());
    connection.setAutoFlushCommands(false);
    List<RedisFuture<Long>> replies = new ArrayList<>();
    for (int i = 0; i < 5000; i++) {
      replies.add(connection.async().incr("counter"));
    }
    connection.flushCommands();

    for (int i = 0; i < replies.size(); i++) {
      assertThat(replies.get(i).get()).isEqualTo(i + 1);
    }
  }

  @Test
  void underRandomCutsEveryReplyIsTheCallersOwnAndEveryVerdictIsTrue() throws Exception {
    var redis = shared(proxy.url()).sync();
    AtomicBoolean done = new AtomicBoolean();
    CompletableFuture<Void> cutter =
        CompletableFuture.runAsync(
            () -> {
              Random random = new Random(5);
              for (int i = 0; i < 12; i++) {
                int accepted = proxy.acceptedConnections();
                proxy.cutReplyAfter(random.nextInt(20_000));
                eventually(
                    "cut", () -> assertThat(proxy.acceptedConnections()).isGreaterThan(accepted));
              }
            },
            task -> new Thread(task).start());
    var _ = cutter.whenComplete((ok, failure) -> done.set(true));
    List<String> acknowledged = Collections.synchronizedList(new ArrayList<>());
    List<String> notSent = Collections.synchronizedList(new ArrayList<>());

    Threads.PLATFORM.run(
        16,
        caller -> {
          for (int i = 0; !done.get(); i++) {
            String token = caller + ":" + i;
            try {
              assertThat(redis.hincrby("runs", token, 1)).isEqualTo(1);
              acknowledged.add(token);
              assertThat(redis.echo(token)).isEqualTo(token);
            } catch (RedisException e) {
              Throwable verdict = e instanceof RedisCommandTimeoutException ? e.getCause() : e;
              assertThat(verdict)
                  .isInstanceOfAny(CommandNotSentException.class, OutcomeUnknownException.class);
              if (verdict instanceof CommandNotSentException
                  && verdict.getMessage().startsWith("HINCRBY")) {
                notSent.add(token);
              }
            }
          }
        });
    cutter.get();

    var runs = redis.hgetall("runs");
    assertThat(runs.values()).containsOnly("1");
    assertThat(acknowledged).hasSizeGreaterThan(1000).allMatch(runs::containsKey);
    assertThat(notSent).noneMatch(runs::containsKey);
  }

  private void disconnect(StatefulRedisConnection<?, ?> connection) {
    proxy.refuseNew(true);
    proxy.cutAll();
    eventually("disconnect", () -> assertThat(connection.isOpen()).isFalse());
  }
}
