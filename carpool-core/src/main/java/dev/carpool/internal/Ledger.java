package dev.carpool.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.carpool.CloseReason;
import dev.carpool.Holder;
import dev.carpool.PoolStats;
import dev.carpool.Sharing;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * The pool's totals. Loans are counted in the entries' state words and summed here only when asked
 * for. Fields and methods need the stock's lock.
 */
final class Ledger<T> {
  private static final int HOLDERS_DESCRIBED = 3;

  /** A pool larger than this reuses its census for a moment, when many callers fail at once. */
  private static final int LARGE = 64;

  private static final long CENSUS_LIFE = MILLISECONDS.toNanos(100);

  private static final Map<CloseReason, Long> NO_CLOSES =
      Arrays.stream(CloseReason.values())
          .collect(
              Collectors.toMap(
                  reason -> reason,
                  reason -> 0L,
                  Long::sum,
                  () -> new EnumMap<>(CloseReason.class)));

  private final Stock<T> stock;
  private final Map<CloseReason, Long> closes = new EnumMap<>(NO_CLOSES);
  private final Total waits = new Total();
  private final Total holds = new Total();
  private long loansOfDestroyed;
  private Census census = new Census(0, 0, List.of());
  private long censusAt;

  long created;
  long createFailures;
  long timeouts;
  long leaks;

  /** The objects that are lent and idle, and the oldest holders. */
  record Census(int active, int idle, List<Holder> oldest) {}

  Ledger(Stock<T> stock) {
    this.stock = stock;
    censusAt = stock.scheduler.nanoTime() - CENSUS_LIFE;
  }

  void waited(long nanos, long counted) {
    waits.add(nanos - counted);
    waits.longest = Math.max(waits.longest, nanos);
  }

  void loanEnded(long nanos) {
    holds.add(nanos);
  }

  void destroyed(Entry<T> entry, CloseReason reason) {
    loansOfDestroyed += Entry.loans(entry.ticket());
    closes.merge(reason, 1L, Long::sum);
  }

  PoolStats snapshot(Sharing sharing) {
    long borrowed = loansOfDestroyed;
    int lent = 0;
    int idle = 0;
    for (Entry<T> entry : stock.entries) {
      long ticket = entry.ticket();
      borrowed += Entry.loans(ticket);
      lent += Entry.phase(ticket) == Entry.LENT ? 1 : 0;
      idle += isIdle(ticket) ? 1 : 0;
    }
    long neverReturned =
        closes.getOrDefault(CloseReason.INVALIDATED, 0L)
            + closes.getOrDefault(CloseReason.ABANDONED, 0L);
    return new PoolStats(
        stock.entries.size() - idle,
        idle,
        stock.waiters.size(),
        borrowed,
        borrowed - lent - neverReturned,
        created,
        createFailures,
        timeouts + sharing.timeouts(),
        leaks + sharing.leaks(),
        Collections.unmodifiableMap(new EnumMap<>(closes)),
        waits.sum(),
        Duration.ofNanos(waits.longest),
        holds.sum(),
        Duration.ofNanos(holds.longest),
        sharing);
  }

  /** Returns the length of all loans so far, open ones included. */
  Duration busyTime() {
    long now = stock.clock.peek();
    Duration busy = holds.sum();
    for (Entry<T> entry : stock.entries) {
      if (!isIdle(entry.ticket())) {
        busy = busy.plusNanos(now - entry.stamp);
      }
    }
    return busy;
  }

  List<Holder> holders() {
    long now = stock.clock.peek();
    return stock.entries.stream()
        .filter(entry -> entry.is(Entry.LENT))
        .map(entry -> entry.holder(now))
        .sorted(Comparator.comparing(Holder::age).reversed())
        .toList();
  }

  Census census() {
    long now = stock.scheduler.nanoTime();
    if (stock.entries.size() <= LARGE || now - censusAt >= CENSUS_LIFE) {
      int idle = (int) stock.entries.stream().filter(entry -> isIdle(entry.ticket())).count();
      census =
          new Census(
              stock.entries.size() - idle,
              idle,
              holders().stream().limit(HOLDERS_DESCRIBED).toList());
      censusAt = now;
    }
    return census;
  }

  private static boolean isIdle(long ticket) {
    return Entry.phase(ticket) == Entry.IDLE || Entry.phase(ticket) == Entry.CHECKING;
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
