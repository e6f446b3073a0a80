package dev.carpool.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.Random;

/** The growing, jittered pause between attempts while creation fails. Needs the pool's lock. */
final class BackOff {
  private static final long FIRST = MILLISECONDS.toNanos(20);
  private static final long LONGEST = MILLISECONDS.toNanos(500);

  private final Random jitter;
  private boolean active;

  /** Zero until the first failure. */
  private long pause;

  private long failedAt;
  private long nextTurnAt;

  BackOff(Random jitter) {
    this.jitter = jitter;
  }

  boolean isActive() {
    return active;
  }

  /** Tells whether this failure begins an outage. A quick relapse goes on with the old one. */
  boolean failed(long now) {
    boolean begins = !active && (pause == 0 || now - failedAt >= 2 * LONGEST);
    if (!active) {
      active = true;
      pause(begins ? FIRST : pause, now);
    }
    failedAt = now;
    return begins;
  }

  void succeeded() {
    active = false;
  }

  /** Returns how long it is until the next turn, or 0 if that has come. */
  long timeToTurn(long now) {
    return Math.max(0, nextTurnAt - now);
  }

  void takeTurn(long now) {
    pause(Math.min(LONGEST, pause * 2), now);
  }

  private void pause(long nanos, long now) {
    pause = nanos;
    nextTurnAt = now + jitter.nextLong(nanos / 2, nanos);
  }
}
