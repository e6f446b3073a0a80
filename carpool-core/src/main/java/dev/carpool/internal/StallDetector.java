package dev.carpool.internal;

import dev.carpool.PoolConfig;
import dev.carpool.PoolException.Reason;
import java.util.ArrayList;
import java.util.List;

/**
 * Fails waiters that have no maxWait once the pool has stopped moving. They need no timers of their
 * own, however many there are. Methods need the pool's lock.
 */
final class StallDetector<T> {
  static final long LONGEST_STALL = PoolConfig.defaults().maxWaitNanos();

  private final Stock<T> stock;
  private long movedAt;

  StallDetector(Stock<T> stock) {
    this.stock = stock;
    movedAt = stock.clock.peek();
  }

  /** Notes that a loan has ended, or that a waiter was served. */
  void noteMovement(long now) {
    movedAt = now;
    stock.shared.movedAt = now;
  }

  /** Counts from now, although nothing has moved. */
  void restart(long now) {
    movedAt = now;
  }

  long unmovedFor(long now) {
    return now - movedAt;
  }

  /** A call that ends by a timeout of its own will move the pool, or fail its waiters. */
  private boolean isInTimedCall() {
    return stock.traits.hasOwnTimeouts()
        && (stock.creator.running() > 0
            || stock.entries.stream()
                .anyMatch(entry -> !entry.is(Entry.LENT) && !entry.is(Entry.IDLE)));
  }

  private boolean willMove(long now) {
    return isInTimedCall()
        || stock.entries.stream().anyMatch(entry -> entry.wasBlockedAfter(now - LONGEST_STALL));
  }

  /** A key in line for a place is helped by a return to any key. */
  private boolean isAnyKeyMoving(long now) {
    return now - stock.shared.movedAt < LONGEST_STALL
        || stock.shared.stocks.stream().anyMatch(other -> other.stalls.willMove(now));
  }

  void failStalledWaiters(long now) {
    if (stock.waiters.isEmpty()
        || now - stock.waiters.first().since < LONGEST_STALL
        || unmovedFor(now) < LONGEST_STALL
        || willMove(now)
        || (stock.hooks.needsPlace() && isAnyKeyMoving(now))) {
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
