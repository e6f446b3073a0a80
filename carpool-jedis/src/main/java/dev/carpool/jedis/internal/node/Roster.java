package dev.carpool.jedis.internal.node;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * A set that is changed on every borrow and read rarely. A member takes its thread's slot with one
 * compare-and-set; a hash set, which costs several times that, only takes the overflow.
 */
final class Roster<T> {
  // Enough for tens of thousands of virtual threads.
  private static final int SLOTS = 32_768;
  // Odd, so that all slots are used; and over a cache line, since threads' ids are consecutive.
  private static final int STRIDE = 17;

  private final AtomicReferenceArray<@Nullable T> slots = new AtomicReferenceArray<>(SLOTS);
  private final Set<T> overflow = ConcurrentHashMap.newKeySet();

  void add(T member, Thread owner) {
    if (!slots.compareAndSet(slot(owner), null, member)) {
      overflow.add(member);
    }
  }

  /** Tells whether the member was still there. */
  boolean remove(T member, Thread owner) {
    return slots.compareAndSet(slot(owner), member, null) || overflow.remove(member);
  }

  List<T> members() {
    List<T> members = new ArrayList<>(overflow);
    for (int slot = 0; slot < SLOTS; slot++) {
      T member = slots.get(slot);
      if (member != null) {
        members.add(member);
      }
    }
    return members;
  }

  private static int slot(Thread owner) {
    return (int) (owner.threadId() * STRIDE) & (SLOTS - 1);
  }
}
