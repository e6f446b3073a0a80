package dev.carpool.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * The time of loans. Exact in a calm pool. In a hot one, where reading the system's clock would
 * cost more than the loan, it moves in ticks; a loan then spans a tick with a probability in
 * proportion to its length, so totals and means stay right.
 */
final class Clock {
  private static final long NOT_TICKING = Long.MIN_VALUE;
  private static final long TICK = MILLISECONDS.toNanos(10);
  private static final int TICKS_IN_A_BURST = 50;

  /** This many reads within two ticks make a pool hot: about 25,000 loans a second. */
  private static final int HOT_READS = 1024;

  private final Scheduler scheduler;
  private volatile long tick = NOT_TICKING;

  // Guarded by the pool's lock.
  private int reads;
  private long countingSince;

  Clock(Scheduler scheduler) {
    this.scheduler = scheduler;
    countingSince = scheduler.nanoTime();
  }

  /** Tells whether the pool is hot and no tick has passed since the given time. */
  boolean isCurrentTick(long time) {
    return time == tick;
  }

  /** Returns the time; needs no lock. */
  long peek() {
    long time = tick;
    return time == NOT_TICKING ? scheduler.nanoTime() : time;
  }

  /** Returns the time, and starts a burst of ticks if it is asked often. Needs the pool's lock. */
  long now() {
    long time = tick;
    if (time != NOT_TICKING) {
      return time;
    }
    time = scheduler.nanoTime();
    if (++reads == HOT_READS) {
      if (time - countingSince < 2 * TICK) {
        tick(time, TICKS_IN_A_BURST);
      }
      reads = 0;
      countingSince = time;
    }
    return time;
  }

  /** A burst ends by itself, so nothing has to notice that the pool has gone quiet. */
  void tick(long time, int left) {
    tick = left == 0 ? NOT_TICKING : time;
    if (left > 0) {
      scheduler.schedule(TICK, () -> tick(scheduler.nanoTime(), left - 1));
    }
  }
}
