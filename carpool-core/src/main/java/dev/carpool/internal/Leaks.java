package dev.carpool.internal;

import dev.carpool.Carpool;
import dev.carpool.CloseReason;
import dev.carpool.Holder;
import dev.carpool.PoolConfig;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds leases that have gone unused for abandonedTimeout. Called without the stock's lock. */
final class Leaks<T> {
  private static final Logger LOG = LoggerFactory.getLogger(Carpool.class);

  private final Stock<T> stock;

  /** At most one for an entry, so that a call that hangs costs one thread. Guarded by the lock. */
  private final Map<Entry<T>, Inquiry> inquiries = new HashMap<>();

  Leaks(Stock<T> stock) {
    this.stock = stock;
  }

  /** Removes leaks if the pool is nearly exhausted, by Commons Pool's measure. */
  List<CompletableFuture<?>> removeForBorrower() {
    boolean nearlyExhausted =
        stock.computeLocked(() -> {
          int idle = stock.idle.size();
          return idle < 2 && stock.entries.size() - idle > stock.config.maxTotal() - 3;
        });
    return nearlyExhausted ? sweep(true) : List.of();
  }

  /** Has each leak reported once, and removed if asked; the futures complete when that is done. */
  List<CompletableFuture<?>> sweep(boolean remove) {
    return stock.computeLocked(() -> {
      List<CompletableFuture<?>> begun = new ArrayList<>();
      for (Entry<T> entry : stock.entries.stream().filter(this::isLeak).toList()) {
        Inquiry inquiry = inquiries.computeIfAbsent(entry, Inquiry::new);
        inquiry.remove |= remove;
        if (inquiry.overdue) {
          inquiry.convict();
        }
        begun.add(inquiry.done);
      }
      return begun;
    });
  }

  private boolean isLeak(Entry<T> entry) {
    long now = stock.clock.peek();
    long timeout = stock.config.abandonedTimeout().toNanos();
    return entry.is(Entry.LENT)
        && !entry.has(Entry.INDEFINITE)
        && entry.unusedFor(now) >= timeout
        && !entry.wasBlockedAfter(now - timeout);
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
          "Possible leak: one {} of pool '{}', held by {}, was not returned{}",
          stock.calls.objectName,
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

  /** Asks the life cycle whether a seeming leak is in use. No answer means no. */
  private final class Inquiry {
    final CompletableFuture<Boolean> done = new CompletableFuture<>();
    private final Entry<T> entry;

    // Guarded by the lock.
    boolean remove;
    boolean overdue;

    Inquiry(Entry<T> entry) {
      this.entry = entry;
      long timeout = stock.config.lifecycleTimeout().toNanos();
      stock.afterUnlock(() -> {
        if (stock.calls.runsOnCaller) {
          ask().run();
        } else {
          new Job().start(stock.scheduler, timeout, this::ask, () -> stock.locked(this::timeOut));
        }
      });
    }

    private Runnable ask() {
      boolean inUse = stock.calls.wasUsedWithin(entry.object, stock.config.abandonedTimeout());
      return () ->
          stock.locked(() -> {
            inquiries.remove(entry);
            if (inUse) {
              done.complete(false);
            } else {
              convict();
            }
          });
    }

    private void timeOut() {
      overdue = true;
      convict();
    }

    void convict() {
      long ticket = entry.loanTicket();
      if (isLeak(entry)) {
        reportOnce(entry, ticket);
        if (remove && entry.move(ticket, Entry.GONE)) {
          stock.loanEnded(entry, stock.clock.peek());
          var unused =
              stock
                  .destroyer
                  .destroyAndTell(entry, CloseReason.ABANDONED)
                  .thenRun(() -> done.complete(true));
          return;
        }
      }
      done.complete(false);
    }
  }
}
