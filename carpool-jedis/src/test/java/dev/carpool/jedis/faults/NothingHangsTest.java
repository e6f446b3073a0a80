package dev.carpool.jedis.faults;

import static dev.carpool.jedis.faults.Mode.trusting;
import static dev.carpool.jedis.faults.Waiting.DEADLINE;
import static dev.carpool.jedis.faults.Waiting.SLACK;
import static dev.carpool.jedis.faults.Waiting.eventually;
import static dev.carpool.jedis.faults.Waiting.pause;
import static dev.carpool.jedis.faults.Waiting.resultOf;
import static dev.carpool.jedis.faults.Waiting.within;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.carpool.PoolConfig;
import dev.carpool.jedis.CommandNotSentException;
import dev.carpool.jedis.OutcomeUnknownException;
import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Threads;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisConnectionException;

/** Guarantee 3: a call to a silent server ends, whatever it is doing. */
class NothingHangsTest {
  @InEveryMode
  void everyCallToAFrozenServerEndsAndTheThawBringsServiceBack(Mode mode) {
    try (RedisServer server = RedisServer.start();
        Subject subject = mode.open(server.url(), trusting()).warm(2)) {
      server.freeze();
      List<Future<Throwable>> calls =
          IntStream.range(0, 40)
              .mapToObj(i -> subject.startFailing(() -> subject.incr("n" + i)))
              .toList();
      List<Throwable> failures =
          calls.stream().map(call -> resultOf(call, DEADLINE.plus(SLACK))).toList();
      assertThat(failures)
          .hasOnlyElementsOfTypes(CommandNotSentException.class, OutcomeUnknownException.class)
          .hasAtLeastOneElementOfType(OutcomeUnknownException.class);

      server.thaw();
      within(ofSeconds(1), () -> assertThat(subject.set("k", "v")).isEqualTo("OK"));
      subject.assertAtRest();
      for (int i = 0; i < failures.size(); i++) {
        boolean sent = failures.get(i) instanceof OutcomeUnknownException;
        assertThat(subject.get("n" + i)).isIn(null, sent ? "1" : null);
      }
    }
  }

  @InEveryMode
  void aWriteThatFillsTheSocketEnds(Mode mode) {
    try (RedisServer server = RedisServer.start();
        Subject subject = mode.open(server.url(), trusting()).warm(1)) {
      var set = new CommandArguments(Protocol.Command.SET).add("k").add(new byte[16 << 20]);
      server.freeze();
      subject
          .assertFails(() -> subject.execute(set))
          .isInstanceOf(OutcomeUnknownException.class)
          .hasMessageContaining("Write timed out");
    }
  }

  @InEveryMode
  void pipelinesTransactionsAndTimedWaitsEnd(Mode mode) {
    try (RedisServer server = RedisServer.start();
        Subject subject = mode.open(server.url(), trusting()).warm(4)) {
      server.freeze();
      var waitForReplicas = new CommandArguments(Protocol.Command.WAIT).addObjects(1, 500);
      var readSeries =
          new CommandArguments(() -> "TS.READ".getBytes(UTF_8))
              .addObjects("series", "-", "BLOCK", 500, 1)
              .blocking();
      Stream.<ThrowingCallable>of(
              () -> subject.pipeline(pipeline -> List.of(pipeline.get("a"), pipeline.get("b"))),
              () -> subject.transaction(transaction -> transaction.incr("n")),
              () -> subject.execute(waitForReplicas),
              () -> subject.execute(readSeries))
          .map(subject::startFailing)
          .toList()
          .forEach(call ->
              assertThat(resultOf(call, DEADLINE.plus(SLACK)))
                  .isInstanceOf(JedisConnectionException.class));
      subject.assertAtRest();
    }
  }

