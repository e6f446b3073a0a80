package dev.carpool.internal;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.carpool.CloseReason;
import dev.carpool.PoolConfig;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * Retires objects at the end of their lifetime; if the life cycle asks, only once a new one can be
 * made. Methods need the stock's lock.
 */
final class Expiry<T> {
  private static final long NEXT_TRIAL = SECONDS.toNanos(30);

  private final Stock<T> stock;

  /** What waits for the one trial creation, which runs while there is any. */
  private final List<Consumer<Boolean>> due = new ArrayList<>();

  Expiry(Stock<T> stock) {
    this.stock = stock;
  }

  void schedule(Entry<T> entry) {
    schedule(entry, Long.MIN_VALUE);
  }

  private void schedule(Entry<T> entry, long atLeast) {
    entry.expiry.cancel();
    if (!stock.config().maxLifetime().equals(PoolConfig.FOREVER)) {
      long life = (long) (stock.config().maxLifetime().toNanos() * entry.lifeShare);
      long left = life - (stock.scheduler.nanoTime() - entry.createdAt);
      entry.expiry =
          stock.scheduler.schedule(
              Math.max(left, atLeast), () -> stock.locked(() -> expire(entry)));
    }
  }

  private void expire(Entry<T> entry) {
    if (!stock.calls.keepsUntilReplaceable || stock.isClosed()) {
      stock.retire(entry, CloseReason.EXPIRED);
      return;
    }
    afterTrial(replaceable -> {
      if (replaceable) {
        stock.retire(entry, CloseReason.EXPIRED);
      } else if (!entry.is(Entry.GONE) && !stock.isClosed()) {
        schedule(entry, NEXT_TRIAL);
      }
    });
  }

  /** The entry stays in service meanwhile, and for good if it is lent. */
  void evictOnceReplaceable(Entry<T> entry) {
    long idleSince = entry.stamp;
    afterTrial(replaceable -> {
      if (replaceable && entry.stamp == idleSince) {
        stock.retire(entry, CloseReason.EVICTED);
      }
    });
  }

  private void afterTrial(Consumer<Boolean> step) {
    due.add(step);
    if (due.size() == 1) {
      stock.inBackground(() -> {
        boolean replaceable = stock.calls.canCreate();
        stock.locked(() -> {
          List<Consumer<Boolean>> waited = List.copyOf(due);
          due.clear();
          waited.forEach(one -> one.accept(replaceable));
        });
      });
    }
  }
}
