package dev.carpool.jedis.faults;

import static dev.carpool.jedis.faults.Mode.patient;
import static dev.carpool.jedis.faults.Waiting.eventually;
import static dev.carpool.jedis.faults.Waiting.pause;
import static dev.carpool.jedis.faults.Waiting.resultOf;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.Holder;
import dev.carpool.PoolConfig;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Threads;
import java.lang.ref.Reference;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.JedisPubSub;

/** A handle that is never closed is reported, and costs a socket only while it could be used. */
@SuppressWarnings("deprecation") // JedisPool is under test.
class LeaksTest {
  @RegisterExtension static final CapturedLog LOG = new CapturedLog();

  private final List<Holder> leaks = new CopyOnWriteArrayList<>();

  private PoolConfig.Builder watchful() {
    return patient().abandonedTimeout(ofMillis(500)).leakListener(leaks::add);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  @Execution(ExecutionMode.CONCURRENT)
  void aHandleThatPinnedNothingIsReportedOnceAndCostsNoSocket(boolean traced) {
    Mode mode = new Mode(false, true, Threads.PLATFORM);
    try (RedisServer server = RedisServer.start();
        Subject subject =
            mode.open(
                server.url(),
                watchful().abandonedTimeout(ofSeconds(2)).maxTotal(1).traceBorrows(traced))) {
      JedisPool pool = (JedisPool) subject.product();
      mode.threads().run(10, caller -> pool.getResource().set("k", "v"));
      assertThat(subject.get("k")).isEqualTo("v");
      eventually(() -> assertThat(leaks).hasSize(10));
      pause(2500);

      assertThat(subject.stats().leaks()).isEqualTo(10);
      assertThat(server.clients()).isOne();
      assertThat(leaks).allSatisfy(leak -> assertDescribes(leak, traced));
      assertThat(LOG.linesAbout(subject))
          .hasSize(10)
          .allMatch(line -> line.matches(".*leak.* caller-\\d#\\d+ for \\d+ ms.*"));
    }
  }

  @InEveryMode
  void aPinnedSocketThatGoesUnusedIsReportedAndLeftToItsHolder(Mode mode) throws Exception {
    try (RedisServer server = RedisServer.start();
        Subject subject = mode.open(server.url(), watchful().traceBorrows(true))) {
      var handle = new AtomicReference<AutoCloseable>();
      mode.threads().run(1, caller -> handle.set(subject.pin()));
      eventually(() -> assertThat(leaks).hasSize(1));
      assertDescribes(leaks.get(0), true);
      assertThat(subject.stats().active()).isOne();
      handle.get().close();
      subject.assertAtRest();
    }
  }

  @InEveryMode
  void aPinnedSocketIsTakenAwayOnRequest(Mode mode) {
    PoolConfig.Builder config = watchful().removeAbandonedOnMaintenance(true).logAbandoned(false);
    try (RedisServer server = RedisServer.start();
        Subject subject = mode.open(server.url(), config.timeBetweenEvictionRuns(ofMillis(100)))) {
      AutoCloseable handle = subject.pin();
      try {
        subject.assertAtRest();
        assertThat(LOG.linesAbout(subject)).isEmpty();
      } finally {
        Reference.reachabilityFence(handle);
      }
    }
  }

  @InEveryMode
  void theSocketOfAHandleThatWasGarbageCollectedIsReclaimed(Mode mode) {
    PoolConfig.Builder config = patient().maxTotal(1).traceBorrows(true).leakListener(leaks::add);
    try (RedisServer server = RedisServer.start();
        Subject subject = mode.open(server.url(), config)) {
      mode.threads().run(1, caller -> subject.pin());
      eventually(() -> {
        System.gc();
        pause(1000);
        assertThat(leaks).hasSize(1);
      });
      assertDescribes(leaks.get(0), true);
      assertThat(LOG.linesAbout(subject)).singleElement().asString().contains("garbage-collected");
      assertThat(subject.transaction(transaction -> transaction.incr("n"))).containsExactly(1L);
      subject.assertAtRest();
    }
  }

  @InEveryMode
  void aSubscriberABlockedCallerAndABusyHandleAreNoLeaks(Mode mode) {
    try (RedisServer server = RedisServer.start();
        Subject subject = mode.open(server.url(), watchful().abandonedTimeout(ofMillis(1500)))) {
      JedisPubSub listener = new JedisPubSub() {};
      Future<Throwable> subscriber = subject.startFailing(() -> subject.subscribe(listener, "c"));
      Future<List<String>> blocked = subject.start(() -> subject.blpop(3, "list"));
      subject.call(redis -> {
        while (!blocked.isDone()) {
          redis.get("k");
          pause(20);
        }
        return null;
      });
      listener.unsubscribe();
      assertThat(resultOf(subscriber)).isNull();
      assertThat(resultOf(blocked)).isNull();
      assertThat(subject.stats().leaks()).isZero();
    }
  }

  private static void assertDescribes(Holder leak, boolean traced) {
    assertThat(leak.borrower()).startsWith("caller-");
    assertThat(leak.age()).isPositive();
    if (traced) {
      assertThat(leak.trace()).hasStackTraceContaining(LeaksTest.class.getName());
    } else {
      assertThat(leak.trace()).isNull();
    }
  }
}
