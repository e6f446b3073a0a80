package dev.carpool.jedis.faults;

import static dev.carpool.jedis.faults.Mode.patient;
import static dev.carpool.jedis.faults.Waiting.DEADLINE;
import static dev.carpool.jedis.faults.Waiting.SLACK;
import static dev.carpool.jedis.faults.Waiting.eventually;
import static dev.carpool.jedis.faults.Waiting.pause;
import static dev.carpool.jedis.faults.Waiting.resultOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.carpool.jedis.CommandNotSentException;
import dev.carpool.jedis.OutcomeUnknownException;
import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisServer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.args.Rawable;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.exceptions.JedisException;

/** Guarantee 6: what one caller does or suffers fails no other. */
class SharedFateTest {
  @InEveryMode
  void interruptsFailNobodyElseAndTheFlagIsKept(Mode mode) {
    amongBystanders(
        mode,
        subject -> {
          for (int i = 0; i < 30; i++) {
            interruptACaller(subject, "victim" + i, i % 8);
          }
        });
  }

  private static void interruptACaller(Subject subject, String key, int afterMillis) {
    var caller = new CompletableFuture<Thread>();
    // The caller ends only by seeing its flag, so a flag that is lost shows as a hang.
    Future<Throwable> calls =
        subject.startFailing(() -> {
          caller.complete(Thread.currentThread());
          for (long n = 1; !Thread.currentThread().isInterrupted(); n++) {
            try {
              assertThat(subject.incr(key)).isEqualTo(n);
            } catch (CommandNotSentException | OutcomeUnknownException failure) {
              assertThat(Thread.currentThread().isInterrupted()).as(failure.toString()).isTrue();
            }
          }
        });
    Thread thread = resultOf(caller);
    pause(afterMillis);
    thread.interrupt();
    assertThat(resultOf(calls, DEADLINE.plus(SLACK))).isNull();
  }

  @InEveryMode
  void aThreadThatWasInterruptedEarlierKeepsItsFlagAndCanStillShare(Mode mode) {
    try (RedisServer server = RedisServer.start();
        Subject subject = mode.openPatient(server.url())) {
      subject.engine().clear();
      mode.threads()
          .run(
              1,
              caller -> {
                Thread.currentThread().interrupt();
                Throwable failure = catchThrowable(() -> subject.incr("n"));
                assertThat(Thread.interrupted()).isTrue();
                assertThat(failure == null || !mode.batching()).as("threw " + failure).isTrue();
              });
    }
  }

  @InEveryMode
  void errorRepliesAndBadArgumentsFailOnlyTheirCaller(Mode mode) {
    amongBystanders(
        mode,
        subject -> {
          subject.set("text", "not a number");
          for (int i = 0; i < 20; i++) {
            assertThatThrownBy(() -> subject.incr("text")).isInstanceOf(JedisDataException.class);
            assertThatThrownBy(() -> subject.execute(echo(() -> null)))
                .isInstanceOf(NullPointerException.class);
            assertThatThrownBy(() -> subject.execute(new CommandArguments(Protocol.Command.GET)))
                .hasMessageContaining("wrong number of arguments");
          }
        });
  }

  @InEveryMode
  void anArgumentThatMakesTheServerHangUpFailsOnlyItsCaller(Mode mode) {
    String tooLarge = "x".repeat((1 << 20) + 1);
    amongBystanders(
        mode,
        subject -> {
          for (int i = 0; i < 10; i++) {
            assertThatThrownBy(() -> subject.set("k", tooLarge)).isInstanceOf(JedisException.class);
          }
        });
  }

  @InEveryMode
  void abandonedCallsFailNobodyElse(Mode mode) {
    amongBystanders(
        mode,
        subject -> {
          for (int i = 0; i < 10; i++) {
            assertThatThrownBy(() ->
                    subject.transaction(transaction -> {
                      transaction.incr("never");
                      throw new IllegalStateException("changed my mind");
                    }))
                .hasMessage("changed my mind");
          }
          assertThat(subject.get("never")).isNull();
        });
  }

  @InEveryMode
  void aThreadLeftReadingFromAClosedHandleTakesNobodysReply(Mode mode) {
    try (RedisServer server = RedisServer.start();
        Subject subject =
            mode.open(server.url(), patient().maxTotal(1), Mode.socketTimeout(30_000))) {
      var reader = new AtomicReference<Future<Throwable>>();
      subject.onConnection(connection -> {
        connection.executeCommand(new CommandArguments(Protocol.Command.CLIENT).add("ID"));
        reader.set(subject.startFailing(connection::getOne));
        pause(300);
      });
      Future<Long> next = subject.start(() -> subject.incr("n"));
      assertThat(resultOf(reader.get())).isInstanceOf(JedisConnectionException.class);
      assertThat(resultOf(next)).isOne();
    }
  }

