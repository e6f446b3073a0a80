package dev.carpool.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.lang.ref.WeakReference;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * A pool's timer thread.
 *
 * <p>The pool owns its timers and the thread refers to them weakly, so a pool that is dropped
 * unclosed can be collected. The thread ends when the next of its timers is due.
 *
 * <p>Most timers are cancelled within microseconds. They therefore wait on a stack for a moment,
 * and only those that survive it pay for the executor's lock and heap.
 */
final class Timers {
  private static final long STAGING = MILLISECONDS.toNanos(20);

  private final ScheduledThreadPoolExecutor executor;
  private final WeakReference<Timers> self = new WeakReference<>(this);
  private final Set<Task> submitted = ConcurrentHashMap.newKeySet();
  private final AtomicReference<@Nullable Task> staged = new AtomicReference<>();

  Timers(ThreadFactory threads) {
    executor = new ScheduledThreadPoolExecutor(1, threads, new ThreadPoolExecutor.DiscardPolicy());
    executor.setRemoveOnCancelPolicy(true);
  }

  Scheduler.Timer schedule(long delayNanos, Runnable action) {
    if (executor.isShutdown()) {
      return Scheduler.Timer.NONE;
    }
    Task task = new Task(delayNanos, action);
    if (delayNanos < 2 * STAGING) {
      task.submit();
      return task;
    }
    Task top;
    do {
      top = staged.get();
      task.below = firstLive(top);
    } while (!staged.compareAndSet(top, task));
    if (top == null) {
      new Task(STAGING, this::submitStaged).submit();
    }
    return task;
  }

  /** Drops cancelled tasks while they are in the cache. If the stack is taken, the push fails. */
  private static @Nullable Task firstLive(@Nullable Task top) {
    Task task = top;
    while (task != null && task.action == null) {
      task = task.below;
    }
    return task;
  }

  void close() {
    executor.shutdownNow();
    submitted.clear();
    staged.set(null);
  }

  private void submitStaged() {
    Task task = staged.getAndSet(null);
    while (task != null) {
      Task below = task.below;
      task.below = null;
      if (task.action != null) {
        task.submit();
      }
      task = below;
    }
  }

  private final class Task implements Scheduler.Timer {
    private final long due;
    private @Nullable Task below;
    private volatile @Nullable Runnable action;
    private volatile @Nullable Future<?> future;

    Task(long delayNanos, Runnable action) {
      this.due = System.nanoTime() + delayNanos;
      this.action = action;
    }

    void submit() {
      submitted.add(this);
      Trigger trigger = new Trigger(new WeakReference<>(this), self, executor);
      future = executor.schedule(trigger, due - System.nanoTime(), NANOSECONDS);
      if (action == null) {
        cancel();
      }
    }

    void run() {
      submitted.remove(this);
      Runnable present = action;
      if (present != null) {
        present.run();
      }
    }

    @Override
    public void cancel() {
      action = null;
      Future<?> scheduled = future;
      if (scheduled != null) {
        scheduled.cancel(false);
        submitted.remove(this);
      }
    }
  }

  /** What the executor holds in place of a task. */
  private record Trigger(
      WeakReference<Task> task, WeakReference<Timers> owner, ExecutorService executor)
      implements Runnable {
    @Override
    public void run() {
      Task present = task.get();
      if (present != null) {
        present.run();
      } else if (owner.refersTo(null)) {
        executor.shutdownNow();
      }
    }
  }
}
