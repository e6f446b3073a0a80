package dev.carpool;

import dev.carpool.internal.KeyedEngine;
import java.time.Duration;
import java.util.SequencedMap;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A pool of objects by key, such as sessions by host. Each key behaves as a {@link Carpool} with
 * these settings, so {@code maxTotal}, {@code maxIdle} and {@code minIdle} count one key's objects.
 * {@link PoolConfig.Builder#maxTotalAcrossKeys} limits their sum.
 *
 * <p>Keys are compared by {@code equals}, and must not be null or change. A key with no object and
 * no waiter is forgotten. All methods are safe for any thread.
 *
 * @param <K> the key type
 * @param <T> the pooled type
 */
public interface KeyedCarpool<K, T> extends ManagedPool {
  /** Opens a pool with no keys. */
  static <K, T> KeyedCarpool<K, T> create(KeyedLifecycle<K, T> lifecycle, PoolConfig config) {
    return KeyedEngine.open(lifecycle, config);
  }

  /**
   * Borrows an object of this key, waiting as the pool's {@code maxWait} says. At the limit across
   * keys, the object that has been idle longest is destroyed to make room.
   *
   * @throws PoolException if there is none to be had
   */
  Lease<T> borrow(K key);

  /** See {@link Carpool#borrow(Duration)}. */
  Lease<T> borrow(K key, Duration maxWait);

  /** See {@link Carpool#tryBorrow()}. */
  @Nullable Lease<T> tryBorrow(K key);

  /** See {@link Carpool#borrowAsync()}. */
  CompletableFuture<Lease<T>> borrowAsync(K key);

  /** See {@link Carpool#borrowAsync(Duration)}. */
  CompletableFuture<Lease<T>> borrowAsync(K key, Duration maxWait);

  /**
   * Makes one more idle object if the limits leave room. It displaces no other key's object.
   *
   * @throws PoolException if creation fails or outlasts {@code maxWait}
   */
  void addObject(K key);

  /**
   * Fills a key to {@code minIdle} as {@link #addObject} does. If that succeeds, the key is kept
   * filled until it is cleared, even while nobody uses it.
   */
  void prepare(K key);

  /** Destroys a key's idle objects, and stops filling it until it is next short of an object. */
  void clear(K key);

  /** As {@link #retireAll()}, for one key. */
  void retireAll(K key);

  /** See {@link Carpool#retire}. */
  void retire(K key, T object);

  /** Returns a key's present counts, which are zero for an unknown key. */
  KeyCounts counts(K key);

  /** Returns a snapshot of every key's counts, the key that has been in the pool longest first. */
  SequencedMap<K, KeyCounts> countsByKey();
}
