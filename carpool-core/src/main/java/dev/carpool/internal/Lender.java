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
  private static final int NEIGHBOURS = 8;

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

  /** Lends by the express lane, or returns null. */
  @Nullable Entry<T> lendExpress() {
    Thread thread = Thread.currentThread();
    int phase = calls.onBorrow ? Entry.CLAIMED : Entry.LENT;
    Entry<T> entry = hints.get(thread);
    if (entry != null && !entry.takeExpress(clock, phase)) {
      entry = takeNeighbours(thread, entry, phase);
    }
    if (entry == null) {
      return null;
    }
    if (phase == Entry.CLAIMED) {
      return lendClaimed(entry, stock.config.maxWaitNanos()) ? entry : null;
    }
    entry.noteBorrower(thread);
    return entry;
  }

  /** When two running threads want one entry, the loser moves on without disturbing the winner. */
  private @Nullable Entry<T> takeNeighbours(Thread thread, Entry<T> contested, int phase) {
    for (int distance = 1; distance <= NEIGHBOURS; distance++) {
      Entry<T> entry = hints.neighbour(thread, distance);
      if (entry != null && entry != contested && entry.takeExpress(clock, phase)) {
        hints.set(thread, entry);
        return entry;
      }
    }
    return null;
  }

  /** Lends an idle entry that needs no check, or returns null. */
  @Nullable Entry<T> lendIdle() {
    while (stock.idle.size() > 0) {
      Entry<T> entry = stock.claim(true);
      if (entry == null || lendClaimed(entry, stock.config.maxWaitNanos())) {
        return entry;
      }
    }
    return null;
  }

  /** Lends an entry within the time, or throws. */
  Entry<T> lend(long waitNanos) {
    if (stock.config.removeAbandonedOnBorrow()) {
      Futures.awaitQuietly(
          stock.leaks.removeForBorrower(), Math.min(Futures.MOMENT, waitNanos / 2));
    }
    // Validation can use up the time, so then the clock starts first and the line does the rest.
    if (!stock.config.testOnBorrow()) {
      Entry<T> entry = stock.claim(false);
      if (entry != null && lendClaimed(entry, waitNanos)) {
        return entry;
      }
    }
    boolean patient = waitNanos > 0 && stock.config.blockWhenExhausted();
    Waiter<T> waiter = new Waiter<>(stock.scheduler.nanoTime(), creationWait(waitNanos), patient);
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
        stock.locked(
            () -> {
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
  void giveUp(Waiter<T> waiter, Reason reason) {
    stock.locked(
        () -> {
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
      stock.locked(() -> stock.creator.backOff(new Creator.UnfitException(fault)));
      discard(entry, served.ticket(), fault.reason());
      throw explainer.failure(Reason.UNFIT, fault.cause());
    }
    if (fault != null) {
      reject(entry, served.ticket(), fault);
    }
    if (waiter.deadline - stock.scheduler.nanoTime() <= 0) {
      throw refusal(waiter, Reason.TIMEOUT, null);
    }
    return null;
  }

  RuntimeException refusal(Waiter<T> waiter, Reason reason, @Nullable Throwable cause) {
    if (reason == Reason.TIMEOUT || reason == Reason.EXHAUSTED) {
      stock.locked(() -> stock.ledger.timeouts++);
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
    stock.locked(
        () -> {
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
