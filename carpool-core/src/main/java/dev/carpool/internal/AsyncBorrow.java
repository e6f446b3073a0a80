package dev.carpool.internal;

import dev.carpool.CloseReason;
import dev.carpool.Lease;
import dev.carpool.PoolException.Reason;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A waiter with a future in place of a parked thread. The future completes on a worker, so that
 * what depends on it can hold up neither the timer nor the thread that returned the object.
 */
final class AsyncBorrow<T> extends Waiter<T> {
  private final Stock<T> stock;
  private final Lender<T> lender;
  private final @Nullable Throwable trace;
  private final CompletableFuture<Lease<T>> future = new CompletableFuture<>();

  /** Guarded by the stock's lock. */
  private Scheduler.Timer timer = Scheduler.Timer.NONE;

  AsyncBorrow(Stock<T> stock, Lender<T> lender, long maxWait, WaitLimit limit, boolean patient) {
    super(stock.scheduler.nanoTime(), maxWait, limit, patient);
    this.stock = stock;
    this.lender = lender;
    trace = lender.trace();
  }

  CompletableFuture<Lease<T>> start() {
    var unused =
        future.whenComplete((lease, failure) ->
            stock.locked(() -> {
              timer.cancel();
              stock.asyncBorrows.remove(this);
              stock.withdraw(this);
            }));
    queue();
    return future;
  }

  @Override
  boolean isParked() {
    return false;
  }

  @Override
  void wake() {
    stock.scheduler.execute(this::finish);
  }

  /** Ends a borrow that is being activated as the pool closes. Needs the stock's lock. */
  void abort() {
    if (outcome instanceof Served<T> served && served.entry().move(served.ticket(), Entry.GONE)) {
      stock.destroyer.destroy(served.entry(), CloseReason.POOL_CLOSED);
      stock.inBackground(
          () -> future.completeExceptionally(lender.refusal(this, Reason.CLOSED, null)));
    }
  }

  /** Ends this borrow if it is the one whose activation of the entry hangs. Needs the lock. */
  void failIfActivating(Entry<T> entry) {
    if (outcome instanceof Served<T> served && served.entry() == entry) {
      stock.inBackground(
          () -> future.completeExceptionally(lender.refusal(this, Reason.UNFIT, null)));
    }
  }

  private void queue() {
    stock.locked(() -> {
      outcome = null;
      if (!future.isDone()) {
        if (stock.asyncBorrows.add(this)) {
          setTimer(timeLeft(stock.scheduler.nanoTime()));
        }
        stock.enqueue(this);
        stock.patrol.arm();
      }
    });
  }

  private void setTimer(long delay) {
    timer = stock.scheduler.schedule(delay, () -> stock.locked(this::timeOut));
  }

  private void timeOut() {
    if (future.isDone()) {
      return;
    }
    if (limit != WaitLimit.DEADLINE) {
      stock.expire(this);
      setTimer(Futures.MOMENT);
      return;
    }
    // A deadline also ends a borrow that has left the line, and whose activation hangs.
    stock.withdraw(this);
    Throwable cause = stock.creator.failureSince(this);
    stock.inBackground(
        () -> future.completeExceptionally(lender.refusal(this, Reason.TIMEOUT, cause)));
  }

  private void finish() {
    Entry<T> entry;
    try {
      entry = lender.accept(this, Objects.requireNonNull(outcome), trace);
    } catch (RuntimeException e) {
      future.completeExceptionally(e);
      return;
    }
    if (entry == null) {
      queue();
      return;
    }
    Lease<T> lease = new Loan<>(lender, entry);
    if (!future.complete(lease)) {
      lease.close();
    }
  }
}
