package dev.carpool.lettuce.internal.time;

import java.util.concurrent.Future;

/**
 * Lets a waiting platform thread yield for a moment before it parks. Waking a parked thread costs
 * the event loop more than the command itself, but yielding pays only while replies are quick, so
 * it stops when it keeps failing and is tried again now and then.
 */
final class Spinner {
  private static final int YIELDS = 160;
  private static final long LONGEST_NANOS = 500_000;
  private static final int MOST_CREDIT = 256;
  private static final int COST_OF_FAILURE = 2;
  private static final int WAITS_BETWEEN_TRIALS = 1024;

  // A hint that threads update without order: a lost update changes nothing but the timing.
  private int credit = MOST_CREDIT;

  void await(Future<?> reply) {
    if (credit < 0) {
      credit = credit == -1 ? MOST_CREDIT / 16 : credit + 1;
      return;
    }
    long start = System.nanoTime();
    for (int i = 0; i < YIELDS; i++) {
      yieldCore();
      if (System.nanoTime() - start > LONGEST_NANOS) {
        break;
      }
      if (reply.isDone()) {
        if (credit < MOST_CREDIT) {
          credit++;
        }
        return;
      }
    }
    int left = credit - COST_OF_FAILURE;
    credit = left < 0 ? -WAITS_BETWEEN_TRIALS : left;
  }

  @SuppressWarnings("ThreadPriorityCheck") // Nothing but speed depends on the scheduler's choice.
  private static void yieldCore() {
    Thread.yield();
  }
}
