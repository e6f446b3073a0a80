package dev.carpool.lettuce.internal.time;

import java.util.concurrent.Future;

/**
 * Lets a waiting platform thread yield for a moment before it parks. Waking a parked thread costs
 * the event loop more than the command itself, but yielding pays only while replies are quick, so
 * it stops when it keeps failing and is tried again now and then. Nor does it pay unless calls come
 * back to back: at part load it would burn the time that the cores have to spare.
 */
final class Spinner {
  private static final int YIELDS = 160;
  private static final long LONGEST_NANOS = 500_000;
  private static final int MOST_CREDIT = 256;
  private static final int COST_OF_FAILURE = 2;
  private static final int WAITS_BETWEEN_TRIALS = 1024;

  private static final long BACK_TO_BACK_NANOS = 20_000;
  private static final int LONGEST_RUN = 64;

  // Hints that threads update without order: a lost update changes nothing but the timing.
  private int credit = MOST_CREDIT;
  private long lastEnd = System.nanoTime();
  private int run;

  /** Notes that a platform thread's wait has ended. */
  void waitEnded(long now) {
    lastEnd = now;
  }

  /** Notes that a wait begins, and tells whether most of the recent ones followed another's end. */
  boolean isInRun(long now) {
    run =
        now - lastEnd < BACK_TO_BACK_NANOS ? Math.min(run + 1, LONGEST_RUN) : Math.max(run - 3, 0);
    return run > LONGEST_RUN / 2;
  }

  void await(Future<?> reply) {
    long start = System.nanoTime();
    if (!isInRun(start)) {
      return;
    }
    if (credit < 0) {
      credit = credit == -1 ? MOST_CREDIT / 16 : credit + 1;
      return;
    }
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
