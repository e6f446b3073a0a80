package dev.carpool.internal;

import dev.carpool.PoolStats;
import dev.carpool.Sharing;
import dev.carpool.Sizing;
import dev.carpool.SizingAdvice;
import java.time.Duration;
import java.util.Locale;
import java.util.NavigableMap;

/**
 * A pool's traffic between two readings, and the size that it calls for.
 *
 * @param crowds how many borrows found each number of callers, their own included, holding or
 *     waiting; express loans, which never wait, are left out
 */
record Traffic(Reading from, Reading to, NavigableMap<Integer, Long> crowds, int maxTotal) {
  private static final double RARE = 0.01;
  private static final double NEARLY_ALL = 0.95;

  /** The totals at one time; {@code busy} is the length of all loans, open ones included. */
  record Reading(long nanoTime, PoolStats stats, Duration busy) {}

  boolean isEmpty() {
    return requests() <= 0 && to.stats().active() == 0 && commands() == 0;
  }

  SizingAdvice advice() {
    return commands() > 0 || to.stats().sharing().spare() > 0 ? forSharedSockets() : forLoans();
  }

  private SizingAdvice forLoans() {
    // Those who were turned away, or still wait, would have held an object as long as the rest.
    double load = served() > 0 ? busy() * Math.max(1, (double) requests() / served()) : busy();
    Sizing sizing = Sizing.ofLoad(Math.min(load, Sizing.MAX_LOAD));
    String observed =
        format(
            "%.1f borrows a second, held for %.2f ms each, need %.1f objects on average",
            requests() / seconds(), 1000 * busy() * seconds() / Math.max(1, served()), load);
    double waited =
        share(crowds.tailMap(maxTotal, false).values().stream().mapToLong(n -> n).sum());
    int crowd = usualCrowd();
    if (waited <= RARE) {
      int objects = to.stats().active() + to.stats().idle();
      int size = Math.max(Math.max(1, crowd), Math.min(sizing.withHeadroom(), objects));
      return new SizingAdvice(size, load, format("%s, and %d cover the peaks.", observed, size));
    }
    // A line says little about demand if arrivals ignore it: it then grows out of all proportion.
    // If everyone waits and yet all are served, the callers are a fixed crowd that it holds back.
    boolean fixedCrowd = waited >= NEARLY_ALL && share(unserved()) <= RARE;
    if (!fixedCrowd
        && sizing.withHeadroom() > maxTotal
        && (sizing.withHeadroom() < crowd || share(timeouts()) > RARE)) {
      return new SizingAdvice(
          sizing.withHeadroom(),
          load,
          format(
              "%s; %.0f%% found none free, and with %d at most 1%% would.",
              observed, 100 * waited, sizing.withHeadroom()));
    }
    return new SizingAdvice(
        crowd,
        load,
        format(
            "%s; %.0f%% found none free, since up to %d callers want one at once.",
            observed, 100 * waited, crowd));
  }

  private SizingAdvice forSharedSockets() {
    Sharing before = from.stats().sharing();
    Sharing now = to.stats().sharing();
    int pinned = Math.max(before.pinned(), now.pinned());
    int waitingToPin = now.pinned() >= maxTotal ? to.stats().waiters() : 0;
    double batch = (double) commands() / Math.max(1, now.roundTrips() - before.roundTrips());
    double carrying = Math.max(0, busy() - (before.pinned() + now.pinned()) / 2.0);
    int shared = Sizing.ofLoad(Math.min(carrying * batch, Sizing.MAX_LOAD)).withBatching();
    return new SizingAdvice(
        pinned + waitingToPin + shared,
        pinned + waitingToPin + carrying,
        format(
            "%.0f commands a second, at %.1f a round trip, need %d shared beside %d pinned and %d waiting to be%s.",
            commands() / seconds(),
            batch,
            shared,
            pinned,
            waitingToPin,
            now.spare() > 0 ? "; a spare socket over maxTotal carries them now" : ""));
  }

  /** The number of callers that all but 1% of borrows stayed within. */
  private int usualCrowd() {
    long above = 0;
    for (var crowd : crowds.descendingMap().entrySet()) {
      above += crowd.getValue();
      if (share(above) > RARE) {
        return crowd.getKey();
      }
    }
    return 0;
  }

  private double share(long borrows) {
    return (double) borrows / Math.max(1, requests());
  }

  private long served() {
    return to.stats().borrowed() - from.stats().borrowed();
  }

  private long timeouts() {
    return to.stats().timeouts() - from.stats().timeouts();
  }

  /** Those who timed out, or by whom the line has grown. */
  private long unserved() {
    return timeouts() + to.stats().waiters() - from.stats().waiters();
  }

  private long requests() {
    return served() + unserved();
  }

  private long commands() {
    return to.stats().sharing().commands() - from.stats().sharing().commands();
  }

  /** The mean number of objects lent, by Little's law. */
  private double busy() {
    return Math.max(0, to.busy().minus(from.busy()).toNanos() / 1e9 / seconds());
  }

  private double seconds() {
    return Math.max(1, to.nanoTime() - from.nanoTime()) / 1e9;
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency.
  private static String format(String pattern, Object... values) {
    return String.format(Locale.ROOT, pattern, values);
  }
}
