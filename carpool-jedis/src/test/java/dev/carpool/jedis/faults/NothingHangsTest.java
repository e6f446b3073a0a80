package dev.carpool.jedis.faults;

import static dev.carpool.jedis.faults.Mode.trusting;
import static dev.carpool.jedis.faults.Waiting.DEADLINE;
import static dev.carpool.jedis.faults.Waiting.SLACK;
import static dev.carpool.jedis.faults.Waiting.eventually;
import static dev.carpool.jedis.faults.Waiting.pause;
import static dev.carpool.jedis.faults.Waiting.resultOf;
import static dev.carpool.jedis.faults.Waiting.within;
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
import java.net.SocketTimeoutException;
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
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.exceptions.JedisConnectionException;

/** Guarantee 3: a call ends within maxWait plus the socket timeout, whatever it is doing. */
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
      server.freeze();
      subject
          .assertFails(() -> subject.set("k", "x".repeat(16 << 20)))
          .isInstanceOf(OutcomeUnknownException.class)
          .hasMessageContaining("Write timed out");
    }
  }

  @InEveryMode
  void pipelinesTransactionsBlockingCommandsAndSubscribingEnd(Mode mode) {
    try (RedisServer server = RedisServer.start();
        Subject subject = mode.open(server.url(), trusting()).warm(4)) {
      server.freeze();
      Stream.<ThrowingCallable>of(
              () -> subject.pipeline(pipeline -> List.of(pipeline.get("a"), pipeline.get("b"))),
              () -> subject.transaction(transaction -> transaction.incr("n")),
              () -> subject.blpop(1, "list"),
              () -> subject.subscribe(new JedisPubSub() {}, "news"))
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
                  assertThatThrownBy(() -> subject.blpop(1, "list"))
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
  void aHandshakeEndsEvenWithoutASocketTimeout(Mode mode) {
    var client = Mode.socketTimeout(0).connectionTimeoutMillis(500);
    try (RedisServer server = RedisServer.start();
        FaultProxy proxy = FaultProxy.start(server)) {
      proxy.blackHoleNew(true);
      try (Subject subject = mode.open(proxy.url(), PoolConfig.builder(), client)) {
        subject.assertFails(() -> subject.get("k")).isInstanceOf(CommandNotSentException.class);
        eventually(() -> assertThat(proxy.acceptedConnections()).isPositive());
        within(ofSeconds(1), () -> assertThat(proxy.openConnections()).isZero());
      }
    }
  }

  @InEveryMode
  void aReplyThatTricklesInEnds(Mode mode) {
    PoolConfig.Builder config = trusting().maxWait(ofMillis(500));
    try (RedisServer server = RedisServer.start();
        FaultProxy proxy = FaultProxy.start(server);
        Subject subject = mode.open(proxy.url(), config).warm(1)) {
      server.command("SETRANGE", "large", "100000", "x");
      proxy.throttle(1000);
      subject
          .assertFails(() -> subject.get("large"))
          .isInstanceOf(OutcomeUnknownException.class)
          .hasCauseInstanceOf(SocketTimeoutException.class);
    }
  }

  @InEveryMode
  void theWaitForASocketCountsAgainstTheDeadlineOfTheCall(Mode mode) throws Exception {
    Duration maxWait = ofSeconds(6);
    PoolConfig.Builder config = trusting().maxTotal(1).maxWait(maxWait);
    try (RedisServer server = RedisServer.start();
        FaultProxy proxy = FaultProxy.start(server);
        Subject subject = mode.open(proxy.url(), config, Mode.socketTimeout(1000)).warm(1)) {
      server.command("SETRANGE", "large", "100000", "x");
      AutoCloseable holder = subject.pin();
      proxy.throttle(5000);
      Future<Throwable> call = subject.startFailing(() -> subject.get("large"));
      pause(maxWait.minusMillis(500).toMillis());
      holder.close();
      assertThat(resultOf(call, ofMillis(1500).plus(SLACK)))
          .isInstanceOf(JedisConnectionException.class);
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
}
