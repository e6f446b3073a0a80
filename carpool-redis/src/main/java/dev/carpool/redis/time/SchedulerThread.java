package dev.carpool.redis.time;

import java.time.Duration;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A scheduler on a thread that runs no user's code. The thread starts with the first task. */
public final class SchedulerThread implements Scheduler, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SchedulerThread.class);
  private static final Duration EXIT_WAIT = Duration.ofSeconds(1);

  private final ScheduledThreadPoolExecutor executor;
  private volatile @Nullable Thread thread;

  /** Takes the thread's name. */
  public SchedulerThread(String name) {
    ClassLoader loader = Thread.currentThread().getContextClassLoader();
    executor =
        new ScheduledThreadPoolExecutor(
            1,
            tasks -> {
              Thread made =
                  Thread.ofPlatform()
                      .name(name)
                      .daemon()
                      .inheritInheritableThreadLocals(false)
                      .unstarted(tasks);
              made.setContextClassLoader(loader);
              thread = made;
              return made;
            },
            new ThreadPoolExecutor.DiscardPolicy());
    executor.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
  }

  @Override
  public long now() {
    return Nanos.now();
  }

  @Override
  public void schedule(Runnable task, long delay) {
    var _ = executor.schedule(() -> run(task), delay, TimeUnit.NANOSECONDS);
  }

  private void run(Runnable task) {
    try {
      task.run();
    } catch (RuntimeException failure) {
      if (!executor.isShutdown()) {
        LOG.warn("A task of {} failed", Thread.currentThread().getName(), failure);
      }
    }
  }

  /** Runs the tasks that are due, drops the others, and waits a moment for the thread to end. */
  @Override
  public void close() {
    executor.shutdown();
    Thread started = thread;
    if (started == null || started.equals(Thread.currentThread()) || !started.isAlive()) {
      return;
    }
    boolean interrupted = Thread.interrupted();
    try {
      started.join(EXIT_WAIT);
    } catch (InterruptedException _) {
      interrupted = true;
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
