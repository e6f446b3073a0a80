package dev.carpool.internal;

import dev.carpool.CloseReason;
import dev.carpool.PoolConfig;
import dev.carpool.PoolException.Reason;
import dev.carpool.internal.Calls.Fault;
import org.jspecify.annotations.Nullable;

/**
 * What a borrower's own thread does to begin and end a loan. Methods are called without the lock.
 *
 * <p>In a hot pool, a thread takes back the entry that it returned last by the <i>express lane</i>:
 * one compare-and-set each way, on memory that no other thread touches. All else takes the lock.
 */
final class Lender<T> {
  private final Stock<T> stock;
  private final Explainer explainer;
  private final Hints<T> hints;
  private final Clock clock;
  private final Calls<T> calls;

  Lender(Stock<T> stock, Explainer explainer) {
    this.stock = stock;
    this.explainer = explainer;
    hints = stock.hints;
    clock = stock.clock;
    calls = stock.calls;
  }

  /** Lends by the express lane if a borrow runs none of the user's code, or returns null. */
  @Nullable Entry<T> lendExpress() {
    Entry<T> entry = calls.onBorrow ? null : takeExpress(Entry.LENT);
    if (entry != null) {
      entry.noteBorrower(Thread.currentThread());
    }
    return entry;
  }

  /** Claims an entry for activation, by the express lane if it can. */
  private @Nullable Entry<T> claim(boolean anyFit) {
    Entry<T> entry = calls.onBorrow ? takeExpress(Entry.CLAIMED) : null;
    return entry != null || stock.idle.size() == 0 ? entry : stock.claim(anyFit);
  }

  private @Nullable Entry<T> takeExpress(int phase) {
    Thread thread = Thread.currentThread();
    Entry<T> entry = hints.get(thread);
    return entry == null || entry.takeExpress(clock, phase)
        ? entry
        : takeNeighbour(thread, entry, phase);
  }

  /**
   * When two running threads want one entry, the loser tries those beside it in the idle list,
   * which were returned at about the same time. Without the lock the links are only hints too.
   */
  private @Nullable Entry<T> takeNeighbour(Thread thread, Entry<T> contested, int phase) {
    Entry<T> entry = contested.previous;
    if (entry == null || !entry.takeExpress(clock, phase)) {
      entry = contested.next;
      if (entry == null || !entry.takeExpress(clock, phase)) {
        return null;
      }
    }
    hints.set(thread, entry);
    return entry;
  }

  /** Lends an idle entry that needs no check, or returns null. */
  @Nullable Entry<T> lendIdle() {
    while (true) {
      Entry<T> entry = claim(true);
      if (entry == null || lendClaimed(entry, stock.config.maxWaitNanos())) {
        return entry;
      }
      if (Thread.currentThread().isInterrupted()) {
        return null; // The interrupt would spoil every other object too.
      }
    }
  }

  /** Lends an entry within the time, or throws. */
  Entry<T> lend(long maxWaitNanos) {
    long waitNanos =
        stock.config.removeAbandonedOnBorrow() ? removeLeaks(maxWaitNanos) : maxWaitNanos;
    Entry<T> entry = claim(false);
    if (entry == null) {
      return lendInTurn(waiter(stock.scheduler.nanoTime(), waitNanos));
    }
    long claimedAt = entry.stamp;
    if (lendClaimed(entry, waitNanos)) {
      return entry;
    }
    Waiter<T> waiter = waiter(claimedAt, waitNanos);
    requireAnotherTry(waiter);
    return lendInTurn(waiter);
  }

  /** Returns what is left of the wait. */
  private long removeLeaks(long waitNanos) {
    long began = stock.scheduler.nanoTime();
    Futures.awaitQuietly(
        stock.leaks.removeForBorrower(), Math.min(Futures.MOMENT, creationWait(waitNanos) / 2));
    return waitNanos == 0 ? 0 : Math.max(1, waitNanos - (stock.scheduler.nanoTime() - began));
  }

  private Waiter<T> waiter(long since, long waitNanos) {
    return new Waiter<>(
        since, creationWait(waitNanos), waitNanos > 0 && stock.config.blockWhenExhausted());
  }

  private Entry<T> lendInTurn(Waiter<T> waiter) {
    while (true) {
      stock.locked(() -> stock.enqueue(waiter));
      Entry<T> entry = accept(waiter, await(waiter), trace());
      if (entry != null) {
        return entry;
      }
    }
  }

  /** Someone who will not wait at all still waits for the creation that it caused. */
  long creationWait(long waitNanos) {
    return waitNanos > 0 ? waitNanos : stock.config.createTimeout().toNanos();
  }

  @Nullable Throwable trace() {
    return stock.config.traceBorrows() ? new Throwable("Borrowed here") : null;
  }

  private Waiter.Outcome<T> await(Waiter<T> waiter) {
    while (true) {
      Waiter.Outcome<T> outcome = waiter.outcome;
      if (outcome != null) {
        return outcome;
      }
      long left = waiter.deadline - stock.scheduler.nanoTime();
      if (waiter.nudged) {
        stock.locked(() -> {
          waiter.nudged = false;
          waiter.losses++;
          stock.dispatch();
        });
      } else if (Thread.currentThread().isInterrupted()) {
        giveUp(waiter, Reason.INTERRUPTED);
      } else if (left <= 0) {
        giveUp(waiter, Reason.TIMEOUT);
      } else {
        stock.scheduler.park(left);
      }
    }
  }

