package dev.carpool;

import java.util.List;

/**
 * What a {@link Carpool} and a {@link KeyedCarpool} have in common. On a keyed pool each method
 * covers all keys.
 */
public interface ManagedPool extends AutoCloseable {
  /** Destroys the idle objects. */
  void clear();

  /**
   * Ensures that no present object, nor one being created, is lent again. Never waits: idle objects
   * are destroyed in the background, and lent ones on their return.
   */
  void retireAll();

  /** Has every present object, lent ones too, validated before its next loan. Never waits. */
  void suspectAll();

  /** Does one eviction run now. */
  void evict();

  /** Returns the present settings. */
  PoolConfig config();

  /**
   * Changes the settings of the live pool. A changed {@code maxLifetime} applies to present
   * objects.
   *
   * @throws IllegalArgumentException if {@code name} or {@code jmxEnabled} differs
   */
  void reconfigure(PoolConfig config);

  /** Returns the configured name, with a number added if another open pool had it. */
  String name();

  /** Returns a snapshot of the pool's counts and times. */
  PoolStats stats();

  /** Returns who holds an object now, the oldest loan first. */
  List<Holder> holders();

  /** Returns the name, counts, last creation failure and oldest holders, for an error message. */
  String describe();

  /** Tells whether {@link #close} has been called. */
  boolean isClosed();

  /**
   * Fails all waiters, destroys the idle objects and stops the pool's threads, waiting at most two
   * seconds for them. Lent objects are destroyed on their return. Never throws.
   */
  @Override
  void close();
}
