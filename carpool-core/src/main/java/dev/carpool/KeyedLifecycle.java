package dev.carpool;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Lifecycle} whose methods are also told the object's key.
 *
 * @param <K> the key type
 * @param <T> the pooled type
 */
@FunctionalInterface
public interface KeyedLifecycle<K, T> {
  /** Makes an object for this key. */
  T create(K key) throws Exception;

  /**
   * Returns what errors and logs call a key. The default, null, leaves it out, since a key may hold
   * a password.
   */
  default @Nullable String keyName(K key) {
    return null;
  }

  /** See {@link Lifecycle#objectName}. */
  default String objectName() {
    return "object";
  }

  /** See {@link Lifecycle#hasOwnTimeouts}. */
  default boolean hasOwnTimeouts() {
    return false;
  }

  /** See {@link Lifecycle#runsOnCaller}. */
  default boolean runsOnCaller() {
    return false;
  }

  /** Readies an object for its next borrower. */
  default void activate(K key, T object) throws Exception {}

  /** Tells whether an object still works. */
  default boolean validate(K key, T object) throws Exception {
    return true;
  }

  /** See {@link Lifecycle#validate(Object, Duration)}. */
  default boolean validate(K key, T object, Duration timeout) throws Exception {
    return validate(key, object);
  }

  /** Cleans an object that was returned. */
  default void passivate(K key, T object) throws Exception {}

  /** See {@link Lifecycle#wasUsedWithin}. */
  default boolean wasUsedWithin(K key, T object, Duration period) {
    return false;
  }

  /** Disposes of an object; by default, closes it if it is {@link AutoCloseable}. */
  default void destroy(K key, T object) throws Exception {
    if (object instanceof AutoCloseable closeable) {
      closeable.close();
    }
  }

  /** See {@link Lifecycle#destroy(Object, CloseReason)}. */
  default void destroy(K key, T object, CloseReason reason) throws Exception {
    destroy(key, object);
  }
}
