package dev.carpool.internal;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The idle entries, the next to be lent first. Guarded by the pool's lock.
 *
 * <p>Every idle entry is listed, but not every listed one is idle: the express lane and eviction
 * runs leave an entry in its place. It is unlisted when a search meets it.
 */
final class IdleList<T> {
  private @Nullable Entry<T> head;
  private @Nullable Entry<T> tail;

  /** Also read without the lock, to turn away a borrower who will not wait. */
  private volatile int size;

  int size() {
    return size;
  }

  /** Returns the first idle entry. After null, no entry can become idle without the lock. */
  @Nullable Entry<T> first() {
    return idleFrom(head);
  }

  @Nullable Entry<T> after(Entry<T> entry) {
    return idleFrom(entry.next);
  }

  /** Returns the entries that are idle now, the longest idle first, and unlists the lent ones. */
  List<Entry<T>> oldestFirst(boolean lifo) {
    List<Entry<T>> entries = new ArrayList<>();
    Entry<T> entry = lifo ? tail : head;
    while (entry != null) {
      Entry<T> following = lifo ? entry.previous : entry.next;
      if (!entry.is(Entry.CHECKING)) {
        if (entry.unlistIfBusy()) {
          unlink(entry);
        } else {
          entries.add(entry);
        }
      }
      entry = following;
    }
    return entries;
  }

  /** Lists an entry that the caller owns, or moves it if it is listed. */
  void add(Entry<T> entry, boolean atHead) {
    if (entry.has(Entry.LISTED)) {
      link(entry.previous, entry.next);
    } else {
      entry.flag(Entry.LISTED);
      resize(1);
    }
    Entry<T> next = atHead ? head : null;
    link(atHead ? null : tail, entry);
    link(entry, next);
  }

  /** Unlists an entry that the caller owns, if it is listed. */
  void remove(Entry<T> entry) {
    if (entry.has(Entry.LISTED)) {
      entry.unflag(Entry.LISTED);
      unlink(entry);
    }
  }

  /** Unlists an entry unless it is idle, and tells whether it is now unlisted. */
  boolean removeIfBusy(Entry<T> entry) {
    if (entry.has(Entry.LISTED)) {
      if (!entry.unlistIfBusy()) {
        return false;
      }
      unlink(entry);
    }
    return true;
  }

  private @Nullable Entry<T> idleFrom(@Nullable Entry<T> start) {
    Entry<T> entry = start;
    while (entry != null && entry.unlistIfBusy()) {
      Entry<T> next = entry.next;
      unlink(entry);
      entry = next;
    }
    return entry;
  }

  private void unlink(Entry<T> entry) {
    link(entry.previous, entry.next);
    entry.previous = null;
    entry.next = null;
    resize(-1);
  }

  private void link(@Nullable Entry<T> previous, @Nullable Entry<T> next) {
    if (previous == null) {
      head = next;
    } else {
      previous.next = next;
    }
    if (next == null) {
      tail = previous;
    } else {
      next.previous = previous;
    }
  }

  private void resize(int change) {
    int resized = size + change;
    size = resized;
  }
}
