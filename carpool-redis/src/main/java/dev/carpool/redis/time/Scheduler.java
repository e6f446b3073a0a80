package dev.carpool.redis.time;

import java.util.concurrent.Executor;

/**
 * A clock, and tasks that run one at a time in the order in which they fall due. State that only
 * such tasks touch needs no lock. A task must not block.
 */
public interface Scheduler extends Executor {
  /** Returns the time in nanoseconds, as {@link Nanos#now} does. */
  long now();

  /** Runs a task after a delay in nanoseconds, unless the scheduler has stopped by then. */
  void schedule(Runnable task, long delay);

  @Override
  default void execute(Runnable task) {
    schedule(task, 0);
  }
}
