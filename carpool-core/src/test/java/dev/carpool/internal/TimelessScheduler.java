package dev.carpool.internal;

import java.util.concurrent.locks.LockSupport;

/** For the model check: time stands still, and tasks run on the caller. */
final class TimelessScheduler implements Scheduler {
  @Override
  public long nanoTime() {
    return 0;
  }

  @Override
  public void park(long nanos) {
    LockSupport.park();
  }

  @Override
  public void execute(Runnable task) {
    task.run();
  }

  @Override
  public Timer schedule(long delayNanos, Runnable task) {
    return Timer.NONE;
  }

  @Override
  public void close() {}
}
