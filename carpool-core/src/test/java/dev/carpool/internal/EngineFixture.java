package dev.carpool.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import dev.carpool.Carpool;
import dev.carpool.CloseReason;
import dev.carpool.Lease;
import dev.carpool.PoolConfig;
import dev.carpool.PoolException;
import dev.carpool.PoolStats;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;

/** A pool on a manual clock, whose books are audited after every test. */
@Timeout(60)
abstract class EngineFixture {
  final Script script = new Script();
  final ManualScheduler time = new ManualScheduler(script::hanging);
  final List<Throwable> swallowed = new CopyOnWriteArrayList<>();
  Carpool<Integer> pool;

  void open(UnaryOperator<PoolConfig.Builder> settings) {
    PoolConfig config =
        settings.apply(PoolConfig.builder().swallowedExceptionListener(swallowed::add)).build();
    pool = new Engine<>("test", script, config, time);
    pool.reconfigure(config);
    time.settle();
  }

  void change(UnaryOperator<PoolConfig.Builder> settings) {
    pool.reconfigure(settings.apply(pool.config().toBuilder()).build());
    time.settle();
  }

  @AfterEach
  void audit() {
    script.release();
    pool.close();
    time.settle();
    PoolStats stats = pool.stats();
    assertThat(time.escaped).isEmpty();
    assertThat(stats.idle()).isZero();
    assertThat(stats.waiters()).isZero();
    assertThat(stats.created()).isEqualTo(stats.destroyed() + stats.active());
    assertThat(stats.borrowed()).isEqualTo(stats.ended() + stats.active());
    int trials =
        script.keeps ? Collections.frequency(script.destroyed.values(), CloseReason.SURPLUS) : 0;
    assertThat(script.count("destroy"))
        .isEqualTo(stats.destroyed() + trials)
        .isEqualTo(script.destroyed.size());
  }

  void pass(long millis) {
    time.advance(Duration.ofMillis(millis));
  }

  List<Lease<Integer>> borrow(int count) {
    List<Lease<Integer>> leases = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      leases.add(pool.borrow());
    }
    return leases;
  }

  /** Makes objects 1 to {@code count} idle, returned in that order, and forgets the calls. */
  void fill(int count) {
    borrow(count).forEach(Lease::close);
    time.settle();
    script.calls.clear();
    script.threads.clear();
  }

  int cycle() {
    try (Lease<Integer> lease = pool.borrow()) {
      return lease.get();
    }
  }

  /** Starts the coarse clock, and with it the express lane. */
  void heat() {
    for (int i = 0; i < 1100; i++) {
      cycle();
    }
    script.calls.clear();
  }

  CompletableFuture<Lease<Integer>> queue() {
    CompletableFuture<Lease<Integer>> future = pool.borrowAsync();
    time.settle();
    return future;
  }

  /** Starts a thread that borrows, and waits until it is parked in line. */
  CompletableFuture<Lease<Integer>> block(Supplier<Lease<Integer>> borrow) {
    int waiters = pool.stats().waiters();
    CompletableFuture<Lease<Integer>> future = new CompletableFuture<>();
    Thread thread = new Thread(() -> future.completeAsync(borrow, Runnable::run));
    thread.start();
    until(() -> pool.stats().waiters() > waiters && thread.getState() == Thread.State.WAITING);
    return future;
  }

  static void until(Callable<Boolean> condition) {
    await()
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(1))
        .atMost(Duration.ofSeconds(30))
        .until(condition);
  }

  int objectOf(CompletableFuture<Lease<Integer>> future) {
    time.settle();
    assertThat(future).isCompleted();
    return future.join().get();
  }

  PoolException failureOf(CompletableFuture<?> future) {
    time.settle();
    assertThat(future).isCompletedExceptionally();
    return (PoolException) catchThrowableOfType(CompletionException.class, future::join).getCause();
  }

  PoolException failureOf(Runnable call) {
    PoolException failure = catchThrowableOfType(PoolException.class, call::run);
    assertThat(failure).isNotNull();
    return failure;
  }
}
