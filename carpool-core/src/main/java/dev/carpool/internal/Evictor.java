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
  private final SharedState<T> shared;

  Evictor(SharedState<T> shared) {
    this.shared = shared;
  }

  /** Does a run. Unless it was {@code requested}, objects in recent use are not validated. */
  void run(boolean requested) {
    List<CompletableFuture<?>> begun = new ArrayList<>();
    for (Entry<T> entry : shared.computeLocked(this::choose)) {
      List<CompletableFuture<?>> examination =
          entry.stock.computeLocked(() -> examine(entry, requested));
      Futures.awaitQuietly(examination, Futures.MOMENT);
      begun.addAll(examination);
    }
    begun.addAll(shared.leaks.sweep(shared.config.removeAbandonedOnMaintenance()));
    if (requested) {
      Futures.awaitQuietly(begun, shared.config.lifecycleTimeout().toNanos());
    }
  }

  /**
   * Picks the idle entries whose turn it is, and sends them to the back of the rotation. Entries
   * join it key by key, the longest idle first. A run over all entries takes that order too, so
   * that minIdle spares the ones used last.
   */
  private List<Entry<T>> choose() {
    PoolConfig config = shared.config;
    List<Entry<T>> idle = new ArrayList<>();
    shared.stocks.forEach(stock -> idle.addAll(stock.idle.oldestFirst(config.lifo())));
    for (Entry<T> entry : idle) {
      if (entry.evictionTurn == 0) {
        entry.evictionTurn = shared.nextInSequence();
      }
    }
    int tests = config.numTestsPerEvictionRun();
    int count =
        tests >= 0 ? Math.min(tests, idle.size()) : (int) Math.ceilDiv(idle.size(), -(long) tests);
    if (count < idle.size()) {
      idle.sort(Comparator.comparingLong(entry -> entry.evictionTurn));
    }
    List<Entry<T>> chosen = idle.subList(0, count);
    chosen.forEach(entry -> entry.evictionTurn = shared.nextInSequence());
    return chosen;
  }

  private List<CompletableFuture<?>> examine(Entry<T> entry, boolean requested) {
    Stock<T> stock = entry.stock;
    int idleCount = stock.idle.size();
    if (!entry.take(Entry.CHECKING)) {
      return List.of();
    }
    PoolConfig config = settingsFor(stock);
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
    boolean needsReplacement = stock.calls.keepsUntilReplaceable && idleCount <= 1 && !requested;
    long budget = stock.checker.budget();
    return List.of(
        stock.checker.start(
            entry,
            budget,
            validates,
            /* here= */ requested && stock.traits.runsOnCaller(),
            () -> {
              Fault fault = judge(stock, candidate, config);
              if (fault != null && needsReplacement) {
                stock.locked(() -> stock.expiry.evictOnceReplaceable(entry));
                fault = null;
              }
              return fault == null && validates
                  ? stock.checker.test(entry, budget, CloseReason.FAILED_IDLE_TEST)
                  : fault;
            }));
  }

  /** A key that nobody uses has no minIdle, so that it can leave the pool. */
  private static PoolConfig settingsFor(Stock<?> stock) {
    PoolConfig config = stock.config();
    return stock.minIdle() == config.minIdle() ? config : config.toBuilder().minIdle(0).build();
  }

  private static @Nullable Fault judge(Stock<?> stock, Candidate candidate, PoolConfig config) {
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
