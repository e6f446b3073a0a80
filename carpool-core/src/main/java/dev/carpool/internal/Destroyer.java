package dev.carpool.internal;

import dev.carpool.CloseReason;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Takes entries out of the stock and destroys their objects. An object keeps its place under
 * maxTotal until it is destroyed, or until that is overdue. Methods need the pool's lock; an entry
 * that they are given must be the caller's own.
 */
final class Destroyer<T> {
  private final Stock<T> stock;
  private int running;

  Destroyer(Stock<T> stock) {
    this.stock = stock;
  }

  int running() {
    return running;
  }

  /** Destroys on one of the pool's threads, unless the life cycle runs on callers. */
  void destroy(Entry<T> entry, CloseReason reason) {
    var _ = destroyAndTell(entry, reason);
  }

  /** As {@link #destroy}; the future completes when the place is free. */
  CompletableFuture<?> destroyAndTell(Entry<T> entry, CloseReason reason) {
    Disposal disposal = new Disposal(entry, reason);
    stock.afterUnlock(runsHere(reason) ? disposal::runHere : disposal::runOnWorker);
    return disposal.done;
  }

  /** The timer runs none of the user's code, and retireAll never waits. */
  private boolean runsHere(CloseReason reason) {
    return switch (reason) {
      case HUNG, SURPLUS, EXPIRED, RETIRED -> false;
      default -> stock.traits.runsOnCaller();
    };
  }

  /** Destroys on the calling thread once it has let go of the lock. */
  void destroyOnCaller(Entry<T> entry, CloseReason reason) {
    stock.afterUnlock(new Disposal(entry, reason)::runHere);
  }

  /**
   * Returns the destruction of an object whose place another key needs, for the caller to run
   * without the lock. Unless it is to run {@code here} it moves to a worker, so that a host that
   * hangs holds up no borrower of another. {@code whenFreed} runs under the lock.
   */
  Runnable displace(Entry<T> entry, boolean here, Runnable whenFreed) {
    Disposal disposal = new Disposal(entry, CloseReason.DISPLACED);
    disposal.whenFreed = whenFreed;
    return here ? disposal::runHere : disposal::runOnWorker;
  }

  /** Destroys idle objects, the longest idle first; each future is as {@link #destroyAndTell}'s. */
  List<CompletableFuture<?>> destroyIdle(int most, CloseReason reason) {
    List<CompletableFuture<?>> destructions = new ArrayList<>();
    for (Entry<T> entry : stock.idle.oldestFirst(stock.config().lifo())) {
      if (destructions.size() < most && entry.take(Entry.GONE)) {
        destructions.add(destroyAndTell(entry, reason));
      }
    }
    return destructions;
  }

  private final class Disposal {
    final CompletableFuture<Boolean> done = new CompletableFuture<>();
    Runnable whenFreed = () -> {};
    private final T object;
    private final CloseReason reason;
    private final long timeout = stock.config().lifecycleTimeout().toNanos();

    Disposal(Entry<T> entry, CloseReason reason) {
      this.object = entry.object;
      this.reason = reason;
      entry.move(entry.ticket(), Entry.GONE);
      entry.expiry.cancel();
      stock.idle.remove(entry);
      stock.entries.remove(entry);
      stock.hooks.noteGone(entry);
      stock.hints.clear(); // Or one would keep the object from being collected.
      stock.shared.ledger.destroyed(entry, reason);
      running++;
    }

    void runOnWorker() {
      if (stock.traits.hasOwnTimeouts()) {
        stock.scheduler.execute(this::runHere);
      } else {
        new Job().start(stock.scheduler, timeout, this::destroy, () -> freePlace(timeout));
      }
    }

    void runHere() {
      Scheduler.Timer timer = stock.scheduler.schedule(timeout, () -> freePlace(timeout));
      Runnable bookkeeping = destroy();
      timer.cancel();
      bookkeeping.run();
    }

    private Runnable destroy() {
      long began = stock.scheduler.nanoTime();
      stock.calls.destroy(object, reason);
      long took = stock.scheduler.nanoTime() - began;
      return () -> freePlace(took);
    }

    private void freePlace(long took) {
      stock.locked(() -> {
        if (done.complete(true)) {
          running--;
          stock.hooks.noteCall(took);
          whenFreed.run();
          stock.dispatch();
        }
      });
    }
  }
}
