package dev.carpool.commons;

import dev.carpool.Carpool;
import java.time.Duration;
import java.util.Set;
import org.apache.commons.pool2.ObjectPool;
import org.apache.commons.pool2.PooledObjectFactory;
import org.apache.commons.pool2.impl.DefaultPooledObjectInfo;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;

/**
 * An {@link ObjectPool} on Carpool's engine, with every public method of {@code GenericObjectPool}.
 *
 * @param <T> the pooled type
 */
public interface CarpoolObjectPool<T> extends ObjectPool<T>, BaseCarpoolObjectPool<T> {
  /** Borrows with another {@code maxWait}; a negative one waits for ever. */
  T borrowObject(Duration maxWait) throws Exception;

  /** As {@link #borrowObject(Duration)}, in milliseconds. */
  default T borrowObject(long maxWaitMillis) throws Exception {
    return borrowObject(Duration.ofMillis(maxWaitMillis));
  }

  /**
   * Returns an object to the pool.
   *
   * @throws IllegalStateException if it is not this pool's, or has been returned already
   */
  @Override
  void returnObject(T object);

  /** Destroys the idle objects. */
  @Override
  void clear();

  /** Fills the pool to {@code minIdle}. */
  void preparePool() throws Exception;

  /** Takes over a config's settings, apart from fairness and those of JMX. */
  void setConfig(GenericObjectPoolConfig<T> config);

  /** Returns the most idle objects to keep; negative for no limit. */
  int getMaxIdle();

  /** Sets the most idle objects to keep; negative for no limit. */
  void setMaxIdle(int value);

  /** Returns the idle objects to keep ready, which is at most {@link #getMaxIdle}. */
  int getMinIdle();

  /** Sets the idle objects to keep ready. Without eviction runs only preparePool makes them. */
  void setMinIdle(int value);

  /** Returns the factory. */
  PooledObjectFactory<T> getFactory();

  /** Returns the factory's class name, with that of the pooled type in angle brackets. */
  String getFactoryType();

  /** Describes every object, lent or idle. */
  Set<DefaultPooledObjectInfo> listAllObjects();

  /** Returns the engine, for its statistics and further settings. Do not borrow from it. */
  Carpool<?> engine();
}
