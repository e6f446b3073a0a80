package dev.carpool.lettuce;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.carpool.Carpool;
import dev.carpool.Lease;
import dev.carpool.PoolConfig;
import dev.carpool.PoolException;
import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Threads;
import io.lettuce.core.api.StatefulRedisConnection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** A borrower waits as long as its command would have on Lettuce's own pool, and no longer. */
@Execution(CONCURRENT)
class PoolWaitingTest extends Fixture {
  // After this, an idle connection is validated before it is lent.
  private static final Duration IDLE = Duration.ofMillis(700);

  private final RedisServer server = closing(RedisServer.start());

  /** Returns a pool with no maxWait, all of whose connections are open and idle. */
  private Carpool<StatefulRedisConnection<String, String>> filled(String url, int size) {
    return fill(LettuceCarpool.of(url).config(PoolConfig.builder().maxTotal(size).build()).pool());
  }

  private Carpool<StatefulRedisConnection<String, String>> fill(
      Carpool<StatefulRedisConnection<String, String>> pool) {
    closing(pool);
    var leases = Stream.generate(pool::borrow).limit(pool.config().maxTotal()).toList();
    leases.forEach(lease -> lease.get().sync().get("key"));
    leases.forEach(Lease::close);
    return pool;
  }

  private static long incr(Carpool<StatefulRedisConnection<String, String>> pool) {
    try (var lease = pool.borrow()) {
      return lease.get().sync().incr("key");
    }
  }

  @Test
  void aStallFailsNoBorrowerAndRetiresNothing() throws Exception {
    GenericObjectPoolConfig<Object> commons = new GenericObjectPoolConfig<>();
    commons.setMaxTotal(3);
    commons.setMaxWait(Duration.ofMillis(100));
    var unset = filled(server.url(), 3);
    var timeoutSet = filled(server.url() + "?timeout=10s", 3);
    var shortWait = fill(LettuceCarpool.of(server.url()).config(commons).pool());
    var pools = List.of(unset, timeoutSet, shortWait);
    Thread.sleep(IDLE);

    server.stall(Duration.ofSeconds(4));
    assertThatThrownBy(() -> unset.borrow(Duration.ofMillis(250)))
        .isInstanceOf(PoolException.class);
    Threads.PLATFORM.run(9, caller -> incr(pools.get(caller % 3)));

    assertThat(server.command("GET", "key")).isEqualTo("9");
    assertThat(pools).allSatisfy(pool -> assertThat(pool.stats().destroyed()).isZero());
  }

  @Test
  void aFrozenConnectionIsNeverLentAndItsBorrowerFailsWithinTwiceTheTimeout() throws Exception {
    var pool = filled(server.url() + "?timeout=2s", 2);
    server.freeze();
    Thread.sleep(IDLE);

    Threads.PLATFORM.run(
        6,
        Duration.ofSeconds(6),
        _ -> assertThatThrownBy(pool::borrow).isInstanceOf(PoolException.class));

    server.thaw();
    assertThat(incr(pool)).isOne();
  }

  @Test
  void blackHoledIdleConnectionsFailNoCall() throws Exception {
    FaultProxy proxy = closing(FaultProxy.start(server));
    var pool = filled(proxy.url(), 8);
    proxy.blackHole();
    Thread.sleep(IDLE);

    Threads.PLATFORM.run(8, Duration.ofSeconds(5), _ -> incr(pool));

    assertThat(server.command("GET", "key")).isEqualTo("8");
  }

  @Test
  void borrowersWaitForARestartAndForTheUsersThatComeAfterIt() throws Exception {
    String[] addUser = {"ACL", "SETUSER", "app", "on", ">secret", "+@all", "~*"};
    server.command(addUser);
    var pool = filled("redis://app:secret@" + server.host() + ":" + server.port(), 2);
    server.kill();
    Thread.sleep(IDLE);

    var calls = Stream.generate(() -> Threads.PLATFORM.submit(() -> incr(pool))).limit(6).toList();
    assertThatThrownBy(() -> pool.borrow(Duration.ofSeconds(3)))
        .isInstanceOf(PoolException.class)
        .hasStackTraceContaining("Connection refused");
    server.restart();
    Thread.sleep(IDLE);
    server.command(addUser);

    assertThat(calls).allSatisfy(call -> assertThat(call).succeedsWithin(Duration.ofSeconds(5)));
    assertThat(server.command("GET", "key")).isEqualTo("6");
  }

  @Test
  void anOutageFailsABorrowerAtItsTimeoutOrAtOnceIfThePoolNeverConnected() throws Exception {
    var used = filled(server.url() + "?timeout=2s", 1);
    var unused = closing(LettuceCarpool.of(server.url()).pool());
    server.kill();
    Thread.sleep(IDLE);

    Threads.PLATFORM.run(
        2,
        Duration.ofMillis(3800),
        caller ->
            assertThatThrownBy((caller == 0 ? used : unused)::borrow)
                .isInstanceOf(PoolException.class)
                .hasStackTraceContaining("Connection refused"));
  }

