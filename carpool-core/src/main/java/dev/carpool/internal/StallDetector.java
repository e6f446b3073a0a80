package dev.carpool.internal;

import dev.carpool.PoolConfig;
import dev.carpool.PoolException.Reason;
import java.util.ArrayList;
import java.util.List;

/**
 * Fails waiters that have no maxWait once the pool has stopped moving. They need no timers of their
 * own, however many there are. Methods need the stock's lock.
 */
final class StallDetector<T> {
  static final long LONGEST_STALL = PoolConfig.defaults().maxWaitNanos();

  private final Stock<T> stock;
  private long movedAt;

  StallDetector(Stock<T> stock) {
    this.stock = stock;
    movedAt = stock.scheduler.nanoTime();
  }

  /** Notes that a loan has ended, or that a waiter was served. */
  void noteMovement(long now) {
    movedAt = now;
  }

  void failStalledWaiters(long now) {
    if (now - movedAt < LONGEST_STALL
        || stock.entries.stream().anyMatch(entry -> entry.wasBlockedAfter(now - LONGEST_STALL))) {
      return;
    }
    List<Waiter<T>> stalled = new ArrayList<>();
    int provided = stock.obtainable();
    for (Waiter<T> waiter : stock.waiters) {
      if (now - waiter.since < LONGEST_STALL) {
        break;
      }
      if (waiter.limit == WaitLimit.STALL) {
        waiter.overdue = true;
        if (provided <= 0) {
          stalled.add(waiter);
        }
      }
      provided--;
    }
    stalled.forEach(waiter -> stock.refuse(waiter, Reason.TIMEOUT));
  }
}
