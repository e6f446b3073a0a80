package dev.carpool.lettuce.internal.client;

import java.util.concurrent.TimeUnit;

/**
 * Spaces out a remedy that may not help, such as reconnecting to what is a replica on purpose. The
 * gap doubles for as long as the trouble lasts.
 */
final class Throttle {
  private static final long FIRST_GAP = TimeUnit.MILLISECONDS.toNanos(250);
  private static final long LONGEST_GAP = TimeUnit.SECONDS.toNanos(4);

  private long gap = FIRST_GAP;
  private long lastPass = System.nanoTime() - 2 * LONGEST_GAP;

  synchronized boolean tryPass() {
    long now = System.nanoTime();
    if (now - lastPass < gap) {
      return false;
    }
    gap = now - lastPass >= 2 * LONGEST_GAP ? FIRST_GAP : Math.min(2 * gap, LONGEST_GAP);
    lastPass = now;
    return true;
  }
}
