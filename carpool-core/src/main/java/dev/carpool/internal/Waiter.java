package dev.carpool.internal;

import dev.carpool.PoolException.Reason;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A borrower in line. Whoever takes it out of the line, under the stock's lock, settles it. */
class Waiter<T> {
  final Thread thread = Thread.currentThread();
  final long since;
  final long deadline;

  /** False if it waits only for an object that is being made or checked for it. */
  final boolean patient;

  // Guarded by the stock's lock.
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

  volatile @Nullable Outcome<T> outcome;

  Waiter(long since, long waitNanos, boolean patient) {
    this.since = since;
    this.deadline = since + waitNanos;
    this.patient = patient;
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

  /** With nothing. */
  record Refused<T>(Reason reason, @Nullable Throwable cause) implements Outcome<T> {}
}
