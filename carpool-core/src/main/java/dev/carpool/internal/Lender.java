package dev.carpool.internal;

import dev.carpool.CloseReason;
import dev.carpool.Lease;
import dev.carpool.PoolConfig;
import dev.carpool.PoolException.Reason;
import dev.carpool.internal.Calls.Fault;
import java.time.Duration;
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

  Lender(Stock<T> stock) {
    this.stock = stock;
    explainer = stock.explainer;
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
  @Nullable Lease<T> tryBorrow() {
    Entry<T> entry = lendExpress();
    if (entry == null) {
      entry = lendIdle();
    }
    return entry == null ? null : new Loan<>(this, entry);
  }

  private @Nullable Entry<T> lendIdle() {
    while (true) {
      Entry<T> entry = claim(true);
      if (entry == null || lendClaimed(entry)) {
        return entry;
      }
      if (Thread.currentThread().isInterrupted()) {
        return null; // The interrupt would spoil every other object too.
      }
    }
  }

  /** Lends the entry of this object if it is idle, or returns null. */
  @Nullable Entry<T> lendObject(T object) {
    Entry<T> entry = stock.claimObject(object);
    return entry != null && lendClaimed(entry) ? entry : null;
  }

  /**
   * Lends an entry as the settings say, or throws. It may be of the stock that replaced this one.
   */
  Entry<T> lend() {
    PoolConfig config = stock.config();
    return lend(config.maxWaitNanos(), WaitLimit.of(config));
  }

  /** As {@link #lend()}, with a deadline. */
  Entry<T> lend(Duration maxWait) {
    WaitLimit limit = stock.traits.runsOnCaller() ? WaitLimit.WHEN_EXHAUSTED : WaitLimit.DEADLINE;
    return lend(Waiter.nanos(maxWait), limit);
  }

  /**
   * Lends an entry within the limit, or throws. An interrupt flag that is already set only stops a
   * wait for someone else's loan, so that a cancelled task can still clean up.
   */
  private Entry<T> lend(long maxWait, WaitLimit limit) {
    boolean interrupted = Thread.interrupted();
    try {
      return lend(maxWait, limit, interrupted);
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private Entry<T> lend(long maxWait, WaitLimit limit, boolean interrupted) {
    long spent = stock.config().removeAbandonedOnBorrow() ? removeLeaks(maxWait, limit) : 0;
    Entry<T> entry = claim(false);
    long since = (entry == null ? stock.scheduler.nanoTime() : entry.stamp) - spent;
    if (entry != null && lendClaimed(entry)) {
      return entry;
    }
    boolean blocks = stock.config().blockWhenExhausted();
    Waiter<T> waiter = new Waiter<>(since, maxWait, limit, blocks && !interrupted);
    waiter.overdue = stock.traits.runsOnCaller() && !blocks;
    waiter.interruptedBefore = blocks && interrupted;
    if (entry != null) {
      requireAnotherTry(waiter);
    }
    return lendInTurn(waiter);
  }

  /** Returns the time that it took. */
  private long removeLeaks(long maxWait, WaitLimit limit) {
    long began = stock.scheduler.nanoTime();
    boolean hurried = limit == WaitLimit.DEADLINE && maxWait > 0;
    Futures.awaitQuietly(
        stock.shared.leaks.removeForBorrower(stock),
        hurried ? Math.min(Futures.MOMENT, maxWait / 2) : Futures.MOMENT);
    return stock.scheduler.nanoTime() - began;
  }

  private Entry<T> lendInTurn(Waiter<T> waiter) {
    while (true) {
      Lender<T> current =
          stock.computeAttached(attached -> {
            attached.enqueue(waiter);
            return attached.lender;
          });
      Entry<T> entry = current.accept(waiter, current.await(waiter), trace());
      if (entry != null) {
        return entry;
      }
    }
  }

  @Nullable Throwable trace() {
    return stock.config().traceBorrows() ? new Throwable("Borrowed here") : null;
  }

  private Waiter.Outcome<T> await(Waiter<T> waiter) {
    while (true) {
      Waiter.Outcome<T> outcome = waiter.outcome;
      Runnable task = waiter.task; // Read second, since a task is never set after an outcome.
      if (task != null) {
        task.run();
        waiter.task = null;
        if (waiter.outcome == null) {
          stock.locked(stock.patrol::arm);
        }
        continue;
      }
      if (outcome instanceof Waiter.MayCreate<T>(Runnable creation)) {
        creation.run();
        continue;
      }
      if (outcome != null) {
        return outcome;
      }
      long left = waiter.timeLeft(stock.scheduler.nanoTime());
      if (waiter.nudged) {
        stock.locked(() -> {
          waiter.nudged = false;
          waiter.losses++;
          stock.dispatch();
        });
      } else if (Thread.currentThread().isInterrupted()) {
        stock.locked(() -> stock.giveUp(waiter, Reason.INTERRUPTED));
      } else if (left > 0) {
        stock.scheduler.park(left);
      } else {
        stock.locked(() -> stock.expire(waiter));
        if (waiter.outcome == null && waiter.task == null) {
          stock.scheduler.park(Futures.MOMENT);
        }
      }
    }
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
    Fault fault = ready(entry);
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
    if (waiter.limit == WaitLimit.DEADLINE
        && !stock.traits.runsOnCaller()
        && waiter.timeLeft(stock.scheduler.nanoTime()) <= 0) {
      throw refusal(waiter, Reason.TIMEOUT, null);
    }
  }

  RuntimeException refusal(Waiter<T> waiter, Reason reason, @Nullable Throwable cause) {
    if (reason == Reason.TIMEOUT || reason == Reason.EXHAUSTED) {
      stock.locked(() -> {
        stock.shared.ledger.timeouts += waiter.timeoutCounted ? 0 : 1;
        waiter.timeoutCounted = true;
      });
    }
    return reason == Reason.TIMEOUT
        ? explainer.timeout(waiter, cause)
        : explainer.failure(reason, cause);
  }

  private boolean lendClaimed(Entry<T> entry) {
    long ticket = Entry.in(entry.ticket(), Entry.CLAIMED);
    Fault fault = ready(entry);
    if (fault != null) {
      reject(entry, ticket, fault);
      return false;
    }
    return begin(entry, ticket, Thread.currentThread(), trace());
  }

  private @Nullable Fault ready(Entry<T> entry) {
    Fault fault = calls.activate(entry.object);
    if (fault == null && stock.config().testOnBorrow()) {
      return calls.validate(entry.object, stock.checker.budget(), CloseReason.FAILED_BORROW_TEST);
    }
    return fault;
  }

  /** Fails if the patrol has given the entry up as hung. */
  private boolean begin(Entry<T> entry, long ticket, Thread borrower, @Nullable Throwable trace) {
    entry.noteBorrower(borrower);
    entry.trace = trace;
    return entry.move(ticket, Entry.LENT);
  }

  long now() {
    return clock.peek();
  }

  void touch(Entry<T> entry) {
    entry.touchedAt = clock.peek();
  }

  void blockFor(Entry<T> entry, long ticket, Duration time) {
    long nanos = Waiter.nanos(time);
    entry.blockUntil(ticket, clock.peek() + (nanos < Waiter.NO_DEADLINE ? nanos : 0));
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
    PoolConfig config = stock.config();
    Fault fault = null;
    if (config.testOnReturn()) {
      fault = calls.validate(entry.object, stock.checker.budget(), CloseReason.FAILED_RETURN_TEST);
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
    if (!entry.equals(hints.get(Thread.currentThread())) || !entry.returnExpress(clock, ticket)) {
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
          stock.loanEnded(entry, clock.peek());
        }
        stock.destroyer.destroyOnCaller(entry, reason);
        stock.checker.noteFault(reason);
      }
    });
  }
}
