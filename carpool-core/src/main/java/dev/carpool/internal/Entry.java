package dev.carpool.internal;

import dev.carpool.CloseReason;
import dev.carpool.Holder;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One pooled object and its state word: a count of loans, flags and a phase. Whoever changes the
 * phase by compare-and-set owns the object.
 *
 * <pre>
 * IDLE -> [CLAIMED] -> LENT -> [RETURNING] -> IDLE      IDLE -> CHECKING -> IDLE      any -> GONE
 * </pre>
 *
 * <p>A <i>ticket</i> is the word without its flags. It names one phase of one loan and never comes
 * round again, so a stale lease can change nothing.
 */
final class Entry<T> extends Padding {
  static final int IDLE = 0;

  /** On its way to a borrower, who may be activating it. */
  static final int CLAIMED = 1;

  static final int LENT = 2;

  /** On its way back; its borrower may be passivating it. */
  static final int RETURNING = 3;

  /** Being examined on one of the pool's threads. */
  static final int CHECKING = 4;

  static final int GONE = 5;
  private static final int PHASE = 7;

  /** Linked in the idle list. The express lane is open only if this is the one flag set. */
  static final int LISTED = 1 << 3;

  /** To be validated before its next loan. */
  static final int SUSPECT = 1 << 4;

  /** Never to be lent again. */
  static final int RETIRED = 1 << 5;

  /** This loan is never a leak. */
  static final int INDEFINITE = 1 << 6;

  /** This loan has been reported as a leak. */
  static final int REPORTED = 1 << 7;

  private static final int LOAN_SHIFT = 8;
  private static final long ONE_LOAN = 1L << LOAN_SHIFT;
  private static final long FLAGS = ONE_LOAN - 1 - PHASE;
  private static final VarHandle STATE;

  static {
    try {
      STATE = MethodHandles.lookup().findVarHandle(Entry.class, "state", long.class);
    } catch (ReflectiveOperationException e) {
      throw new ExceptionInInitializerError(e);
    }
  }

  /** The holder of one loan is in a blocking call. */
  private record Block(long ticket, long until) {}

  private volatile long state = CHECKING;

  /**
   * When it was last lent or returned. Written under the pool's lock, before the state. The express
   * lane runs only while this is the current tick, and so need not write it.
   */
  long stamp;

  // Written by the borrower and read without a lock, for reports.
  private long borrowerId;
  private String borrowerName = "";
  volatile long touchedAt;
  @Nullable Throwable trace;
  private volatile @Nullable Block block;

  final Stock<T> stock;
  final T object;
  final long createdAt;

  /** The share of maxLifetime that this object gets. */
  final double lifeShare;

  // Guarded by the pool's lock.
  long validatedAt;

  /** Its place in the eviction runs' rotation; 0 until a run has seen it. */
  long evictionTurn;

  long watchedTicket;
  long watchedSince;
  CloseReason retiredFor = CloseReason.RETIRED;
  Scheduler.Timer expiry = Scheduler.Timer.NONE;
  @Nullable Entry<T> previous;
  @Nullable Entry<T> next;

  Entry(Stock<T> stock, T object, long now, double lifeShare) {
    this.stock = stock;
    this.object = object;
    this.lifeShare = lifeShare;
    createdAt = now;
    stamp = now;
    touchedAt = now;
    validatedAt = now;
  }

  static int phase(long ticket) {
    return (int) ticket & PHASE;
  }

  /** Tells whether statistics count an entry with this ticket as idle. */
  static boolean isIdle(long ticket) {
    return phase(ticket) == IDLE || phase(ticket) == CHECKING;
  }

  static long loans(long ticket) {
    return ticket >>> LOAN_SHIFT;
  }

  /** Returns the ticket that follows this one in the given phase. Each LENT is a new loan. */
  static long in(long ticket, int phase) {
    return (ticket & -ONE_LOAN) + phase + (phase == LENT ? ONE_LOAN : 0);
  }

  long ticket() {
    return state & ~FLAGS;
  }

  /** Returns the ticket of the latest loan, whether or not it has ended. */
  long loanTicket() {
    return (state & -ONE_LOAN) + LENT;
  }

  boolean is(int phase) {
    return phase(state) == phase;
  }

  boolean has(int flags) {
    return (state & flags) != 0;
  }

  /** The express lane's borrow: takes an unflagged idle entry that was returned in this tick. */
  boolean takeExpress(Clock clock, int phase) {
    long seen = state;
    return (seen & (FLAGS | PHASE)) == (IDLE | LISTED)
        && clock.isCurrentTick(stamp)
        && STATE.compareAndSet(this, seen, in(seen, phase) | LISTED);
  }

  /** The express lane's return. Fails once anyone has unlisted or flagged the entry. */
  boolean returnExpress(Clock clock, long ticket) {
    return clock.isCurrentTick(stamp)
        && STATE.compareAndSet(this, ticket | LISTED, in(ticket, IDLE) | LISTED);
  }

  /** Moves to another phase, keeping the flags, if the ticket is still current. */
  boolean move(long ticket, int phase) {
    return change(ticket, in(ticket, phase));
  }

  /** Moves to another phase if the entry is idle. */
  boolean take(int phase) {
    long ticket = ticket();
    return phase(ticket) == IDLE && move(ticket, phase);
  }

  /** Sets a flag if the ticket is still current. */
  boolean flag(long ticket, int flag) {
    return change(ticket, ticket | flag);
  }

  void flag(int flag) {
    STATE.getAndBitwiseOr(this, (long) flag);
  }

  void unflag(int flags) {
    STATE.getAndBitwiseAnd(this, ~(long) flags);
  }

  /** Clears LISTED unless the entry is idle; its return then has to take the pool's lock. */
  boolean unlistIfBusy() {
    for (long seen = state; phase(seen) != IDLE; seen = state) {
      if (STATE.compareAndSet(this, seen, seen & ~LISTED)) {
        return true;
      }
    }
    return false;
  }

  /** Keeps the name and not the thread, which could pin a class loader. */
  @SuppressWarnings("ReferenceEquality") // Only spares a write; an equal name may be written again.
  void noteBorrower(Thread thread) {
    borrowerId = thread.threadId();
    String name = thread.getName();
    if (borrowerName != name) {
      borrowerName = name;
    }
  }

  void blockUntil(long ticket, long time) {
    if (ticket() == ticket) {
      block = new Block(ticket, time);
    }
  }

  /** Tells whether the present holder declared a block that lasts beyond the given time. */
  boolean wasBlockedAfter(long time) {
    Block declared = block;
    return declared != null && declared.ticket() == ticket() && declared.until() - time > 0;
  }

  long unusedFor(long now) {
    return Math.max(0, Math.min(now - stamp, now - touchedAt));
  }

  Holder holder(long now) {
    return new Holder(
        (borrowerName.isEmpty() ? "thread" : borrowerName) + "#" + borrowerId,
        Duration.ofNanos(Math.max(0, now - stamp)),
        Duration.ofNanos(unusedFor(now)),
        has(INDEFINITE),
        trace);
  }

  private boolean change(long ticket, long to) {
    for (long seen = state; (seen & ~FLAGS) == ticket; seen = state) {
      if (STATE.compareAndSet(this, seen, to | (seen & FLAGS))) {
        return true;
      }
    }
    return false;
  }
}
