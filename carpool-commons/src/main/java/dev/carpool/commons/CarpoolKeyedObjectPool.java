package dev.carpool.commons;

import dev.carpool.KeyedCarpool;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.commons.pool2.KeyedObjectPool;
import org.apache.commons.pool2.KeyedPooledObjectFactory;
import org.apache.commons.pool2.impl.DefaultPooledObjectInfo;
import org.apache.commons.pool2.impl.GenericKeyedObjectPoolConfig;

/**
 * A {@link KeyedObjectPool} on Carpool's engine, with every public method of {@code
 * GenericKeyedObjectPool}. Its {@code maxTotal} is the limit over all keys.
 *
 * @param <K> the key type
 * @param <T> the pooled type
 */
public interface CarpoolKeyedObjectPool<K, T>
    extends KeyedObjectPool<K, T>, BaseCarpoolObjectPool<T> {
  /** Borrows with another {@code maxWait}; a negative one waits for ever. */
  T borrowObject(K key, Duration maxWait) throws Exception;

  /** As {@link #borrowObject(Object, Duration)}, in milliseconds. */
  default T borrowObject(K key, long maxWaitMillis) throws Exception {
    return borrowObject(key, Duration.ofMillis(maxWaitMillis));
  }

  /**
   * Returns an object to the pool.
   *
   * @throws IllegalStateException if it is not this key's, or has been returned already
   */
  @Override
  void returnObject(K key, T object);

  /** Destroys the idle objects of every key. */
  @Override
  void clear();

  /** Destroys a key's idle objects. */
  @Override
  void clear(K key);

  /** As {@link #clear(Object)}: places that become free always go to waiting borrowers. */
  default void clear(K key, boolean reuseCapacity) {
    clear(key);
  }

  /** Destroys the 15% of the idle objects that have been idle longest, and one more. */
  void clearOldest();

  /** Fills a key to {@code minIdlePerKey}. */
  void preparePool(K key) throws Exception;

  /** Takes over a config's settings, apart from fairness and those of JMX. */
  void setConfig(GenericKeyedObjectPoolConfig<T> config);

  /** Returns the most objects of one key; negative for no limit. */
  int getMaxTotalPerKey();

  /** Sets the most objects of one key; negative for no limit. */
  void setMaxTotalPerKey(int value);

  /** Returns the most idle objects to keep for a key; negative for no limit. */
  int getMaxIdlePerKey();

  /** Sets the most idle objects to keep for a key; negative for no limit. */
  void setMaxIdlePerKey(int value);

  /** Returns the idle objects to keep ready for a key, at most {@link #getMaxIdlePerKey}. */
  int getMinIdlePerKey();

  /** Sets the idle objects to keep ready. Without eviction runs only preparePool makes them. */
  void setMinIdlePerKey(int value);

  /** Returns a flag that has no effect: free places always go to waiting borrowers. */
  boolean getReuseCapacityOnReturn();

  /** Sets a flag that has no effect: free places always go to waiting borrowers. */
  void setReuseCapacityOnReturn(boolean value);

  /** Returns a flag that has no effect: free places always go to waiting borrowers. */
  boolean getReuseCapacityOnMaintenance();

  /** Sets a flag that has no effect: free places always go to waiting borrowers. */
  void setReuseCapacityOnMaintenance(boolean value);

  /** Returns the factory. */
  KeyedPooledObjectFactory<K, T> getFactory();

  /** Returns how many objects are lent, by the text of each key. */
  Map<String, Integer> getNumActivePerKey();

  /** Returns how many borrowers are waiting, by the text of each key. */
  Map<String, Integer> getNumWaitersByKey();

  /** Describes every object, lent or idle, by the text of its key. */
  Map<String, List<DefaultPooledObjectInfo>> listAllObjects();

  /** Returns the engine, for its statistics and further settings. Do not borrow from it. */
  KeyedCarpool<K, ?> engine();
}
