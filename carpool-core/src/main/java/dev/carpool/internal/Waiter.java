package dev.carpool.internal;

import dev.carpool.PoolConfig;
import dev.carpool.PoolException.Reason;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A borrower in line. Whoever takes it out of the line, under the pool's lock, settles it. */
class Waiter<T> {
  static final long NO_DEADLINE = PoolConfig.FOREVER.toNanos();

  final Thread thread = Thread.currentThread();
  final long since;
  final long maxWait;
  final WaitLimit limit;

  /** False if it waits only for an object that is being made or checked for it. */
  final boolean patient;

  /** Whether its thread came with the interrupt flag set, which is why it is not patient. */
  boolean interruptedBefore;

  // Guarded by the pool's lock.
  /** Whether its time is up, so that it stays only for a creation or a check. */
  boolean overdue;

  /** Its place in line, kept if it has to queue again; 0 before it first does. */
  long arrival;

  /** How often it has been woken to compete for an object, and is still waiting. */
  int losses;

  /**
   * What the statistics have of it so far, since it can be served, and time out, more than once.
   */
  long waitCounted;

  boolean timeoutCounted;

  /** Set under the lock when it is to wake and compete. */
  volatile boolean nudged;

  /** Work for its thread, which is set under the lock while it is in line, and must be run. */
  volatile @Nullable Runnable task;

  volatile @Nullable Outcome<T> outcome;

  /** A wait of zero is no deadline: the borrower still gets its own creation or check. */
  Waiter(long since, long maxWait, WaitLimit limit, boolean patient) {
    this.since = since;
    this.maxWait = maxWait;
    this.limit = maxWait == 0 ? WaitLimit.WHEN_EXHAUSTED : limit;
    this.patient = patient && maxWait > 0;
  }

  /** Returns a time limit in a range that is safe to add to the clock; negative counts as zero. */
  static long nanos(Duration wait) {
    if (wait.isNegative()) {
      return 0;
    }
    return wait.compareTo(PoolConfig.FOREVER) < 0 ? wait.toNanos() : NO_DEADLINE;
  }

  /** Returns the time until its own timer is due, or {@link #NO_DEADLINE}. */
  final long timeLeft(long now) {
    return limit == WaitLimit.STALL || maxWait >= NO_DEADLINE
        ? NO_DEADLINE
        : maxWait - (now - since);
  }

  /** Tells whether a thread is waiting that could compete for an object. */
  boolean isParked() {
    return true;
  }

  /** Called outside the lock, after it was nudged or settled. */
  void wake() {
    LockSupport.unpark(thread);
  }

  /** How a wait ended. */
  sealed interface Outcome<T> {}

  /** With a claimed entry, which is {@code fresh} if it comes straight from creation. */
  record Served<T>(Entry<T> entry, long ticket, boolean fresh) implements Outcome<T> {}

  /** With a place for a new object. The borrower runs the creation, which settles it again. */
  record MayCreate<T>(Runnable creation) implements Outcome<T> {}

  /** With nothing. */
  record Refused<T>(Reason reason, @Nullable Throwable cause) implements Outcome<T> {}
}
