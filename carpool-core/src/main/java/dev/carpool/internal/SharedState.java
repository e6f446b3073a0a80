package dev.carpool.internal;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.carpool.PoolConfig;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What a pool has once, however many keys it has: its lock, settings, clock and totals. A plain
 * pool has one {@link Stock}, and a keyed pool one for each key.
 *
 * <p>Nothing waits, logs or calls a life-cycle method under the lock: such work is passed to {@link
 * #afterUnlock}. Methods need the lock unless they take it.
 */
final class SharedState<T> {
  private static final long WARNING_PAUSE = SECONDS.toNanos(1);

  final String name;
  final Scheduler scheduler;
  final Clock clock;

  // Written under the lock; read anywhere.
  volatile PoolConfig config;
  volatile boolean closed;

  // Guarded by the lock, as are the fields of these parts.
  private final ReentrantLock lock = new ReentrantLock();
  final Set<Stock<T>> stocks = new LinkedHashSet<>();
  final Ledger<T> ledger = new Ledger<>(this);
  final Leaks<T> leaks = new Leaks<>(this);
  final Census census = new Census(stocks);
  final Random jitter = new Random();

  /** When a loan of any key last ended, or a waiter was served. */
  long movedAt;

  private long warnedAt;
  private @Nullable List<Runnable> deferred;
  private long sequence;

  SharedState(String name, PoolConfig config, Scheduler scheduler) {
    this.name = name;
    this.config = config;
    this.scheduler = scheduler;
    clock = new Clock(scheduler);
    movedAt = scheduler.nanoTime();
    warnedAt = movedAt - WARNING_PAUSE;
  }

  void lock() {
    lock.lock();
  }

  void unlock() {
    List<Runnable> actions = deferred;
    deferred = null;
    lock.unlock();
    if (actions != null) {
      actions.forEach(Runnable::run);
    }
  }

  /** Takes the lock for an action that changes no stock, except through {@link #forEachStock}. */
  <R> R computeLocked(Supplier<R> action) {
    lock();
    try {
      return action.get();
    } finally {
      unlock();
    }
  }

  /** As {@link #computeLocked}, with no result. */
  void locked(Runnable action) {
    lock();
    try {
      action.run();
    } finally {
      unlock();
    }
  }

  void forEachStock(Consumer<Stock<T>> change) {
    for (Stock<T> stock : List.copyOf(stocks)) {
      change.accept(stock);
      stock.hooks.afterChange();
    }
  }

  /** Has the present holder of the lock run an action once it lets go. */
  void afterUnlock(Runnable action) {
    if (deferred == null) {
      deferred = new ArrayList<>(2);
    }
    deferred.add(action);
  }

  /** Has a worker run a task once the lock is free. */
  void inBackground(Runnable task) {
    afterUnlock(() -> scheduler.execute(task));
  }

  /** Numbers arrivals, creations and examinations, so that any two can be put in order. */
  long nextInSequence() {
    return ++sequence;
  }

  /** Allows one warning a second, since a failing key is forgotten between its borrowers. */
  boolean takeWarningTurn(long now) {
    if (now - warnedAt < WARNING_PAUSE) {
      return false;
    }
    warnedAt = now;
    return true;
  }
}
