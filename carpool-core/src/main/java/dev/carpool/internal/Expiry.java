package dev.carpool.internal;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.carpool.CloseReason;
import dev.carpool.PoolConfig;
import java.util.ArrayList;
import java.util.List;

/** Retires objects at the end of their lifetime. Methods need the stock's lock. */
final class Expiry<T> {
  private static final long NEXT_TRIAL = SECONDS.toNanos(30);

  private final Stock<T> stock;

  /** The entries that wait for the one trial creation, which runs while there are any. */
  private final List<Entry<T>> due = new ArrayList<>();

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
    due.add(entry);
    if (due.size() == 1) {
      stock.inBackground(() -> {
        boolean replaceable = stock.calls.canCreate();
        stock.locked(() -> endTrial(replaceable));
      });
    }
  }

  private void endTrial(boolean replaceable) {
    List<Entry<T>> waited = List.copyOf(due);
    due.clear();
    for (Entry<T> entry : waited) {
      if (replaceable) {
        stock.retire(entry, CloseReason.EXPIRED);
      } else if (!entry.is(Entry.GONE) && !stock.isClosed()) {
        schedule(entry, NEXT_TRIAL);
      }
    }
  }
}
