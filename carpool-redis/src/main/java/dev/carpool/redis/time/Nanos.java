package dev.carpool.redis.time;

import java.util.concurrent.TimeUnit;

/** Monotonic time that is always positive, so that instants compare directly and sums saturate. */
public final class Nanos {
  /** The instant that never comes, and the span that never ends. */
  public static final long NEVER = Long.MAX_VALUE;

  private static final long ORIGIN = System.nanoTime() - 1;

  private Nanos() {}

  public static long now() {
    return System.nanoTime() - ORIGIN;
  }

  public static long plus(long a, long b) {
    long sum = a + b;
    return sum < 0 ? NEVER : sum;
  }

  public static long ofMillis(long millis) {
    return TimeUnit.MILLISECONDS.toNanos(millis);
  }

  /** Converts a socket timeout, where 0 means none. */
  public static long ofTimeout(int millis) {
    return millis == 0 ? NEVER : ofMillis(millis);
  }
}