  @InEveryMode
  void aBlockingCommandAndASubscriberOutlastTheSocketTimeout(Mode mode) {
    PoolConfig.Builder config = trusting().maxWait(ofMillis(100));
    try (RedisServer server = RedisServer.start();
        Subject subject = mode.open(server.url(), config).warm(2)) {
      JedisPubSub listener = new JedisPubSub() {};
      Future<Throwable> subscriber = subject.startFailing(() -> subject.subscribe(listener, "c"));
      assertThat(resultOf(subject.start(() -> subject.blpop(3, "list")))).isNull();
      assertThat(subscriber).isNotDone();
      listener.unsubscribe();
      assertThat(resultOf(subscriber)).isNull();
    }
  }

  @InEveryMode
  void aConnectThatIsNeverAcceptedEnds(Mode mode) {
    try (RedisServer server = RedisServer.start("--tcp-backlog", "1");
        Subject subject = mode.open(server.url())) {
      subject.engine().clear();
      server.freeze();
      // The first connects fill the backlog, and the kernel ignores the others.
      mode.threads()
          .run(
              6,
              DEADLINE.plus(SLACK),
              i ->
                  assertThatThrownBy(() -> subject.transaction(multi -> multi.incr("n")))
                      .isInstanceOf(CommandNotSentException.class));
      eventually(() ->
          assertThat(catchThrowable(() -> subject.get("k")))
              .hasMessageContaining("Connect timed out"));
    }
  }

  @InEveryMode
  void aSlowLookUpOfTheAddressIsCoveredByMaxWait(Mode mode) {
    var answer = new CompletableFuture<HostAndPort>();
    var client = DefaultJedisClientConfig.builder().hostAndPortMapper(address -> answer.join());
    try (RedisServer server = RedisServer.start();
        Subject subject =
            mode.open(server.url(), PoolConfig.builder().maxWait(ofMillis(500)), client)) {
      try {
        subject.assertFails(() -> subject.get("k")).isInstanceOf(CommandNotSentException.class);
      } finally {
        answer.complete(new HostAndPort(server.host(), server.port()));
      }
      eventually(() -> assertThat(subject.set("k", "v")).isEqualTo("OK"));
    }
  }

  @InEveryMode
  void aBlackHoledHandshakeIsMadeAgainEvenWithoutASocketTimeout(Mode mode) {
    try (RedisServer server = RedisServer.start();
        FaultProxy proxy = FaultProxy.start(server);
        Subject subject = mode.open(proxy.url(), PoolConfig.builder(), Mode.socketTimeout(0))) {
      subject.engine().clear();
      int before = proxy.acceptedConnections();
      proxy.blackHoleNew(true);
      Future<Long> call = subject.start(() -> subject.incr("n"));
      eventually(() -> assertThat(proxy.acceptedConnections()).isGreaterThan(before));
      pause(100);
      proxy.blackHoleNew(false);
      assertThat(resultOf(call, ofSeconds(5).plus(SLACK))).isOne();
    }
  }

  @InEveryMode
  void callsOnABlackHoleEndOnEvidenceWhateverTheirTimeout(Mode mode) {
    try (RedisServer server = RedisServer.start();
        FaultProxy proxy = FaultProxy.start(server);
        Subject subject = mode.open(proxy.url(), trusting(), Mode.socketTimeout(0)).warm(3)) {
      Future<Throwable> blocked = subject.startFailing(() -> subject.blpop(0, "list"));
      eventually(() -> assertThat(server.info("blocked_clients")).isEqualTo("1"));
      pause(2500);
      proxy.blackHole();
      Future<Throwable> blockedLater = subject.startFailing(() -> subject.blpop(0, "list"));
      Future<Throwable> write = subject.startFailing(() -> subject.incr("n"));
      long end = System.nanoTime() + ofSeconds(5).plus(SLACK).toNanos();
      for (Future<Throwable> call : List.of(blocked, blockedLater, write)) {
        assertThat(resultOf(call, Duration.ofNanos(end - System.nanoTime())))
            .isInstanceOf(OutcomeUnknownException.class)
            .hasMessageContaining("a new connection works");
      }
      assertThat(subject.incr("n")).isOne();
    }
  }

