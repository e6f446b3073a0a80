package dev.carpool.internal;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The entry that each thread returned last, by thread id. Only a hint: threads may share a slot or
 * read a stale one, since an entry's state word alone decides who gets it.
 */
final class Hints<T> {
  private static final int SLOTS = 256;

  @SuppressWarnings("unchecked") // Holds only entries of T.
  private final @Nullable Entry<T>[] slots = (Entry<T>[]) new Entry<?>[SLOTS];

  @Nullable Entry<T> get(Thread thread) {
    return slots[slot(thread)];
  }

  void set(Thread thread, Entry<T> entry) {
    slots[slot(thread)] = entry;
  }

  /** Lets a destroyed object be collected. */
  void forget(Entry<T> entry) {
    for (int i = 0; i < slots.length; i++) {
      if (slots[i] == entry) {
        slots[i] = null;
      }
    }
  }

  void clear() {
    Arrays.fill(slots, null);
  }

  private int slot(Thread thread) {
    return (int) thread.getId() & (slots.length - 1);
  }
}
