package dev.carpool.internal;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A call into the user's code which is interrupted if overdue. */
final class Job {
  // Guarded by this, so that an interrupt cannot reach a thread that has moved on.
  private @Nullable Thread runner;
  private boolean aborted;

  /**
   * Runs {@code call} and then, safe from the interrupt, the bookkeeping that it returns. If the
   * call takes too long, {@code overdue} runs on the timer; the bookkeeping still follows later.
   */
  void start(Scheduler scheduler, long timeoutNanos, Supplier<Runnable> call, Runnable overdue) {
    scheduler.execute(timed(scheduler, timeoutNanos, call, overdue));
  }

  /** Starts the timer, and returns the rest of {@link #start} for the caller to run. */
  Runnable timed(
      Scheduler scheduler, long timeoutNanos, Supplier<Runnable> call, Runnable overdue) {
    Scheduler.Timer timer =
        scheduler.schedule(
            timeoutNanos,
            () -> {
              overdue.run();
              abort();
            });
    return () -> {
      attach();
      Runnable bookkeeping = call.get();
      detach();
      timer.cancel();
      bookkeeping.run();
    };
  }

  synchronized boolean isRunningHere() {
    return Thread.currentThread().equals(runner);
  }

  synchronized void abort() {
    aborted = true;
    if (runner != null) {
      runner.interrupt();
    }
  }

  private synchronized void attach() {
    runner = Thread.currentThread();
    if (aborted) {
      runner.interrupt();
    }
  }

  private synchronized void detach() {
    runner = null;
    if (aborted) {
      Thread.interrupted();
    }
  }
}
