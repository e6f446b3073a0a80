package dev.carpool.lettuce.internal;

import io.lettuce.core.resource.ClientResources;
import io.netty.util.Timeout;
import io.netty.util.TimerTask;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The clock of one call, on Lettuce's timer. Any thread may restart or stop it. */
final class Deadline implements TimerTask {
  private final Call<?, ?, ?> call;
  private final ClientResources resources;
  private final long budgetNanos;
  private volatile long due;
  private volatile @Nullable Timeout alarm;

  Deadline(Call<?, ?, ?> call, ClientResources resources, long budgetNanos) {
    this.call = call;
    this.resources = resources;
    this.budgetNanos = budgetNanos;
    this.due = System.nanoTime() + budgetNanos;
  }

  long budgetNanos() {
    return budgetNanos;
  }

  long nanosLeft() {
    return due - System.nanoTime();
  }

  /** Gives the call its whole time again, counted from the end of a wait that is not its fault. */
  void restartAfter(long waitNanos) {
    due = System.nanoTime() + Math.min(waitNanos, Timeouts.NONE) + budgetNanos;
    start();
  }

  void start() {
    stop();
    if (budgetNanos != Timeouts.NONE && !call.hasEnded()) {
      alarm = resources.timer().newTimeout(this, nanosLeft(), TimeUnit.NANOSECONDS);
      if (call.hasEnded()) {
        stop();
      }
    }
  }

  void stop() {
    Timeout pending = alarm;
    if (pending != null) {
      pending.cancel();
    }
  }

  @Override
  public void run(Timeout fired) {
    if (nanosLeft() > 0) {
      start();
    } else {
      // The user's callbacks must not hold up the timer.
      resources.eventExecutorGroup().execute(call::expire);
    }
  }
}
