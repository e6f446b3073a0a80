package dev.carpool.internal;

import dev.carpool.PoolConfig;
import dev.carpool.PoolException.Reason;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;

/** One call of addObject or prepare, which waits for idle objects to be made. Needs no lock. */
final class Filler<T> {
  private final Stock<T> stock;
  private final long deadline;

  Filler(Stock<T> stock) {
    this.stock = stock;
    PoolConfig config = stock.config();
    boolean bounded = config.maxWaitCoversCreation() && !config.maxWait().isZero();
    deadline = stock.scheduler.nanoTime() + (bounded ? config.maxWaitNanos() : Waiter.NO_DEADLINE);
  }

  void addObject() {
    await(current -> current.creator.addOne());
  }

  /** Repeats an action, which starts creations under the lock, until none is left to wait for. */
  void fill(Function<Stock<T>, List<CompletableFuture<?>>> start) {
    boolean waited;
    do {
      waited = await(start);
    } while (waited);
  }

  private boolean await(Function<Stock<T>, List<CompletableFuture<?>>> start) {
    List<CompletableFuture<?>> creations =
        stock.computeAttached(current -> current.isClosed() ? List.of() : start.apply(current));
    try {
      Futures.await(creations, deadline - stock.scheduler.nanoTime());
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
      throw stock.explainer.failure(Reason.INTERRUPTED, stock.creator.lastFailure);
    } catch (TimeoutException _) {
      throw stock.explainer.failure(Reason.TIMEOUT, stock.creator.lastFailure);
    } catch (ExecutionException e) {
      requireOpen();
      throw stock.explainer.failure(Creator.reasonFor(e.getCause()), e.getCause());
    }
    requireOpen();
    return !creations.isEmpty();
  }

  private void requireOpen() {
    if (stock.isClosed()) {
      throw stock.explainer.failure(Reason.CLOSED, null);
    }
  }
}
