package dev.carpool.internal;

import java.util.LinkedHashSet;
import java.util.SequencedSet;
import org.jspecify.annotations.Nullable;

/**
 * The idle entries of all keys, the longest idle first. Needs the pool's lock.
 *
 * <p>As in {@link IdleList}, an entry that has been lent stays until a search meets it. The search
 * also takes it off its key's idle list, which closes its express lane.
 */
final class IdleOrder<T> {
  private final SequencedSet<Entry<T>> entries = new LinkedHashSet<>();

  /** Returns an upper bound, which is exact after a search that found nothing. */
  int size() {
    return entries.size();
  }

  void add(Entry<T> entry) {
    entries.addLast(entry);
  }

  void remove(Entry<T> entry) {
    entries.remove(entry);
  }

  /** Puts a stock's entries behind all others. */
  void moveToEnd(Stock<T> stock) {
    stock.entries.stream().filter(entries::contains).forEach(entries::addLast);
  }

  /** Returns a GONE entry to destroy. After null, no entry can become idle without the lock. */
  @Nullable Entry<T> takeOldest() {
    while (!entries.isEmpty()) {
      Entry<T> entry = entries.getFirst();
      if (entry.take(Entry.GONE)) {
        return entry;
      }
      if (entry.stock.idle.removeIfBusy(entry)) {
        entries.removeFirst();
      }
    }
    return null;
  }
}
