package dev.carpool.internal;

/** A pool's time and threads; tests supply their own. */
interface Scheduler {
  long nanoTime();

  /**
   * Parks the caller for at most this long, as {@code LockSupport} does; {@link Waiter#NO_DEADLINE}
   * sets no timer.
   */
  void park(long nanos);

  /**
   * Runs a task that may block, without holding up any other. After close, runs it on the caller.
   */
  void execute(Runnable task);

  /**
   * Runs a task that is quick and calls no user's code, after a delay. After close, or with {@link
   * Waiter#NO_DEADLINE}, drops it.
   */
  Timer schedule(long delayNanos, Runnable task);

  /** Lets the started tasks finish, for a bounded time, and stops the threads. */
  void close();

  /** A scheduled task. */
  interface Timer {
    Timer NONE = () -> {};

    void cancel();
  }
}
