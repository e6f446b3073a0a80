package dev.carpool.internal;

import dev.carpool.CloseReason;
import dev.carpool.PoolStats;
import dev.carpool.Sharing;
import java.time.Duration;
import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;

/**
 * The pool's totals. Loans are counted in the entries' state words and summed here only when asked
 * for. Fields and methods need the pool's lock.
 */
final class Ledger<T> {
  private final SharedState<T> shared;
  private final long[] closes = new long[CloseReason.values().length];
  private final Total waits = new Total();
  private final Total holds = new Total();
  private long loansOfDestroyed;

  long created;
  long createFailures;
  long timeouts;
  long leaks;

  Ledger(SharedState<T> shared) {
    this.shared = shared;
  }

  /** Adds what a wait has grown by since {@code counted} of it was added. */
  void waited(long nanos, long counted) {
    waits.add(nanos - counted);
    waits.longest = Math.max(waits.longest, nanos);
  }

  void loanEnded(long nanos) {
    holds.add(nanos);
  }

  @SuppressWarnings("EnumOrdinal") // An index, which spares boxing under the lock.
  void destroyed(Entry<T> entry, CloseReason reason) {
    loansOfDestroyed += Entry.loans(entry.ticket());
    closes[reason.ordinal()]++;
  }

  @SuppressWarnings("EnumOrdinal") // As above.
  private long closed(CloseReason reason) {
    return closes[reason.ordinal()];
  }

  PoolStats snapshot(Sharing sharing) {
    long borrowed = loansOfDestroyed;
    int lent = 0;
    int idle = 0;
    int objects = 0;
    int waiters = 0;
    for (Stock<T> stock : shared.stocks) {
      objects += stock.entries.size();
      waiters += stock.waiters.size();
      for (Entry<T> entry : stock.entries) {
        long ticket = entry.ticket();
        borrowed += Entry.loans(ticket);
        lent += Entry.phase(ticket) == Entry.LENT ? 1 : 0;
        idle += Entry.isIdle(ticket) ? 1 : 0;
      }
    }
    Map<CloseReason, Long> destroyed = new EnumMap<>(CloseReason.class);
    for (CloseReason reason : CloseReason.values()) {
      destroyed.put(reason, closed(reason));
    }
    long neverReturned = closed(CloseReason.INVALIDATED) + closed(CloseReason.ABANDONED);
    return new PoolStats(
        objects - idle,
        idle,
        waiters,
        borrowed,
        borrowed - lent - neverReturned,
        created,
        createFailures,
        timeouts + sharing.timeouts(),
        leaks + sharing.leaks(),
        Collections.unmodifiableMap(destroyed),
        waits.sum(),
        Duration.ofNanos(waits.longest),
        holds.sum(),
        Duration.ofNanos(holds.longest),
        sharing);
  }

  /** Returns the length of a plain pool's loans so far, open ones included. */
  Duration busyTime(Stock<?> stock) {
    long now = stock.clock.peek();
    Duration busy = holds.sum();
    for (Entry<?> entry : stock.entries) {
      if (!Entry.isIdle(entry.ticket())) {
        busy = busy.plusNanos(now - entry.stamp);
      }
    }
    return busy;
  }

  /** Seconds are kept apart, since a thousand waiters fill a long of nanoseconds in months. */
  private static final class Total {
    private static final long SECOND = 1_000_000_000;
    private long seconds;
    private long nanos;
    long longest;

    void add(long duration) {
      nanos += Math.max(0, duration);
      if (nanos >= SECOND) {
        seconds += nanos / SECOND;
        nanos %= SECOND;
      }
      longest = Math.max(longest, duration);
    }

    Duration sum() {
      return Duration.ofSeconds(seconds, nanos);
    }
  }
}
