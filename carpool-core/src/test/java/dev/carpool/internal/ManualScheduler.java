package dev.carpool.internal;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntSupplier;

/** Time that moves only when told to. Tasks run on real threads, so that they can hang. */
final class ManualScheduler implements Scheduler {
  private static final ExecutorService THREADS =
      Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "test-worker");
        thread.setDaemon(true);
        return thread;
      });

  private record Due(long after, long order, Runnable task) {}

  /** The clock wraps round a second into every test. */
  private static final long ORIGIN = Long.MAX_VALUE - 1_000_000_001;

  final List<Throwable> escaped = new CopyOnWriteArrayList<>();
  private final ConcurrentSkipListSet<Due> timers =
      new ConcurrentSkipListSet<>(
          Comparator.comparingLong(Due::after).thenComparingLong(Due::order));
  private final AtomicLong order = new AtomicLong();
  private final AtomicLong elapsed = new AtomicLong();
  private final AtomicInteger running = new AtomicInteger();
  private final AtomicLong started = new AtomicLong();
  private final AtomicLong reads = new AtomicLong();
  private final IntSupplier hanging;
  private Executor executor = THREADS;
  private volatile boolean closed;
  int timersFired;

  ManualScheduler(IntSupplier hanging) {
    this.hanging = hanging;
  }

  /** Returns one that runs tasks on the caller, for simulations in which nothing blocks. */
  static ManualScheduler inline() {
    ManualScheduler scheduler = new ManualScheduler(() -> 0);
    scheduler.executor = Runnable::run;
    return scheduler;
  }

  @Override
  public long nanoTime() {
    reads.incrementAndGet();
    return ORIGIN + elapsed.get();
  }

  long reads() {
    return reads.get();
  }

  Duration elapsed() {
    return Duration.ofNanos(elapsed.get());
  }

  /**
   * Wakes only when unparked or due: a lost wake-up must hang the test, not be healed by polling.
   */
  @Override
  public void park(long nanos) {
    Thread thread = Thread.currentThread();
    Timer timer = schedule(nanos, () -> LockSupport.unpark(thread));
    LockSupport.park();
    timer.cancel();
  }

  @Override
  public void execute(Runnable task) {
    running.incrementAndGet();
    started.incrementAndGet();
    executor.execute(() -> {
      try {
        task.run();
      } catch (Throwable e) {
        escaped.add(e);
      } finally {
        running.decrementAndGet();
      }
    });
  }

  @Override
  public Timer schedule(long delayNanos, Runnable task) {
    Due due = new Due(elapsed.get() + Math.max(0, delayNanos), order.incrementAndGet(), task);
    if (!closed && delayNanos < Waiter.NO_DEADLINE) {
      timers.add(due);
    }
    return () -> timers.remove(due);
  }

  @Override
  public void close() {
    closed = true;
    timers.clear();
    settle();
  }

  /** Moves time on, running each timer at its moment and the work that it causes. */
  void advance(Duration time) {
    long end = elapsed.get() + time.toNanos();
    settle();
    for (Due due = next(end); due != null; due = next(end)) {
      elapsed.accumulateAndGet(due.after(), Math::max);
      timersFired++;
      due.task().run();
      settle();
    }
    elapsed.set(end);
  }

  /** Moves time on with nothing running, as when the process is stopped. */
  void freeze(Duration time) {
    settle();
    elapsed.addAndGet(time.toNanos());
  }

  /** Waits until every task has ended or hangs on purpose. */
  void settle() {
    long deadline = System.nanoTime() + Duration.ofSeconds(30).toNanos();
    while (true) {
      long before = started.get();
      if (running.get() <= hanging.getAsInt() && started.get() == before) {
        return;
      }
      if (System.nanoTime() - deadline > 0) {
        throw new AssertionError("The pool's tasks did not end");
      }
      LockSupport.parkNanos(20_000);
    }
  }

  private Due next(long end) {
    Due due = timers.floor(new Due(end, Long.MAX_VALUE, null));
    return due == null ? null : timers.pollFirst();
  }
}