  /** Settles a waiter with a refusal, unless it has been settled meanwhile. */
  private void giveUp(Waiter<T> waiter, Reason reason) {
    stock.locked(() -> {
      if (stock.withdraw(waiter)) {
        stock.refuse(waiter, reason, stock.creator.lastFailure);
      }
    });
  }

  /** Turns a wait's outcome into a lent entry or an exception; null means to queue again. */
  @Nullable Entry<T> accept(
      Waiter<T> waiter, Waiter.Outcome<T> outcome, @Nullable Throwable trace) {
    if (outcome instanceof Waiter.Refused<T> refused) {
      throw refusal(waiter, refused.reason(), refused.cause());
    }
    Waiter.Served<T> served = (Waiter.Served<T>) outcome;
    Entry<T> entry = served.entry();
    touch(entry); // The time that it took to wake does not make this a long loan.
    if (entry.ticket() != served.ticket()) {
      return null; // It took so long that the patrol gave the entry up.
    }
    Fault fault = ready(entry, waiter.deadline - stock.scheduler.nanoTime());
    if (fault == null && begin(entry, served.ticket(), waiter.thread, trace)) {
      return entry;
    }
    if (fault != null && served.fresh()) {
      stock.locked(() -> stock.creator.noteFailure(new Creator.UnfitException(fault)));
      discard(entry, served.ticket(), fault.reason());
      throw explainer.failure(Reason.UNFIT, fault.cause());
    }
    if (fault != null) {
      reject(entry, served.ticket(), fault);
    }
    requireAnotherTry(waiter);
    return null;
  }

  private void requireAnotherTry(Waiter<T> waiter) {
    if (Thread.currentThread().isInterrupted()) {
      throw refusal(waiter, Reason.INTERRUPTED, null);
    }
    if (waiter.deadline - stock.scheduler.nanoTime() <= 0) {
      throw refusal(waiter, Reason.TIMEOUT, null);
    }
  }

  RuntimeException refusal(Waiter<T> waiter, Reason reason, @Nullable Throwable cause) {
    if (reason == Reason.TIMEOUT || reason == Reason.EXHAUSTED) {
      stock.locked(() -> {
        stock.ledger.timeouts += waiter.timeoutCounted ? 0 : 1;
        waiter.timeoutCounted = true;
      });
    }
    return reason == Reason.TIMEOUT
        ? explainer.timeout(waiter.deadline - waiter.since)
        : explainer.failure(reason, cause);
  }

  private boolean lendClaimed(Entry<T> entry, long nanosLeft) {
    long ticket = Entry.in(entry.ticket(), Entry.CLAIMED);
    Fault fault = ready(entry, nanosLeft);
    if (fault != null) {
      reject(entry, ticket, fault);
      return false;
    }
    return begin(entry, ticket, Thread.currentThread(), trace());
  }

  private @Nullable Fault ready(Entry<T> entry, long nanosLeft) {
    Fault fault = calls.activate(entry.object);
    if (fault == null && stock.config.testOnBorrow()) {
      return calls.validate(
          entry.object, stock.checker.budget(nanosLeft), CloseReason.FAILED_BORROW_TEST);
    }
    return fault;
  }

  /** Fails if the patrol has given the entry up as hung. */
  private boolean begin(Entry<T> entry, long ticket, Thread borrower, @Nullable Throwable trace) {
    entry.noteBorrower(borrower);
    entry.trace = trace;
    return entry.move(ticket, Entry.LENT);
  }

  void touch(Entry<T> entry) {
    entry.touchedAt = clock.peek();
  }

  void giveBack(Entry<T> entry, long ticket) {
    if (calls.onReturn) {
      cleanAndShelve(entry, ticket);
    } else {
      shelve(entry, ticket);
    }
  }

  private void cleanAndShelve(Entry<T> entry, long loanTicket) {
    if (!entry.move(loanTicket, Entry.RETURNING)) {
      return;
    }
    long ticket = Entry.in(loanTicket, Entry.RETURNING);
    PoolConfig config = stock.config;
    Fault fault = null;
    if (config.testOnReturn()) {
      fault =
          calls.validate(
              entry.object,
              stock.checker.budget(config.maxWaitNanos()),
              CloseReason.FAILED_RETURN_TEST);
    }
    if (fault == null) {
      fault = calls.passivate(entry.object);
    }
    if (fault == null) {
      shelve(entry, ticket);
    } else {
      reject(entry, ticket, fault);
    }
  }

  /** An entry keeps its place in the list only if this thread has returned no other since. */
  private void shelve(Entry<T> entry, long ticket) {
    if (hints.get(Thread.currentThread()) != entry || !entry.returnExpress(clock, ticket)) {
      stock.giveBack(entry, ticket);
    }
  }

  void invalidate(Entry<T> entry, long ticket) {
    discard(entry, ticket, CloseReason.INVALIDATED);
  }

  private void reject(Entry<T> entry, long ticket, Fault fault) {
    calls.swallow(fault.cause());
    discard(entry, ticket, fault.reason());
  }

  private void discard(Entry<T> entry, long ticket, CloseReason reason) {
    stock.locked(() -> {
      if (entry.move(ticket, Entry.GONE)) {
        if (Entry.phase(ticket) != Entry.CLAIMED) {
          stock.ledger.loanEnded(clock.peek() - entry.stamp);
        }
        stock.destroyer.destroyOnCaller(entry, reason);
        stock.checker.noteFault(reason);
      }
    });
  }
}
