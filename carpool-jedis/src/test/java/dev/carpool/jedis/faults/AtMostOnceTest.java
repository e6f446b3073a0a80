package dev.carpool.jedis.faults;

import static dev.carpool.jedis.faults.Mode.patient;
import static dev.carpool.jedis.faults.Mode.trusting;
import static dev.carpool.jedis.faults.Waiting.SLACK;
import static dev.carpool.jedis.faults.Waiting.eventually;
import static dev.carpool.jedis.faults.Waiting.pause;
import static dev.carpool.jedis.faults.Waiting.resultOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.carpool.PoolConfig;
import dev.carpool.jedis.CommandNotSentException;
import dev.carpool.jedis.OutcomeUnknownException;
import dev.carpool.launcher.ReservedPort;
import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Threads;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import redis.clients.jedis.ClientSetInfoConfig;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisConnectionException;

/** Guarantee 5: no write is sent twice or late, and a failure says which case it is. */
class AtMostOnceTest {
  @InEveryMode
  void aWriteWhoseReplyIsLostRanOnce(Mode mode) {
    try (RedisServer server = RedisServer.start();
        FaultProxy proxy = FaultProxy.start(server);
        Subject subject = mode.open(proxy.url(), trusting())) {
      Map<String, ThrowingCallable> writes =
          Map.of(
              "plain",
              () -> subject.incr("plain"),
              "script",
              () ->
                  subject.call(
                      redis -> redis.eval("return redis.call('INCR', KEYS[1])", 1, "script")),
              "piped",
              () ->
                  subject.pipeline(pipeline -> List.of(pipeline.incr("piped"), pipeline.get("k"))));
      writes.forEach((key, write) -> {
        eventually(() -> subject.get("k"));
        proxy.cutReplyAfter(0);
        subject
            .assertFails(write)
            .isInstanceOf(OutcomeUnknownException.class)
            .hasMessageContaining("outcome unknown");
        assertThat(server.command("GET", key)).as(key).isEqualTo("1");
      });
      subject.assertAtRest();
    }
  }

  @InEveryMode
  void aTransactionWhoseReplyIsLostRanOnce(Mode mode) {
    try (RedisServer server = RedisServer.start();
        FaultProxy proxy = FaultProxy.start(server);
        Subject subject = mode.open(proxy.url(), trusting()).warm(1)) {
      proxy.cutReplyAfter("+OK\r\n+QUEUED\r\n*1".length());
      subject
          .assertFails(() -> subject.transaction(transaction -> transaction.incr("n")))
          .isInstanceOf(OutcomeUnknownException.class);
      eventually(() -> assertThat(subject.get("n")).isEqualTo("1"));
    }
  }

  @InEveryMode
  void aReadThatIsCutMidReplyIsRepeatedOnceIfItWasShared(Mode mode) {
    try (RedisServer server = RedisServer.start();
        FaultProxy proxy = FaultProxy.start(server);
        Subject subject = mode.open(proxy.url(), trusting().maxWait(ofSeconds(30))).warm(1)) {
      subject.set("k", "a value of some length");
      proxy.cutReplyAfter(10);
      if (!mode.batching()) {
        subject.assertFails(() -> subject.get("k")).isInstanceOf(OutcomeUnknownException.class);
      }
      assertThat(resultOf(subject.start(() -> subject.get("k"))))
          .isEqualTo("a value of some length");
      assertThat(server.calls("get")).isEqualTo(2);
    }
  }

  @InEveryMode
  void aReplyThatComesLateReachesNobody(Mode mode) {
    try (RedisServer server = RedisServer.start();
        Subject subject =
            mode.open(server.url(), trusting().maxTotal(1).maxWait(ofSeconds(30))).warm(1)) {
      server.command("MSET", "first", "1", "second", "2");
      server.freeze();
      subject.assertFails(() -> subject.get("first")).isInstanceOf(OutcomeUnknownException.class);
      server.thaw();
      assertThat(subject.get("second")).isEqualTo("2");
    }
  }

