package dev.carpool.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.carpool.Carpool;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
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
  private final ScheduledThreadPoolExecutor timer;
  private final ThreadPoolExecutor workers;
  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();

  /**
   * Whether a worker is on its way to the queue. Calling one at a time means that a burst of quick
   * tasks needs few threads, while no task ever waits behind a blocked one.
   */
  private final AtomicBoolean workerCalled = new AtomicBoolean();

  ThreadScheduler(String poolName) {
    String prefix = "carpool-" + poolName;
    timer =
        new ScheduledThreadPoolExecutor(
            1, daemons(prefix + "-timer-"), new ThreadPoolExecutor.DiscardPolicy());
    timer.setRemoveOnCancelPolicy(true);
    workers =
        new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            1,
            SECONDS,
            new SynchronousQueue<>(),
            daemons(prefix + "-worker-"),
            (rejected, executor) -> drainAfterClose());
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
    if (delayNanos >= Waiter.NO_DEADLINE) {
      return Timer.NONE;
    }
    Future<?> scheduled = timer.schedule(task, delayNanos, NANOSECONDS);
    return () -> scheduled.cancel(false);
  }

  @Override
  public void close() {
    long deadline = System.nanoTime() + CLOSE_WAIT;
    boolean interrupted = Thread.interrupted();
    timer.shutdownNow();
    try {
      // Until the queue is empty it may need more workers, which a stopped executor would refuse.
      while (!tasks.isEmpty() && deadline - System.nanoTime() > 0) {
        Thread.sleep(1);
      }
      workers.shutdown();
      for (Thread thread : threads) {
        if (thread != Thread.currentThread()) {
          NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
        }
      }
    } catch (InterruptedException e) {
      interrupted = true;
      workers.shutdown();
    }
    threads.stream().filter(thread -> thread != Thread.currentThread()).forEach(Thread::interrupt);
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private void callWorker() {
    if (!tasks.isEmpty() && workerCalled.compareAndSet(false, true)) {
      try {
        workers.execute(this::work);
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
   * Threads get the class loader of whoever opened the pool, and nothing of whoever starts them.
   */
  private ThreadFactory daemons(String prefix) {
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
