package dev.carpool.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.carpool.Carpool;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One timer thread, and workers that exist only while there is work. */
final class ThreadScheduler implements Scheduler {
  private static final Logger LOG = LoggerFactory.getLogger(Carpool.class);
  private static final long CLOSE_WAIT = SECONDS.toNanos(2);

  private final Set<Thread> threads = ConcurrentHashMap.newKeySet();
  private final Timers timers;
  private final ThreadPoolExecutor workers;
  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();

  /**
   * Whether a worker is on its way to the queue. Calling one at a time means that a burst of quick
   * tasks needs few threads, while no task ever waits behind a blocked one.
   */
  private final AtomicBoolean workerCalled = new AtomicBoolean();

  ThreadScheduler(String poolName) {
    String prefix = "carpool-" + poolName;
    timers = new Timers(daemons(prefix + "-timer-", threads));
    workers =
        new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            1,
            SECONDS,
            new SynchronousQueue<>(),
            daemons(prefix + "-worker-", threads));
  }

  @Override
  public long nanoTime() {
    return System.nanoTime();
  }

  @Override
  public void park(long nanos) {
    if (nanos >= Waiter.NO_DEADLINE) {
      LockSupport.park(this);
    } else {
      LockSupport.parkNanos(this, nanos);
    }
  }

  @Override
  public void execute(Runnable task) {
    tasks.add(task);
    callWorker();
  }

  @Override
  public Timer schedule(long delayNanos, Runnable task) {
    return delayNanos >= Waiter.NO_DEADLINE ? Timer.NONE : timers.schedule(delayNanos, task);
  }

  @Override
  public void close() {
    long deadline = System.nanoTime() + CLOSE_WAIT;
    boolean interrupted = Thread.interrupted();
    timers.close();
    try {
      // Until the queue is empty it may need more workers, which a stopped executor would refuse.
      while (!tasks.isEmpty() && deadline - System.nanoTime() > 0) {
        Thread.sleep(1);
      }
      workers.shutdown();
      for (Thread thread : threads) {
        if (!thread.equals(Thread.currentThread())) {
          NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
        }
      }
    } catch (InterruptedException _) {
      interrupted = true;
      workers.shutdown();
    }
    threads.stream()
        .filter(thread -> !thread.equals(Thread.currentThread()))
        .forEach(Thread::interrupt);
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private void callWorker() {
    if (!tasks.isEmpty() && workerCalled.compareAndSet(false, true)) {
      try {
        workers.execute(this::work);
      } catch (RejectedExecutionException _) {
        drainAfterClose();
      } catch (OutOfMemoryError noThread) {
        // Throwing would cost the caller's other wake-ups. The next task tries again.
        workerCalled.set(false);
        LOG.warn("A pool could not start a thread", noThread);
      }
    }
  }

  private void work() {
    workerCalled.set(false);
    for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
      callWorker();
      task.run();
      Thread.interrupted(); // One task's interrupt is not the next one's.
    }
  }

  private void drainAfterClose() {
    workerCalled.set(false);
    for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
      task.run();
    }
  }

  /**
   * Threads get the class loader of whoever opened the pool, and nothing of whoever starts them. An
   * idle thread must not refer to the scheduler, or a dropped pool would never be collected.
   */
  private static ThreadFactory daemons(String prefix, Set<Thread> threads) {
    ClassLoader loader = Thread.currentThread().getContextClassLoader();
    AtomicInteger count = new AtomicInteger();
    return task -> {
      Thread thread = new Thread(null, task, prefix + count.incrementAndGet(), 0, false);
      thread.setDaemon(true);
      thread.setContextClassLoader(loader);
      threads.removeIf(old -> old.getState() == Thread.State.TERMINATED);
      threads.add(thread);
      return thread;
    };
  }
}
