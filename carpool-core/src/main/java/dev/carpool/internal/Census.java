package dev.carpool.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.carpool.Holder;
import dev.carpool.KeyCounts;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Counts the objects, waiters and holders of some stocks, for messages. Needs the pool's lock. */
final class Census {
  private static final int HOLDERS_DESCRIBED = 3;

  /** A census of more objects than this is reused for a moment, when many callers fail at once. */
  private static final int LARGE = 64;

  private static final long LIFE = MILLISECONDS.toNanos(100);

  /** One census. */
  record Result(
      long takenAt, int active, int idle, int waiters, int creating, List<Holder> oldest) {
    /** Returns the counts and the setting that limits them, in brackets. */
    String describe(String setting, int limit) {
      return "(active="
          + active
          + ", idle="
          + idle
          + ", waiters="
          + waiters
          + ", creating="
          + creating
          + ", "
          + setting
          + "="
          + limit
          + ")";
    }

    String describeHolders() {
      return oldest.isEmpty() ? "" : "; oldest holders: " + oldest;
    }
  }

  private final Collection<? extends Stock<?>> stocks;
  private @Nullable Result latest;

  Census(Collection<? extends Stock<?>> stocks) {
    this.stocks = stocks;
  }

  static KeyCounts count(Stock<?> stock) {
    int idle = (int) stock.entries.stream().filter(entry -> Entry.isIdle(entry.ticket())).count();
    return new KeyCounts(stock.entries.size() - idle, idle, stock.waiters.size());
  }

  /** Returns the loans, the oldest first. */
  List<Holder> holders(long now) {
    return stocks.stream()
        .<Entry<?>>flatMap(stock -> stock.entries.stream())
        .filter(entry -> entry.is(Entry.LENT))
        .map(entry -> entry.holder(now))
        .sorted(Comparator.comparing(Holder::age).reversed())
        .toList();
  }

  Result take(long now) {
    if (latest != null && latest.active + latest.idle > LARGE && now - latest.takenAt < LIFE) {
      return latest;
    }
    int active = 0;
    int idle = 0;
    int waiters = 0;
    int creating = 0;
    for (Stock<?> stock : stocks) {
      KeyCounts counts = count(stock);
      active += counts.active();
      idle += counts.idle();
      waiters += counts.waiters();
      creating += stock.creator.running();
    }
    List<Holder> oldest = holders(now).stream().limit(HOLDERS_DESCRIBED).toList();
    latest = new Result(now, active, idle, waiters, creating, oldest);
    return latest;
  }
}