  @InEveryMode
  void whatAnUnknownCommandDidToItsSocketReachesNobody(Mode mode) {
    try (RedisServer server = RedisServer.startWithConfig("rename-command SELECT PICK");
        Subject subject = mode.open(server.url(), patient().maxTotal(1))) {
      subject.execute(new CommandArguments(() -> "PICK".getBytes(UTF_8)).add(1));
      subject.set("k", "v");
      assertThat(server.command("GET", "k")).isEqualTo("v");
    }
  }

  @InEveryMode
  void anErrorHalfWayThroughACommandGivesNobodyAWrongReply(Mode mode) {
    try (RedisServer server = RedisServer.start();
        Subject subject = mode.open(server.url(), patient().maxTotal(1)).warm(1);
        Bystanders callers = new Bystanders(subject, 8)) {
      for (int i = 0; i < 10; i++) {
        // An argument is read once to measure it, and again when its command is written.
        var reads = new AtomicInteger();
        Rawable argument =
            () -> {
              if (reads.incrementAndGet() > 1) {
                throw new OutOfMemoryError("made by the test");
              }
              return new byte[1];
            };
        assertThatThrownBy(() -> subject.execute(echo(argument)))
            .hasStackTraceContaining("made by the test");
        eventually(() -> assertThat(subject.execute(echo(() -> new byte[] {'a'}))).isEqualTo("a"));
      }
      callers.awaitProgress();
      assertThat(callers.failures()).allMatch(OutcomeUnknownException.class::isInstance);
    }
  }

  @InEveryMode
  void smallCommandsPassAHugeValueInEitherDirection(Mode mode) {
    try (RedisServer server = RedisServer.start();
        FaultProxy proxy = FaultProxy.start(server);
        Subject subject = mode.open(proxy.url(), patient(), Mode.socketTimeout(60_000)).warm(8)) {
      server.command("SETRANGE", "huge", "1999999", "x");
      proxy.throttle(20_000);
      Future<String> upload = subject.start(() -> subject.set("other", "x".repeat(2_000_000)));
      // In a crowd the read goes in a batch, and holds up those who are on board behind it.
      try (Bystanders crowd = new Bystanders(subject, 24)) {
        crowd.awaitProgress();
        Future<String> download =
            subject.start(() -> subject.call(redis -> redis.getrange("huge", 0, -1)));
        eventually(() -> assertThat(server.calls("getrange")).isOne());
        mode.threads()
            .run(24, ofSeconds(20), caller -> assertThat(subject.incr("n" + caller)).isOne());
        assertThat(download).isNotDone();
        assertThat(upload).isNotDone();
        proxy.heal();
        assertThat(resultOf(download)).hasSize(2_000_000);
        assertThat(resultOf(upload)).isEqualTo("OK");
        assertThat(crowd.failures()).isEmpty();
      }
    }
  }

  @InEveryMode
  void aSlowScriptDelaysOthersButFailsNone(Mode mode) {
    try (RedisServer server = RedisServer.start();
        Subject subject = mode.openPatient(server.url()).warm(4);
        Bystanders callers = new Bystanders(subject, 12)) {
      // To its clients a sleeping server is one that runs a script, and it burns no CPU.
      server.command("DEBUG", "SLEEP", "1.5");
      callers.awaitProgress();
      assertThat(callers.failures()).isEmpty();
    }
  }

  private static CommandArguments echo(Rawable argument) {
    return new CommandArguments(Protocol.Command.ECHO).add(argument);
  }

  /** With two sockets and a delay, nearly every command shares its round trip. */
  private static void amongBystanders(Mode mode, Consumer<Subject> mischief) {
    try (RedisServer server = RedisServer.start("--proto-max-bulk-len", "1mb");
        FaultProxy proxy = FaultProxy.start(server);
        Subject subject =
            mode.open(proxy.url(), patient().maxTotal(2), Mode.socketTimeout(30_000))) {
      proxy.delay(ofMillis(3));
      Bystanders callers = new Bystanders(subject, 12);
      try (callers) {
        callers.awaitProgress();
        mode.threads().run(1, caller -> mischief.accept(subject));
      }
      assertThat(callers.failures()).isEmpty();
      subject.assertAtRest();
    }
  }
}
