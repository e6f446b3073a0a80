package dev.carpool.jedis.internal.batch;

import dev.carpool.jedis.internal.time.Nanos;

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
    long lost = to - from;
    long sinceLastLoss = from - pausedUntil;
    // Several drivers yield at once, and a loss that they all saw counts once.
    if (lost <= SLICE + callers * PER_CALLER || sinceLastLoss < 0) {
      return;
    }
    // A garbage collection looks the same, but does not take most of the time.
    if (sinceLastLoss < lost) {
      long longer = Math.min(LONGEST_PAUSE, Math.max(SHORTEST_PAUSE, 4 * pause));
      pause = longer;
      pausedUntil = to + longer;
    } else {
      long shorter = pause / 4;
      pause = shorter;
      pausedUntil = to;
    }
  }
}
