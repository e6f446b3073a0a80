package dev.carpool.internal;

import dev.carpool.Carpool;
import dev.carpool.CloseReason;
import dev.carpool.Holder;
import dev.carpool.PoolConfig;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds leases that have gone unused for abandonedTimeout. Called without the pool's lock. */
final class Leaks<T> {
  private static final Logger LOG = LoggerFactory.getLogger(Carpool.class);

  private final SharedState<T> shared;

  /** At most one for an entry, so that a call that hangs costs one thread. Guarded by the lock. */
  private final Map<Entry<T>, Inquiry> inquiries = new HashMap<>();

  Leaks(SharedState<T> shared) {
    this.shared = shared;
  }

  /** Removes leaks if a borrower's stock, or its keyed pool, is nearly exhausted. */
  List<CompletableFuture<?>> removeForBorrower(Stock<T> stock) {
    return shared.computeLocked(() -> {
      PoolConfig config = shared.config;
      if (stock.hooks.isKeyed() && isNearlyExhausted(shared.stocks, config.maxTotalAcrossKeys())) {
        return inquire(shared.stocks, true);
      }
      List<Stock<T>> own = List.of(stock);
      return isNearlyExhausted(own, config.maxTotal()) ? inquire(own, true) : List.of();
    });
  }

  /** Has each leak reported once, and removed if asked; the futures complete when that is done. */
  List<CompletableFuture<?>> sweep(boolean remove) {
    return shared.computeLocked(() -> inquire(shared.stocks, remove));
  }

  /** Commons Pool's measure. */
  private boolean isNearlyExhausted(Collection<Stock<T>> stocks, int limit) {
    int idle = 0;
    int lent = 0;
    for (Stock<T> stock : stocks) {
      idle += stock.idle.size();
      lent += stock.entries.size() - stock.idle.size();
      if (idle >= 2) {
        return false;
      }
    }
    return lent > limit - 3;
  }

  private List<CompletableFuture<?>> inquire(Collection<Stock<T>> stocks, boolean remove) {
    List<CompletableFuture<?>> begun = new ArrayList<>();
    List<Entry<T>> leaks =
        stocks.stream().flatMap(stock -> stock.entries.stream()).filter(this::isLeak).toList();
    for (Entry<T> entry : leaks) {
      Inquiry inquiry = inquiries.computeIfAbsent(entry, Inquiry::new);
      inquiry.remove |= remove;
      if (inquiry.overdue) {
        inquiry.convict();
        entry.stock.hooks.afterChange();
      }
      begun.add(inquiry.done);
    }
    return begun;
  }

  private boolean isLeak(Entry<T> entry) {
    long now = shared.clock.peek();
    long timeout = shared.config.abandonedTimeout().toNanos();
    return entry.is(Entry.LENT)
        && !entry.has(Entry.INDEFINITE)
        && entry.unusedFor(now) >= timeout
        && !entry.wasBlockedAfter(now - timeout);
  }

  private void reportOnce(Entry<T> entry, long ticket) {
    if (!entry.has(Entry.REPORTED) && entry.flag(ticket, Entry.REPORTED)) {
      shared.ledger.leaks++;
      Holder holder = entry.holder(shared.clock.peek());
      shared.inBackground(() -> report(entry.stock, holder));
    }
  }

  private void report(Stock<T> stock, Holder holder) {
    PoolConfig config = shared.config;
    if (config.logAbandoned()) {
      String advice = holder.trace() == null ? "; traceBorrows(true) shows where" : "";
      LOG.warn(
          "Possible leak: one {} of {}, held by {}, was not returned{}",
          stock.traits.objectName(),
          stock.explainer.subject(),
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
    private final Stock<T> stock;

    // Guarded by the lock.
    boolean remove;
    boolean overdue;

    Inquiry(Entry<T> entry) {
      this.entry = entry;
      stock = entry.stock;
      long timeout = shared.config.lifecycleTimeout().toNanos();
      stock.afterUnlock(() -> {
        if (stock.traits.runsOnCaller()) {
          ask().run();
        } else {
          new Job().start(stock.scheduler, timeout, this::ask, () -> stock.locked(this::timeOut));
        }
      });
    }

    private Runnable ask() {
      boolean inUse = stock.calls.wasUsedWithin(entry.object, shared.config.abandonedTimeout());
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
          stock.loanEnded(entry, shared.clock.peek());
          var _ =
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