  @Test
  void theFirstCallAndAValidationWorkOverAnEightHundredMillisecondRoundTrip() throws Exception {
    server.command("ACL", "SETUSER", "app", "on", ">secret", "+@all", "~*");
    FaultProxy proxy = closing(FaultProxy.start(server));
    proxy.delay(Duration.ofMillis(800));
    var pool = filled("redis://app:secret@" + proxy.host() + ":" + proxy.port() + "/3", 1);
    Thread.sleep(IDLE);

    assertThat(incr(pool)).isOne();
    assertThat(pool.stats().created()).isOne();
  }

  @Test
  void moreBlockingWorkersThanConnectionsAllGetTheirTurn() {
    var pool = closing(LettuceCarpool.of(server.url()).pool());

    Threads.PLATFORM.run(
        12,
        _ -> {
          try (var lease = pool.borrow()) {
            assertThat(lease.get().sync().blpop(3, "jobs")).isNull();
          }
        });

    assertThat(pool.stats().created()).isEqualTo(8);
  }

  @Test
  void onlyAHolderWhoseWaitWillEndKeepsOthersWaitingBeyondThirtySeconds() throws Exception {
    RedisServer frozen = closing(RedisServer.start());
    var blocked = filled(server.url(), 1);
    var endless = filled(server.url(), 1);
    var woken = filled(server.url(), 1);
    var answerless = filled(frozen.url(), 1);
    var validating = filled(frozen.url(), 1);
    var slow = answerless.borrow();
    var popping = blocked.borrow();
    server.command("RPUSH", "ready", "job");
    closing(woken.borrow()).get().sync().blpop(300, "ready");
    var _ = closing(endless.borrow()).get().async().blpop(0, "never");
    frozen.freeze();
    var _ = popping.get().async().blpop(300, "jobs").whenComplete((_, _) -> popping.close());
    var _ = slow.get().async().get("key").whenComplete((_, _) -> slow.close());
    Thread.sleep(IDLE);

    List<Future<Long>> served =
        Stream.of(blocked, answerless, validating, validating)
            .map(pool -> Threads.PLATFORM.submit(() -> incr(pool)))
            .toList();
    for (var refused : List.of(endless.borrowAsync(), woken.borrowAsync())) {
      assertThatThrownBy(() -> refused.get(40, SECONDS))
          .hasCauseInstanceOf(PoolException.class)
          .hasMessageContaining(Thread.currentThread().getName());
    }
    Thread.sleep(1500);
    assertThat(served).noneMatch(Future::isDone);
    server.command("RPUSH", "jobs", "job");
    frozen.thaw();

    assertThat(served).allSatisfy(call -> assertThat(call).succeedsWithin(RECOVERY));
  }

  @Test
  void aConnectionIsLentAgainAheadOfItsPlainReplies() throws Exception {
    FaultProxy proxy = closing(FaultProxy.start(server));
    PoolConfig noWait = PoolConfig.builder().maxTotal(1).blockWhenExhausted(false).build();
    var pool = fill(LettuceCarpool.of(proxy.url()).config(noWait).pool());
    proxy.delay(Duration.ofMillis(100));

    List<CompletableFuture<Long>> replies = new ArrayList<>();
    for (int i = 0; i < 500; i++) {
      try (var lease = pool.borrow()) {
        replies.add(lease.get().async().incr("key").toCompletableFuture());
      }
    }
    pool.close();

    for (int i = 0; i < 500; i++) {
      assertThat(replies.get(i).get(20, SECONDS)).isEqualTo(i + 1);
    }
  }

  @Test
  void aPopThatOutlastsItsLoanGetsItsElementAndHoldsUpNobody() throws Exception {
    var pool = filled(server.url(), 1);
    var lease = pool.borrow();
    var pop = lease.get().async().blpop(60, "jobs");
    lease.close();

    try (var next = pool.borrow()) {
      next.get().sync().rpush("jobs", "job");
    }

    assertThat(pop.get(20, SECONDS).getValue()).isEqualTo("job");
    eventually("its socket is closed", () -> assertThat(server.clients()).isOne());
  }

  @Test
  void theConnectionsOwnEventLoopCanBorrowItAfterIdleTime() throws Exception {
    var pool = filled(server.url(), 1);
    var lease = pool.borrow();
    var reply =
        lease
            .get()
            .async()
            .blpop(0.2, "none")
            .thenCompose(_ -> {
              lease.close();
              pool.suspectAll();
              try (var again = pool.borrow()) {
                return again.get().async().incr("key");
              }
            });

    assertThat(reply).succeedsWithin(RECOVERY).isEqualTo(1L);
  }

  @Test
  void anInterruptedThreadCanStillReleaseItsLock() throws Exception {
    var pool = filled(server.url(), 1);
    server.command("SET", "lock", "mine");
    Thread.sleep(IDLE);

    Thread.currentThread().interrupt();
    try (var lease = pool.borrow()) {
      var _ = lease.get().async().del("lock");
    } finally {
      assertThat(Thread.interrupted()).isTrue();
    }

    eventually("released", () -> assertThat(server.command("EXISTS", "lock")).isEqualTo("0"));
  }
}
