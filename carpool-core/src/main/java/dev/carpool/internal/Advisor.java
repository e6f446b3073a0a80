package dev.carpool.internal;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.carpool.Sharing;
import dev.carpool.SizingAdvice;
import dev.carpool.internal.Traffic.Reading;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Advises the size for the busiest of the recent windows. Methods need the pool's lock. */
final class Advisor {
  static final long WINDOW = SECONDS.toNanos(30);
  private static final int WINDOWS_KEPT = 20;
  private static final long SHORTEST_WINDOW = SECONDS.toNanos(1);

  private final Stock<?> stock;
  private final Deque<Traffic> past = new ArrayDeque<>();
  private Reading start;

  /** By number of callers, how many borrows in this window found that many. */
  private long[] crowds = new long[0];

  Advisor(Stock<?> stock) {
    this.stock = stock;
    start = read(Sharing.NONE);
  }

  /** Notes a borrow that has just got its entry or its place in line. */
  void noteBorrow() {
    int lent = stock.entries.size() - stock.idle.size() - stock.checker.running();
    int crowd = Math.max(0, lent) + stock.waiters.size();
    if (crowd >= crowds.length) {
      crowds = Arrays.copyOf(crowds, 2 * crowd + 1);
    }
    crowds[crowd]++;
  }

  void nextWindow(Sharing sharing) {
    Traffic traffic = current(sharing);
    past.addLast(traffic);
    if (past.size() > WINDOWS_KEPT) {
      past.removeFirst();
    }
    start = traffic.to();
    crowds = new long[0];
  }

  /** Drops what was seen under another maxTotal. */
  void restart(Sharing sharing) {
    nextWindow(sharing);
    past.clear();
  }

  /** Returns the windows to judge by; their arithmetic is left for outside the lock. */
  Deque<Traffic> windows(Sharing sharing) {
    Deque<Traffic> windows = new ArrayDeque<>(past);
    windows.removeIf(Traffic::isEmpty);
    Traffic current = current(sharing);
    if (!current.isEmpty()
        && (windows.isEmpty() || current.to().nanoTime() - start.nanoTime() >= SHORTEST_WINDOW)) {
      windows.addLast(current);
    }
    return windows;
  }

  /** Needs no lock. */
  SizingAdvice advise(Deque<Traffic> windows) {
    return windows.stream()
        .map(Traffic::advice)
        .reduce((older, newer) -> older.maxTotal() > newer.maxTotal() ? older : newer)
        .orElse(
            new SizingAdvice(
                stock.config().maxTotal(), 0, "There has been no recent traffic to judge by."));
  }

  private Traffic current(Sharing sharing) {
    NavigableMap<Integer, Long> seen = new TreeMap<>();
    for (int crowd = 0; crowd < crowds.length; crowd++) {
      if (crowds[crowd] > 0) {
        seen.put(crowd, crowds[crowd]);
      }
    }
    return new Traffic(start, read(sharing), seen, stock.maxTotal());
  }

  private Reading read(Sharing sharing) {
    return new Reading(
        stock.scheduler.nanoTime(),
        stock.shared.ledger.snapshot(sharing),
        stock.shared.ledger.busyTime(stock));
  }
}
