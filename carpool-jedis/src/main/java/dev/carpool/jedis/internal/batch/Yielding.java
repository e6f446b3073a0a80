package dev.carpool.jedis.internal.batch;

import dev.carpool.redis.time.Nanos;

/**
 * Decides whether threads may yield instead of sleeping. A yield that lets other callers run saves
 * a wake-up and fills the next batch. One that lets a busy, unrelated thread run loses a whole time
 * slice. Drivers time theirs, and all yielding pauses for ever longer while such losses outweigh
 * the time between them.
 */
final class Yielding {
  // A yield is lost time if it took this much longer than a turn for every caller.
  private static final long SLICE = Nanos.ofMillis(1);
  private static final long PER_CALLER = 5_000;

  // Losses add to a debt, which the time between them pays off. It takes three to overdraw: a
  // garbage collection looks like a loss, and so does waking all the callers after a pause.
  private static final long ALLOWANCE = Nanos.ofMillis(8);
  private static final long LONG_CALM = Nanos.ofMillis(20);

  private static final long SHORTEST_PAUSE = Nanos.ofMillis(1);
  private static final long LONGEST_PAUSE = Nanos.ofMillis(500);

  // Estimates: racing updates may be lost.
  private volatile long pausedUntil;
  private volatile long pause;
  private volatile long debt;

  boolean isAllowed(long now) {
    return now >= pausedUntil;
  }

  /** Records a driver's yield, made while the given number of calls were under way. */
  void observe(long from, long to, int callers) {
    long lost = to - from;
    long calm = from - pausedUntil;
    // Several drivers yield at once, and a loss that they all saw counts once.
    if (lost <= SLICE + callers * PER_CALLER || calm < 0) {
      return;
    }
    long owed = Math.max(0, debt - calm) + Math.min(lost, ALLOWANCE / 2);
    if (owed > ALLOWANCE) {
      long longer = Math.min(LONGEST_PAUSE, Math.max(SHORTEST_PAUSE, 4 * pause));
      pause = longer;
      pausedUntil = to + longer;
      debt = 0;
    } else {
      long last = pause;
      pause = calm > LONG_CALM ? last / 4 : last;
      pausedUntil = to;
      debt = owed;
    }
  }
}
