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

/** Finds leases that have gone unused for abandonedTimeout. Called without the stock's lock. */
final class Leaks<T> {
  private static final Logger LOG = LoggerFactory.getLogger(Carpool.class);

  private record Suspect<T>(Entry<T> entry, long ticket) {}

  private final Stock<T> stock;

  Leaks(Stock<T> stock) {
    this.stock = stock;
  }

  /** Removes leaks if the pool is nearly exhausted, by Commons Pool's measure. */
  List<CompletableFuture<?>> removeForBorrower() {
    boolean nearlyExhausted =
        stock.computeLocked(
            () -> {
              int idle = stock.idle.size();
              return idle < 2 && stock.entries.size() - idle > stock.config.maxTotal() - 3;
            });
    return nearlyExhausted ? sweep(true) : List.of();
  }

  /** Reports each leak once, and returns the destructions that it began. */
  List<CompletableFuture<?>> sweep(boolean remove) {
    List<CompletableFuture<?>> removals = new ArrayList<>();
    for (Suspect<T> suspect : stock.computeLocked(this::suspects)) {
      Entry<T> entry = suspect.entry();
      if (!stock.calls.wasUsedWithin(entry.object, stock.config.abandonedTimeout())) {
        stock.locked(
            () -> {
              reportOnce(entry, suspect.ticket());
              if (remove && isLeak(entry) && entry.move(suspect.ticket(), Entry.GONE)) {
                stock.ledger.loanEnded(stock.clock.peek() - entry.stamp);
                removals.add(stock.destroyer.destroyAndTell(entry, CloseReason.ABANDONED));
              }
            });
      }
    }
    return removals;
  }

  private List<Suspect<T>> suspects() {
    return stock.entries.stream()
        .filter(this::isLeak)
        .map(entry -> new Suspect<>(entry, entry.loanTicket()))
        .toList();
  }

  private boolean isLeak(Entry<T> entry) {
    return entry.is(Entry.LENT)
        && !entry.has(Entry.INDEFINITE)
        && entry.unusedFor(stock.clock.peek()) >= stock.config.abandonedTimeout().toNanos();
  }

  private void reportOnce(Entry<T> entry, long ticket) {
    if (!entry.has(Entry.REPORTED) && entry.flag(ticket, Entry.REPORTED)) {
      stock.ledger.leaks++;
      Holder holder = entry.holder(stock.clock.peek());
      stock.inBackground(() -> report(holder));
    }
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
