package dev.carpool.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.carpool.CloseReason;
import java.util.List;

/**
 * A round that repeats only while something needs watching: waiters, a surplus over maxIdle, or a
 * life-cycle method running on a borrower's thread. Methods need the pool's lock.
 */
final class Patrol<T> {
  private static final long PERIOD = MILLISECONDS.toNanos(250);

  /** Closing a surplus on return would close and reopen objects with every wave of load. */
  private static final long SURPLUS_GRACE = SECONDS.toNanos(1);

  /** A round this late shows that the process was paused, which is not the holders' doing. */
  private static final long PAUSED = SECONDS.toNanos(2);

  private final Stock<T> stock;
  private boolean armed;
  private long armedAt;
  private Scheduler.Timer timer = Scheduler.Timer.NONE;

  Patrol(Stock<T> stock) {
    this.stock = stock;
  }

  void arm() {
    if (!armed) {
      armed = true;
      armedAt = stock.scheduler.nanoTime();
      timer = stock.scheduler.schedule(PERIOD, () -> stock.locked(this::round));
    }
  }

  void disarm() {
    armed = false;
    timer.cancel();
  }

  private void round() {
    armed = false;
    long now = stock.scheduler.nanoTime();
    if (now - armedAt >= PAUSED) {
      stock.stalls.noteMovement(now);
    }
    boolean watching = false;
    for (Entry<T> entry : List.copyOf(stock.entries)) {
      watching |= watchForHang(entry, now);
    }
    closeSurplus(now);
    if (!stock.waiters.isEmpty() && stock.config().removeAbandonedOnBorrow()) {
      stock.inBackground(() -> stock.shared.leaks.removeForBorrower(stock));
    }
    stock.dispatch();
    if (stock.hooks.needsPlace() || stock.traits.runsOnCaller()) {
      stock.refuseImpatient();
    }
    stock.stalls.failStalledWaiters(now);
    if (watching || !stock.waiters.isEmpty() || stock.entries.size() > stock.maxIdle()) {
      arm();
    }
  }

  /** A ticket that stays the same from round to round is one call that has not returned. */
  private boolean watchForHang(Entry<T> entry, long now) {
    long ticket = entry.ticket();
    int phase = Entry.phase(ticket);
    if (stock.traits.hasOwnTimeouts() || (phase != Entry.CLAIMED && phase != Entry.RETURNING)) {
      return false;
    }
    if (entry.watchedTicket != ticket) {
      entry.watchedTicket = ticket;
      entry.watchedSince = now;
    } else if (now - entry.watchedSince >= stock.config().lifecycleTimeout().toNanos()
        && entry.move(ticket, Entry.GONE)) {
      stock.destroyer.destroy(entry, CloseReason.HUNG);
      if (phase == Entry.CLAIMED) {
        stock.asyncBorrows.forEach(borrow -> borrow.failIfActivating(entry));
      }
    }
    return true;
  }

  private void closeSurplus(long now) {
    List<Entry<T>> idle = stock.idle.oldestFirst(stock.config().lifo());
    for (Entry<T> entry : idle.subList(0, Math.max(0, idle.size() - stock.maxIdle()))) {
      if (now - entry.stamp >= SURPLUS_GRACE && entry.take(Entry.GONE)) {
        stock.destroyer.destroy(entry, CloseReason.SURPLUS);
      }
    }
  }
}
