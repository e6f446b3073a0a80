package dev.carpool.lettuce.internal.time;

import dev.carpool.lettuce.internal.call.Call;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;

/** How a client's callers wait for their calls: to the deadline itself, not to the timer's tick. */
public final class Waiting {
  // A borrower is alone once no waits have overlapped for this long. Others that are merely
  // between two calls need the cores too.
  private static final long ALONE_AFTER_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  private final Spinner spinner = new Spinner();
  // Borrowers that wait for a quick reply. They share no round trip, so while there are any, a
  // thread that yields only keeps a core from them.
  private final AtomicInteger borrowers = new AtomicInteger();
  private volatile long lastOverlap = System.nanoTime() - ALONE_AFTER_NANOS;

  /** Returns, or throws the call's failure, once it has ended. */
  public void await(Call<?, ?, ?> call) throws InterruptedException, ExecutionException {
    if (call.isDone()) {
      return;
    }
    if (Thread.currentThread().isVirtual()) {
      call.deadline().parkUntilNear();
      park(call);
    } else if (call.blockMillis() != 0) {
      park(call);
    } else {
      if (call.observer() == null) {
        awaitShared(call);
      } else {
        awaitAsBorrower(call);
      }
      spinner.waitEnded(System.nanoTime());
    }
  }

  private void awaitShared(Call<?, ?, ?> call) throws InterruptedException, ExecutionException {
    if (borrowers.get() == 0) {
      spinner.await(call);
    }
    park(call);
  }

  private void awaitAsBorrower(Call<?, ?, ?> call) throws InterruptedException, ExecutionException {
    try {
      if (borrowers.incrementAndGet() > 1) {
        lastOverlap = System.nanoTime();
      } else if (System.nanoTime() - lastOverlap >= ALONE_AFTER_NANOS) {
        spinner.await(call);
      }
      park(call);
    } finally {
      borrowers.decrementAndGet();
    }
  }

  private static void park(Call<?, ?, ?> call) throws InterruptedException, ExecutionException {
    while (!call.hasEnded() && !call.isDone()) {
      try {
        call.get(call.deadline().nanosLeft(), TimeUnit.NANOSECONDS);
      } catch (TimeoutException _) {
        call.deadline().expireIfDue();
      }
    }
  }
}
