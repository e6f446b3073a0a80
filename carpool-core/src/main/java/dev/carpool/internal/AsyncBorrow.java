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

  AsyncBorrow(Stock<T> stock, Lender<T> lender, long waitNanos, boolean patient) {
    super(stock.scheduler.nanoTime(), lender.creationWait(waitNanos), patient);
    this.stock = stock;
    this.lender = lender;
    trace = lender.trace();
  }

  CompletableFuture<Lease<T>> start() {
    Scheduler.Timer timer =
        stock.scheduler.schedule(deadline - since, () -> stock.scheduler.execute(this::timeOut));
    var _ =
        future.whenComplete((lease, failure) -> {
          timer.cancel();
          stock.locked(() -> {
            stock.asyncBorrows.remove(this);
            stock.withdraw(this);
          });
        });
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

  private void queue() {
    stock.locked(() -> {
      outcome = null;
      if (!future.isDone()) {
        stock.asyncBorrows.add(this);
        stock.enqueue(this);
      }
    });
  }

  /** Also ends a borrow whose activation hangs. */
  private void timeOut() {
    if (!future.isDone()) {
      stock.locked(() -> stock.withdraw(this));
      future.completeExceptionally(lender.refusal(this, Reason.TIMEOUT, null));
    }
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
