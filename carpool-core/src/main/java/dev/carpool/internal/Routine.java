package dev.carpool.internal;

/** A task that repeats on a worker, with a pause between runs that can change at any time. */
final class Routine {
  private final Scheduler scheduler;
  private final Runnable task;

  // Guarded by this.
  private long pause;
  private Scheduler.Timer next = Scheduler.Timer.NONE;

  Routine(Scheduler scheduler, Runnable task) {
    this.scheduler = scheduler;
    this.task = task;
  }

  synchronized void repeatEvery(long nanos) {
    if (nanos != pause) {
      pause = nanos;
      scheduleNext();
    }
  }

  private synchronized void scheduleNext() {
    next.cancel();
    next = scheduler.schedule(pause, () -> scheduler.execute(this::run));
  }

  private void run() {
    try {
      task.run();
    } finally {
      scheduleNext();
    }
  }
}
