package dev.carpool.internal;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

/**
 * Tells whether a pool's creations and destructions are too brief to involve any I/O. A borrower
 * then runs them itself, since a hand-over to a worker would cost many times the call. Needs the
 * pool's lock.
 */
final class CallTimes {
  private static final long BRIEF = MICROSECONDS.toNanos(10);
  private static final int NEEDED = 1000;
  private static final int MOST = 2 * NEEDED;

  /** A thread is sometimes descheduled during a brief call, so one slow call does not decide. */
  private static final int PENALTY = 50;

  private int score;

  void add(long nanos) {
    score = Math.clamp(score + (nanos < BRIEF ? 1L : -PENALTY), 0, MOST);
  }

  /** A call has not returned. */
  void reset() {
    score = 0;
  }

  boolean areBrief() {
    return score >= NEEDED;
  }
}
