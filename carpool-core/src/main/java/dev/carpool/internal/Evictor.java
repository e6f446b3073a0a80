package dev.carpool.internal;

import dev.carpool.CloseReason;
import dev.carpool.EvictionPolicy.Candidate;
import dev.carpool.PoolConfig;
import dev.carpool.internal.Calls.Fault;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Eviction runs. They examine one object at a time, so that the others stay available. */
final class Evictor<T> {
  private final Stock<T> stock;

  /** Guarded by the stock's lock. */
  private long runs;

  Evictor(Stock<T> stock) {
    this.stock = stock;
  }

  /** Does a run. Unless it was {@code requested}, objects in recent use are not validated. */
  void run(boolean requested) {
    List<CompletableFuture<?>> begun = new ArrayList<>();
    List<Entry<T>> chosen = stock.computeLocked(this::choose);
    for (Entry<T> entry : chosen) {
      List<CompletableFuture<?>> examination = stock.computeLocked(() -> examine(entry, requested));
      Futures.awaitQuietly(examination, Futures.MOMENT);
      begun.addAll(examination);
    }
    begun.addAll(stock.leaks.sweep(stock.config.removeAbandonedOnMaintenance()));
    if (requested) {
      Futures.awaitQuietly(begun, stock.config.lifecycleTimeout().toNanos());
    }
  }

  /** Picks the entries that have gone longest without an examination, the longest idle first. */
  private List<Entry<T>> choose() {
    List<Entry<T>> idle = stock.idle.oldestFirst(stock.config.lifo());
    int tests = stock.config.numTestsPerEvictionRun();
    int count =
        tests >= 0 ? Math.min(tests, idle.size()) : (int) Math.ceil(idle.size() / -(double) tests);
    long run = ++runs;
    idle.stream()
        .sorted(Comparator.comparingLong(entry -> entry.examinedInRun))
        .limit(count)
        .forEach(entry -> entry.examinedInRun = run);
    return idle.stream().filter(entry -> entry.examinedInRun == run).toList();
  }

  private List<CompletableFuture<?>> examine(Entry<T> entry, boolean requested) {
    int idleCount = stock.idle.size();
    if (!entry.take(Entry.CHECKING)) {
      return List.of();
    }
    PoolConfig config = stock.config;
    long now = stock.clock.peek();
    Candidate candidate =
        new Candidate(
            entry.object,
            Duration.ofNanos(now - entry.stamp),
            Duration.ofNanos(now - entry.createdAt),
            idleCount);
    boolean validates =
        config.testWhileIdle()
            && (requested
                || config.validateAfterIdle().equals(PoolConfig.FOREVER)
                || stock.checker.isDue(entry, now));
    long budget = stock.checker.budget();
    return List.of(
        stock.checker.start(
            entry,
            budget,
            validates,
            /* here= */ requested && stock.calls.runsOnCaller,
            () -> {
              Fault fault = judge(candidate, config);
              return fault == null && validates
                  ? stock.checker.test(entry, budget, CloseReason.FAILED_IDLE_TEST)
                  : fault;
            }));
  }

  private @Nullable Fault judge(Candidate candidate, PoolConfig config) {
    try {
      return config.evictionPolicy().evict(candidate, config)
          ? new Fault(CloseReason.EVICTED, null)
          : null;
    } catch (Throwable e) {
      stock.calls.swallow(e);
      return null;
    }
  }
}
