package dev.carpool.internal;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A call into the user's code on one of the pool's threads, which is interrupted if overdue. */
final class Job {
  // Guarded by this, so that an interrupt cannot reach a thread that has moved on.
  private @Nullable Thread runner;
  private boolean aborted;

  /**
   * Runs {@code call} and then, safe from the interrupt, the bookkeeping that it returns. If the
   * call takes too long, {@code overdue} runs on the timer; the bookkeeping still follows later.
   */
  void start(Scheduler scheduler, long timeoutNanos, Supplier<Runnable> call, Runnable overdue) {
    Scheduler.Timer timer =
        scheduler.schedule(
            timeoutNanos,
            () -> {
              overdue.run();
              abort();
            });
    scheduler.execute(() -> {
      attach();
      Runnable bookkeeping = call.get();
      detach();
      timer.cancel();
      bookkeeping.run();
    });
  }

  synchronized boolean isRunningHere() {
    return runner == Thread.currentThread();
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
