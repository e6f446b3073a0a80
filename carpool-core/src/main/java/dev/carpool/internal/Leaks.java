package dev.carpool.internal;

import dev.carpool.Carpool;
import dev.carpool.CloseReason;
import dev.carpool.Holder;
import dev.carpool.PoolConfig;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds leases that have gone unused for abandonedTimeout. Methods need the stock's lock. */
final class Leaks<T> {
  private static final Logger LOG = LoggerFactory.getLogger(Carpool.class);

  private final Stock<T> stock;

  Leaks(Stock<T> stock) {
    this.stock = stock;
  }

  /** Removes leaks if so configured and the pool is nearly exhausted, by Commons Pool's measure. */
  void removeForBorrower() {
    int idle = stock.idle.size();
    if (stock.config.removeAbandonedOnBorrow()
        && idle < 2
        && stock.entries.size() - idle > stock.config.maxTotal() - 3) {
      sweep(true);
    }
  }

  /** Reports each leak once, and returns the destructions that it began. */
  List<CompletableFuture<?>> sweep(boolean remove) {
    List<CompletableFuture<?>> removals = new ArrayList<>();
    long now = stock.clock.peek();
    long timeout = stock.config.abandonedTimeout().toNanos();
    for (Entry<T> entry : List.copyOf(stock.entries)) {
      long ticket = entry.ticket();
      if (Entry.phase(ticket) != Entry.LENT
          || entry.has(Entry.INDEFINITE)
          || entry.unusedFor(now) < timeout) {
        continue;
      }
      if (!entry.has(Entry.REPORTED) && entry.flag(ticket, Entry.REPORTED)) {
        stock.ledger.leaks++;
        Holder holder = entry.holder(now);
        stock.afterUnlock(() -> stock.scheduler.execute(() -> report(holder)));
      }
      if (remove && entry.move(ticket, Entry.GONE)) {
        stock.ledger.loanEnded(now - entry.stamp);
        removals.add(stock.destroyer.destroy(entry, CloseReason.ABANDONED));
      }
    }
    return removals;
  }

  private void report(Holder holder) {
    PoolConfig config = stock.config;
    if (config.logAbandoned()) {
      String advice = holder.trace() == null ? "; traceBorrows(true) shows where" : "";
      LOG.warn(
          "Pool {} has a leak: an object held by {} was not returned{}",
          stock.name,
          holder,
          advice,
          holder.trace());
    }
    try {
      config.leakListener().accept(holder);
    } catch (Throwable e) {
      stock.calls.swallow(e);
    }
  }
}
