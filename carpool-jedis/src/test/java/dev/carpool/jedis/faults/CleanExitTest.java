package dev.carpool.jedis.faults;

import static dev.carpool.jedis.faults.Mode.patient;
import static dev.carpool.jedis.faults.Mode.trusting;
import static dev.carpool.jedis.faults.Waiting.DEADLINE;
import static dev.carpool.jedis.faults.Waiting.SLACK;
import static dev.carpool.jedis.faults.Waiting.eventually;
import static dev.carpool.jedis.faults.Waiting.pause;
import static dev.carpool.jedis.faults.Waiting.resultOf;
import static dev.carpool.jedis.faults.Waiting.within;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.carpool.Holder;
import dev.carpool.jedis.CommandNotSentException;
import dev.carpool.jedis.JedisCarpool;
import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisServer;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisException;

/** Guarantee 9: {@code close()} leaves nothing behind, whatever the pool was doing. */
class CleanExitTest {
  @InEveryMode
  void closingABusyPoolEndsEveryCallThreadSocketAndBean(Mode mode) {
    try (RedisServer server = RedisServer.start()) {
      Subject subject = mode.open(server.url(), patient().maxTotal(3), Mode.socketTimeout(30_000));
      List<Future<Throwable>> calls = new ArrayList<>();
      AutoCloseable leaked = null;
      try (subject) {
        leaked = subject.pin();
        calls.add(subject.startFailing(() -> subject.subscribe(new JedisPubSub() {}, "c")));
        calls.add(subject.startFailing(() -> subject.blpop(0, "list")));
        eventually(() -> assertThat(subject.stats().active()).isEqualTo(3));
        calls.add(subject.startFailing(() -> subject.blpop(0, "list")));
        for (int i = 0; i < 12; i++) {
          calls.add(subject.startFailing(() -> callUntilItFails(subject)));
        }
        // With batching, these callers are on the spare socket.
        eventually(
            () -> assertThat(subject.stats().sharing().spare()).isEqualTo(mode.batching() ? 1 : 0));
        // One more connection watches over the blocked one.
        eventually(() -> assertThat(server.clients()).isEqualTo(mode.batching() ? 5 : 4));
        assertThat(subject.threadNames()).isNotEmpty();
        assertThat(subject.beans()).isNotEmpty();
      } finally {
        Reference.reachabilityFence(leaked);
      }
      assertNothingIsLeft(subject);
      calls.forEach(call -> assertThat(resultOf(call, SLACK)).isInstanceOf(JedisException.class));
      eventually(() -> assertThat(server.clients()).isZero());
      assertThatThrownBy(() -> subject.get("k"))
          .isInstanceOf(CommandNotSentException.class)
          .hasMessageContaining("closed");
      subject.close();
    }
  }

  private static void callUntilItFails(Subject subject) {
    while (subject.incr("n") > 0) {
      pause(5);
    }
  }

  @InEveryMode
  void anInterruptedThreadClosesAPoolThatIsStuckOnASilentServer(Mode mode) {
    try (RedisServer server = RedisServer.start();
        FaultProxy proxy = FaultProxy.start(server);
        Subject subject =
            mode.open(proxy.url(), trusting().maxWait(ofMinutes(1)), Mode.socketTimeout(60_000))
                .warm(1)) {
      proxy.blackHoleNew(true);
      proxy.blackHole();
      List<Future<Throwable>> calls =
          IntStream.range(0, 20)
              .mapToObj(i -> subject.startFailing(() -> subject.incr("n")))
              .toList();
      eventually(() -> assertThat(proxy.openConnections()).isGreaterThan(1));

      Future<Boolean> flagKept =
          subject.start(() -> {
            Thread.currentThread().interrupt();
            subject.close();
            assertNothingIsLeft(subject);
            return Thread.interrupted();
          });
      assertThat(resultOf(flagKept, DEADLINE.plus(SLACK))).isTrue();
      calls.forEach(
          call -> assertThat(resultOf(call, SLACK)).isInstanceOf(JedisConnectionException.class));
      within(Duration.ZERO, () -> assertThat(proxy.openConnections()).isZero());
    }
  }

  @InEveryMode
  void aThreadThatUsedAClosedPoolKeepsNothingOfIt(Mode mode) {
    try (RedisServer server = RedisServer.start()) {
      mode.threads()
          .run(
              1,
              caller -> {
                List<WeakReference<Object>> parts = useAndClose(mode, server);
                eventually(() -> {
                  System.gc();
                  // A weak map lets go of its values only when it is next used.
                  assertThatThrownBy(() -> JedisCarpool.engines(server));
                  pause(200);
                  assertThat(parts).allMatch(part -> part.refersTo(null));
                });
              });
    }
  }

  private static List<WeakReference<Object>> useAndClose(Mode mode, RedisServer server) {
    Consumer<Holder> setting = new ArrayList<Holder>()::add;
    try (Subject subject = mode.open(server.url(), patient().leakListener(setting))) {
      subject.incr("n");
      subject.transaction(transaction -> transaction.incr("n"));
      return Stream.of(subject.product(), subject.engine(), setting)
          .map(WeakReference<Object>::new)
          .toList();
    }
  }

  private static void assertNothingIsLeft(Subject subject) {
    assertThat(subject.threadNames()).isEmpty();
    assertThat(subject.beans()).isEmpty();
  }
}
