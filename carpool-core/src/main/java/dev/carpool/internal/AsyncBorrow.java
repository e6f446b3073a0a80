package dev.carpool.internal;

import dev.carpool.Carpool;
import dev.carpool.CloseReason;
import dev.carpool.Lease;
import dev.carpool.PoolConfig;
import dev.carpool.PoolException.Reason;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A waiter with a future in place of a parked thread. The future completes on a worker, so that
 * what depends on it can hold up neither the timer nor the thread that returned the object.
 */
final class AsyncBorrow<T> extends Waiter<T> {
  private final @Nullable Throwable trace;
  private final CompletableFuture<Lease<T>> future = new CompletableFuture<>();

  /** Changes only as the borrow first queues, if its key has another stock by then. */
  private volatile Stock<T> stock;

  /** Guarded by the pool's lock. */
  private Scheduler.Timer timer = Scheduler.Timer.NONE;

  private AsyncBorrow(Stock<T> stock, long maxWait, WaitLimit limit, boolean patient) {
    super(stock.scheduler.nanoTime(), maxWait, limit, patient);
    this.stock = stock;
    trace = stock.lender.trace();
  }

  /** See {@link Carpool#borrowAsync()}. */
  static <T> CompletableFuture<Lease<T>> start(Stock<T> stock) {
    PoolConfig config = stock.config();
    return start(stock, config.maxWaitNanos(), WaitLimit.of(config), config.blockWhenExhausted());
  }

  /** See {@link Carpool#borrowAsync(Duration)}. */
  static <T> CompletableFuture<Lease<T>> start(Stock<T> stock, Duration maxWait) {
    return start(stock, nanos(maxWait), WaitLimit.DEADLINE, true);
  }

  /** See {@link Carpool#borrowAsyncInLine}. */
  static <T> CompletableFuture<Lease<T>> startInLine(Stock<T> stock) {
    PoolConfig config = stock.config();
    return config.maxWait().isZero()
        ? start(stock, StallDetector.LONGEST_STALL, WaitLimit.STALL, true)
        : start(stock, config.maxWaitNanos(), WaitLimit.of(config), true);
  }

  private static <T> CompletableFuture<Lease<T>> start(
      Stock<T> stock, long maxWait, WaitLimit limit, boolean patient) {
    if (stock.config().removeAbandonedOnBorrow()) {
      stock.scheduler.execute(() -> stock.shared.leaks.removeForBorrower(stock));
    }
    Lease<T> ready = stock.calls.onBorrow ? null : stock.lender.tryBorrow();
    if (ready != null) {
      return CompletableFuture.completedFuture(ready);
    }
    AsyncBorrow<T> borrow = new AsyncBorrow<>(stock, maxWait, limit, patient);
    var _ = borrow.future.whenComplete((_, _) -> borrow.leave());
    borrow.queue();
    return borrow.future;
  }

  private void leave() {
    stock.locked(() -> {
      timer.cancel();
      stock.asyncBorrows.remove(this);
      stock.withdraw(this);
    });
  }

  @Override
  boolean isParked() {
    return false;
  }

  @Override
  void wake() {
    stock.scheduler.execute(this::finish);
  }

  /** Ends a borrow that is being activated as the pool closes. Needs the pool's lock. */
  void abort() {
    if (outcome instanceof Served<T> served && served.entry().move(served.ticket(), Entry.GONE)) {
      stock.destroyer.destroy(served.entry(), CloseReason.POOL_CLOSED);
      stock.inBackground(
          () -> future.completeExceptionally(stock.lender.refusal(this, Reason.CLOSED, null)));
    }
  }

  /** Ends this borrow if it is the one whose activation of the entry hangs. Needs the lock. */
  void failIfActivating(Entry<T> entry) {
    if (outcome instanceof Served<T> served && served.entry().equals(entry)) {
      stock.inBackground(
          () -> future.completeExceptionally(stock.lender.refusal(this, Reason.UNFIT, null)));
    }
  }

  private void queue() {
    var _ =
        stock.computeAttached(attached -> {
          outcome = null;
          if (!future.isDone()) {
            stock = attached;
            if (attached.asyncBorrows.add(this)) {
              setTimer(timeLeft(attached.scheduler.nanoTime()));
            }
            attached.enqueue(this);
            attached.patrol.arm();
          }
          return attached;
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
        () -> future.completeExceptionally(stock.lender.refusal(this, Reason.TIMEOUT, cause)));
  }

  private void finish() {
    Entry<T> entry;
    try {
      entry = stock.lender.accept(this, Objects.requireNonNull(outcome), trace);
    } catch (RuntimeException e) {
      future.completeExceptionally(e);
      return;
    }
    if (entry == null) {
      queue();
      return;
    }
    Lease<T> lease = new Loan<>(stock.lender, entry);
    if (!future.complete(lease)) {
      lease.close();
    }
  }
}
