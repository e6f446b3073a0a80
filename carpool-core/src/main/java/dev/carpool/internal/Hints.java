package dev.carpool.internal;

import org.jspecify.annotations.Nullable;

/**
 * The entry that each thread returned last, by thread id. Only a hint: threads may share a slot or
 * read a stale one, since an entry's state word alone decides who gets it.
 */
final class Hints<T> {
  private static final int MOST_SLOTS = 256;
  private static final Entry<?>[] NONE = new Entry<?>[MOST_SLOTS];

  private final @Nullable Entry<T>[] slots;

  /** The size is a power of two. */
  @SuppressWarnings("unchecked") // Holds only entries of T.
  Hints(int size) {
    slots = (Entry<T>[]) new Entry<?>[size];
  }

  @Nullable Entry<T> get(Thread thread) {
    return slots[slot(thread)];
  }

  void set(Thread thread, @Nullable Entry<T> entry) {
    slots[slot(thread)] = entry;
  }

  /** A copy and not a fill, since a long loop ends the model check early. */
  void clear() {
    System.arraycopy(NONE, 0, slots, 0, slots.length);
  }

  private int slot(Thread thread) {
    return (int) thread.threadId() & (slots.length - 1);
  }
}
