package dev.carpool.internal;

import dev.carpool.KeyedLifecycle;
import org.jspecify.annotations.Nullable;

/**
 * What a stock asks and tells because it is one key among many. The defaults are a plain pool's. A
 * <i>place</i> is room for one object under maxTotalAcrossKeys. Methods need the pool's lock unless
 * they say otherwise.
 */
interface KeyHooks<T> {
  /** Needs no lock. */
  default boolean isKeyed() {
    return false;
  }

  /** See {@link KeyedLifecycle#keyName}. Must not have the lock. */
  default @Nullable String keyName() {
    return null;
  }

  /** Returns the stock that serves this key now, which is another if this one was replaced. */
  default Stock<T> attach(Stock<T> stock) {
    return stock;
  }

  /** Tells whether the stock is the one that serves its key. */
  default boolean isAttached() {
    return true;
  }

  /** Called after every change to the stock, before the lock is released. */
  default void afterChange() {}

  /** Tells whether minIdle applies. */
  default boolean keepsMinIdle() {
    return true;
  }

  /** Tells whether the key may run another creation beside those that it has running. */
  default boolean mayCreateMore() {
    return true;
  }

  /** Tells whether a place is free, and it is this key's turn. */
  default boolean hasPlace() {
    return true;
  }

  /** A creation has begun. */
  default void notePlaceTaken() {}

  /** Says whether a waiter's creation lacks nothing but a place. */
  default void setNeedsPlace(boolean needed) {}

  default boolean needsPlace() {
    return false;
  }

  /** Returns how many more places the key can get with no loan ending. */
  default int obtainablePlaces() {
    return Integer.MAX_VALUE;
  }

  /** Tells whether there are more objects than places. */
  default boolean isOverTotal() {
    return false;
  }

  /** Tells whether any key is in line for a place. */
  default boolean arePlacesWanted() {
    return false;
  }

  /** Destroys a returned entry if another key's need comes before this key's waiters. */
  default boolean yieldPlace(Entry<T> entry, long now) {
    return false;
  }

  /** An entry has been put on the idle list. */
  default void noteIdle(Entry<T> entry) {}

  /** An entry has left the stock. */
  default void noteGone(Entry<T> entry) {}

  /** A creation or a destruction took this long. */
  default void noteCall(long nanos) {}

  /** Tells whether creations and destructions take less time than waking a thread does. */
  default boolean areCallsBrief() {
    return false;
  }
}