  @InEveryMode
  void aCommandWhoseCallerGaveUpIsNeverSent(Mode mode) {
    PoolConfig.Builder config = trusting().maxTotal(1).maxWait(ofSeconds(1));
    try (RedisServer server = RedisServer.start();
        Subject subject = mode.open(server.url(), config, Mode.socketTimeout(30_000)).warm(1)) {
      server.freeze();
      Future<Long> aboard = subject.start(() -> subject.incr("aboard"));
      eventually(() -> assertThat(subject.stats().active()).isOne());
      subject
          .assertFails(() -> subject.incr("expired"))
          .isInstanceOf(CommandNotSentException.class)
          .hasMessageContaining("not sent");

      subject
          .engine()
          .reconfigure(subject.engine().config().toBuilder().maxWait(ofMinutes(1)).build());
      var caller = new CompletableFuture<Thread>();
      Future<Boolean> flagKept =
          subject.start(() -> {
            caller.complete(Thread.currentThread());
            assertThatThrownBy(() -> subject.incr("interrupted"))
                .isInstanceOf(CommandNotSentException.class);
            return Thread.currentThread().isInterrupted();
          });
      eventually(() -> assertThat(caller.get().getState()).isNotEqualTo(Thread.State.RUNNABLE));
      resultOf(caller).interrupt();
      assertThat(resultOf(flagKept, SLACK)).isTrue();

      server.thaw();
      assertThat(resultOf(aboard)).isOne();
      assertThat(subject.incr("later")).isOne();
      assertThat(server.command("EXISTS", "expired", "interrupted")).isEqualTo("0");
    }
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void theKernelDoesNotDeliverTheRestOfACommandThatTimedOut() throws IOException {
    String value = "x".repeat(32_000);
    var client = Mode.socketTimeout(2000).clientSetInfoConfig(ClientSetInfoConfig.DISABLED);
    try (ServerSocket listener = new ServerSocket()) {
      listener.setReceiveBufferSize(1024);
      listener.bind(ReservedPort.loopback(0));
      String url = "redis://" + ReservedPort.HOST + ":" + listener.getLocalPort();
      try (Subject subject = new Mode(false, true, Threads.PLATFORM).open(url, patient(), client)) {
        Future<Throwable> write = subject.startFailing(() -> subject.set("k", value));
        try (Socket peer = listener.accept()) {
          peer.getOutputStream().write("+PONG\r\n".getBytes(UTF_8));
          assertThat(resultOf(write)).isInstanceOf(OutcomeUnknownException.class);
          // A process that another test is starting holds a copy of the socket for a moment.
          pause(1500);
          var received = new ByteArrayOutputStream();
          assertThatThrownBy(() -> peer.getInputStream().transferTo(received))
              .isInstanceOf(SocketException.class);
          assertThat(received.size()).isLessThan(value.length());
        }
      }
    }
  }

  @InEveryMode
  void aHandleThatLostItsStateDoesNotGoOnWithoutIt(Mode mode) {
    try (RedisServer server = RedisServer.start();
        Subject subject = mode.openPatient(server.url())) {
      subject.onConnection(connection -> {
        connection.select(1);
        server.command("CLIENT", "KILL", "TYPE", "normal");
        CommandArguments write = new CommandArguments(Protocol.Command.INCR).add("n");
        for (int i = 0; i < 2; i++) {
          assertThatThrownBy(() -> connection.executeCommand(write))
              .isInstanceOf(JedisConnectionException.class);
        }
      });
      assertThat(server.calls("incr")).isZero();
    }
  }

  @InEveryMode
  void whenBatchesAreCutEveryCallersAccountIsTrue(Mode mode) {
    try (RedisServer server = RedisServer.start();
        FaultProxy proxy = FaultProxy.start(server);
        Subject subject = mode.open(proxy.url(), patient().maxTotal(2)).warm(2)) {
      proxy.delay(ofMillis(2));
      var unknown = new AtomicInteger();
      mode.threads()
          .run(
              24,
              caller -> {
                for (int i = 0; i < 10; i++) {
                  String key = caller + ":" + i;
                  if (caller < 2) {
                    proxy.cutReplyAfter(2 * i);
                  }
                  Throwable failure = catchThrowable(() -> assertThat(subject.incr(key)).isOne());
                  String runs = server.command("GET", key);
                  if (failure instanceof OutcomeUnknownException) {
                    unknown.incrementAndGet();
                    assertThat(runs).isIn("", "1");
                  } else if (failure instanceof CommandNotSentException) {
                    assertThat(runs).isEmpty();
                  } else {
                    assertThat(failure).isNull();
                    assertThat(runs).isEqualTo("1");
                  }
                }
              });
      assertThat(unknown).hasPositiveValue();
      subject.assertAtRest();
    }
  }
}