  @InEveryMode
  void aWaitForAHeldSocketEndsOnlyOnceTheServerIsSilent(Mode mode) throws Exception {
    try (RedisServer server = RedisServer.start();
        Subject subject = mode.open(server.url(), trusting().maxTotal(1)).warm(1)) {
      AutoCloseable holder = subject.pin();
      Future<Throwable> waiter =
          subject.startFailing(() -> subject.transaction(multi -> multi.incr("n")));
      pause(4500);
      assertThat(waiter).isNotDone();
      server.freeze();
      assertThat(resultOf(waiter, DEADLINE.plus(SLACK)))
          .isInstanceOf(CommandNotSentException.class)
          .hasStackTraceContaining("silent");
      server.thaw();
      holder.close();
    }
  }

  @InEveryMode
  void idleSocketsOfAFrozenServerAreNotLentAndTheirCallersEnd(Mode mode) {
    try (RedisServer server = RedisServer.start();
        Subject subject = mode.open(server.url()).warm(8)) {
      pause(700);
      server.freeze();
      mode.threads()
          .run(
              20,
              DEADLINE.plus(SLACK),
              caller -> {
                pause(caller * 20L);
                assertThatThrownBy(() -> subject.incr("n"))
                    .isInstanceOf(CommandNotSentException.class);
              });
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void theKernelProbesAQuietSocketWithinSeconds() throws IOException {
    try (RedisServer server = RedisServer.start();
        Subject subject = new Mode(false, true, Threads.PLATFORM).open(server.url()).warm(1)) {
      List<String> sockets = new ArrayList<>(Files.readAllLines(Path.of("/proc/net/tcp")));
      if (Files.exists(Path.of("/proc/net/tcp6"))) {
        sockets.addAll(Files.readAllLines(Path.of("/proc/net/tcp6")));
      }
      // Established (01) to the server, with the keepalive timer (02) under 0x1000 hundredths.
      assertThat(sockets)
          .anyMatch(line -> line.matches(".*:%04X 01 \\S+ 02:00000.*".formatted(server.port())));
    }
  }

  @InEveryMode
  void cleaningASocketOnAFrozenServerEndsWithoutAnException(Mode mode) {
    try (RedisServer server = RedisServer.start();
        Subject subject = mode.openPatient(server.url())) {
      Future<Throwable> borrower =
          subject.startFailing(() ->
              subject.onConnection(connection -> {
                connection.select(1);
                server.freeze();
              }));
      assertThat(resultOf(borrower, DEADLINE.plus(SLACK))).isNull();
      subject.assertAtRest();
    }
  }

  @InEveryMode
  void closingAHandleWithStateOnAFrozenServerEnds(Mode mode) {
    try (RedisServer server = RedisServer.start();
        FaultProxy proxy = FaultProxy.start(server);
        Subject subject = mode.open(proxy.url(), trusting()).warm(1)) {
      AutoCloseable handle = subject.pin();
      int connections = proxy.acceptedConnections();
      server.freeze();
      Throwable failure = resultOf(subject.startFailing(handle::close), DEADLINE.plus(SLACK));
      // A client's transaction is closed by Jedis, with a command that fails like any other.
      assertThat(failure == null || mode.client()).as("threw " + failure).isTrue();
      assertThat(proxy.acceptedConnections()).isEqualTo(connections);
      subject.assertAtRest();
    }
  }

  @Test
  @SideBySide
  void aCallEndsThoughOnlyNewConnectionsAreSilent() {
    Mode mode = new Mode(false, true, Threads.PLATFORM);
    try (RedisServer own = RedisServer.start();
        FaultProxy link = FaultProxy.start(own);
        Subject subject = mode.open(link.url(), Mode.trusting(), Mode.socketTimeout(6000))) {
      // A long block keeps a control connection open, which is evidence against each handshake.
      var _ = subject.startFailing(() -> subject.blpop(0, "jobs"));
      eventually(() -> assertThat(link.acceptedConnections()).isEqualTo(2));
      pause(1000);
      link.blackHoleNew(true);
      assertThat(resultOf(subject.startFailing(() -> subject.incr("n")), ofSeconds(20)))
          .isInstanceOf(CommandNotSentException.class);
    }
  }
}
