package dev.carpool.testing;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;

/** The kinds of thread that callers run on. */
public enum Threads {
  PLATFORM,
  VIRTUAL;

  private static final Duration DEFAULT_LIMIT = Duration.ofMinutes(2);
  private static final int FAILURES_SHOWN = 5;

  /** The work of one caller among many. */
  @FunctionalInterface
  public interface Caller {
    /** Runs the caller with this index, counted from 0. */
    void run(int index) throws Exception;
  }

  /** Makes daemon threads of this kind. */
  public ThreadFactory factory() {
    return (this == PLATFORM ? Thread.ofPlatform().daemon() : Thread.ofVirtual()).factory();
  }

  /** Runs a task on a new thread. {@code cancel(true)} on the result interrupts it. */
  public <T> Future<T> submit(Callable<T> task) {
    var future = new FutureTask<>(task);
    factory().newThread(future).start();
    return future;
  }

  /** As {@link #run(int, Duration, Caller)}, with a limit of two minutes. */
  public void run(int callers, Caller caller) {
    run(callers, DEFAULT_LIMIT, caller);
  }

  /**
   * Starts the callers together, each on its own thread, and waits for all of them.
   *
   * @throws AssertionError if any threw, with the first failure as its cause; or if any still runs
   *     at the limit, with that thread's stack, after interrupting them all
   */
  public void run(int callers, Duration limit, Caller caller) {
    Queue<Throwable> failures = new ConcurrentLinkedQueue<>();
    var started = new CountDownLatch(callers);
    ThreadFactory factory = factory();
    List<Thread> threads = new ArrayList<>();
    for (int i = 0; i < callers; i++) {
      int index = i;
      Thread thread =
          factory.newThread(() -> {
            try {
              started.countDown();
              started.await();
              caller.run(index);
            } catch (Throwable failure) {
              failures.add(failure);
            }
          });
      thread.setName("caller-" + index);
      threads.add(thread);
      thread.start();
    }
    try {
      join(threads, limit, failures);
      rethrow(List.copyOf(failures), callers);
    } finally {
      threads.forEach(Thread::interrupt);
    }
  }

  private static void join(List<Thread> threads, Duration limit, Queue<Throwable> failures) {
    long deadline = System.nanoTime() + limit.toNanos();
    for (Thread thread : threads) {
      try {
        TimeUnit.NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new AssertionError("Interrupted while waiting for " + thread.getName(), e);
      }
      if (thread.isAlive()) {
        var hung = new AssertionError(thread.getName() + " still runs after " + limit);
        hung.setStackTrace(thread.getStackTrace());
        failures.add(hung);
      }
    }
  }

  private static void rethrow(List<Throwable> failures, int callers) {
    if (failures.isEmpty()) {
      return;
    }
    Throwable first = failures.get(0);
    var error =
        new AssertionError(failures.size() + " of " + callers + " callers failed: " + first, first);
    failures.stream().limit(FAILURES_SHOWN).skip(1).forEach(error::addSuppressed);
    throw error;
  }
}
