package dev.carpool.jedis.internal.batch;

import dev.carpool.jedis.internal.time.Nanos;

/**
 * Decides whether threads may yield instead of sleeping. A yield that lets other callers run saves
 * a wake-up and fills the next batch. One that lets a busy, unrelated thread run loses a whole time
 * slice. Drivers time theirs, and all yielding pauses for ever longer while such losses recur.
 */
final class Yielding {
  // A yield is lost time if it took this much longer than a turn for every caller.
  private static final long SLICE = Nanos.ofMillis(1);
  private static final long PER_CALLER = 5_000;

  // A garbage collection looks the same, but not again and again.
  private static final long RECURRENCE = Nanos.ofMillis(10);
  private static final long SHORTEST_PAUSE = Nanos.ofMillis(1);
  private static final long LONGEST_PAUSE = Nanos.ofMillis(500);

  // Estimates: racing updates may be lost.
  private volatile long pausedUntil;
  private volatile long pause;

  boolean isAllowed(long now) {
    return now >= pausedUntil;
  }

  /** Records a driver's yield, made while the given number of calls were under way. */
  void observe(long from, long to, int callers) {
    if (to - from > SLICE + callers * PER_CALLER) {
      boolean recurs = from - pausedUntil < RECURRENCE;
      long next = recurs ? Math.min(LONGEST_PAUSE, Math.max(SHORTEST_PAUSE, 4 * pause)) : 0;
      pause = next;
      pausedUntil = to + next;
    }
  }
}
