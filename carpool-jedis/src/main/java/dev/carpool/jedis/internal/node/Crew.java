package dev.carpool.jedis.internal.node;

import dev.carpool.jedis.internal.time.Watchdog;
import dev.carpool.redis.time.Nanos;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** A fleet's threads: the watchdog, and workers that come with the load and leave after it. */
public final class Crew implements Executor, AutoCloseable {
  private static final long IDLE_SECONDS = 10;
  private static final long EXIT_WAIT = Nanos.ofMillis(1000);

  private final String name;
  private final ClassLoader loader = Thread.currentThread().getContextClassLoader();
  private final Watchdog watchdog = new Watchdog();
  private final Set<Thread> threads = ConcurrentHashMap.newKeySet();
  private final AtomicInteger numbers = new AtomicInteger();
  private final ExecutorService workers =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          IDLE_SECONDS,
          TimeUnit.SECONDS,
          new SynchronousQueue<>(),
          task -> thread(task, "driver-" + numbers.incrementAndGet()));

  Crew(String name) {
    this.name = name;
    thread(watchdog, "watchdog").start();
  }

  public Watchdog watchdog() {
    return watchdog;
  }

  /** Runs a task at once on a platform thread. Only {@link #close} interrupts it. */
  @Override
  public void execute(Runnable task) {
    workers.execute(task);
  }

  private Thread thread(Runnable task, String role) {
    threads.removeIf(thread -> thread.getState() == Thread.State.TERMINATED);
    // Whichever caller happens to start a thread must leave nothing of its own in it.
    Thread thread = new Thread(null, task, "carpool-" + name + "-" + role, 0, false);
    thread.setDaemon(true);
    thread.setContextClassLoader(loader);
    threads.add(thread);
    return thread;
  }

  @Override
  public void close() {
    boolean interrupted = Thread.interrupted();
    workers.shutdownNow();
    watchdog.stop();
    long deadline = Nanos.now() + EXIT_WAIT;
    try {
      for (Thread thread : threads) {
        if (!thread.equals(Thread.currentThread())) {
          TimeUnit.NANOSECONDS.timedJoin(thread, deadline - Nanos.now());
        }
      }
    } catch (InterruptedException interrupt) {
      interrupted = true;
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
