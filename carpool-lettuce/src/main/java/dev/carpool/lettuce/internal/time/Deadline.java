package dev.carpool.lettuce.internal.time;

import dev.carpool.lettuce.internal.call.Call;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** The clock of one call. Any thread may move or stop it. */
public final class Deadline {
  // This close to the end, a caller keeps the time itself. It is several ticks of the timer.
  private static final long NEAR_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  private static final long AFTER_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(1);

  private static final AtomicReferenceFieldUpdater<Deadline, @Nullable Thread> PARKED =
      AtomicReferenceFieldUpdater.newUpdater(Deadline.class, Thread.class, "parked");

  private final Call<?, ?, ?> call;
  private final Timekeeper timekeeper;
  private final long budgetNanos;
  private volatile @Nullable Thread parked;
  private volatile long due;
  private volatile Timekeeper.@Nullable Page page;
  // Written before the page, and read after it.
  private int slot;
  private volatile boolean expiring;
  // Under the monitor. Each extends the deadline once.
  private boolean relaxed;
  private boolean paused;
  // Under the monitor. What has been added for a Sentinel failover's pause of writes.
  private int heldMillis;

  public Deadline(Call<?, ?, ?> call, Timekeeper timekeeper, long budgetNanos) {
    this.call = call;
    this.timekeeper = timekeeper;
    this.budgetNanos = budgetNanos;
    this.due = System.nanoTime() + budgetNanos;
  }

  public long budgetNanos() {
    return budgetNanos;
  }

  public long nanosLeft() {
    return due - System.nanoTime();
  }

  /** Adds a wait that is not the call's fault. Only before it is queued. */
  public void extend(long waitNanos) {
    long before = due;
    due = before + Math.min(waitNanos, Timeouts.NONE);
  }

  /** Gives the call its whole time again, counted from the given {@code nanoTime}. */
  public void restartAt(long start) {
    due = start + budgetNanos;
  }

  /** Has the call expire when it is due, whether or not anyone waits for it. Called once. */
  public void start() {
    if (budgetNanos != Timeouts.NONE && !call.hasEnded()) {
      timekeeper.watch(this);
    }
  }

  void enteredOn(Timekeeper.Page entered, int at) {
    slot = at;
    page = entered;
    if (call.hasEnded()) {
      entered.strike(at);
    }
  }

  /** Takes the end of the call. */
  public void stop() {
    Timekeeper.Page entered = page;
    if (entered != null) {
      entered.strike(slot);
    }
    wake();
  }

  /** Takes a tick of the timer. */
  void check(long now, Executor expirer) {
    long left = due - now;
    if (left <= NEAR_NANOS) {
      wake();
    }
    if (left <= 0 && !expiring) {
      expiring = true;
      expirer.execute(this::expireIfDue);
    }
  }

  void expireIfDue() {
    if (isOver()) {
      call.expire();
    } else {
      expiring = false;
    }
  }

  private synchronized boolean isOver() {
    long now = System.nanoTime();
    if (due - now > 0) {
      return false;
    }
    long issued = due - budgetNanos - TimeUnit.MILLISECONDS.toNanos(heldMillis);
    int held = (int) Math.ceilDiv(call.heldOfLast(now - issued), 1_000_000);
    if (held > heldMillis) {
      due = now + TimeUnit.MILLISECONDS.toNanos(held - heldMillis);
      heldMillis = held;
    } else if (!relaxed && call.relaxation() > 0) {
      relaxed = true;
      due = now + call.relaxation();
    } else if (!paused && timekeeper.wasJustPaused(now)) {
      // The reply may lie unread in the socket.
      paused = true;
      due = now + Math.min(budgetNanos, AFTER_PAUSE_NANOS);
    }
    return due - now <= 0;
  }

  void failCall(String why) {
    call.fail(why, null);
  }

  /**
   * Parks until the call is over, its deadline is near or the thread is interrupted. It sets no
   * alarm of its own, which for a virtual thread is a task for another thread and a wake-up of it.
   */
  void parkUntilNear() {
    Thread caller = Thread.currentThread();
    if (page != null && nanosLeft() > NEAR_NANOS && PARKED.compareAndSet(this, null, caller)) {
      while (caller.equals(parked)
          && timekeeper.isTicking()
          && !(call.hasEnded() || call.isDone() || caller.isInterrupted())) {
        LockSupport.park(call);
      }
      PARKED.compareAndSet(this, caller, null);
    }
  }

  public void wake() {
    if (parked != null) {
      LockSupport.unpark(PARKED.getAndSet(this, null));
    }
  }
}
