package dev.carpool.commons;

import dev.carpool.Carpool;
import java.time.Duration;
import org.apache.commons.pool2.ObjectPool;
import org.apache.commons.pool2.SwallowedExceptionListener;
import org.apache.commons.pool2.UsageTracking;

/**
 * An {@link ObjectPool} on Carpool's engine, with what {@code GenericObjectPool} adds to it.
 *
 * @param <T> the pooled type
 */
public interface CarpoolObjectPool<T> extends ObjectPool<T>, UsageTracking<T> {
  /** Borrows with another {@code maxWait}; a negative one waits for ever. */
  T borrowObject(Duration maxWait) throws Exception;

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

  /** Waits until the pool has filled to {@code minIdle}. */
  void preparePool() throws Exception;

  /** Does one eviction run now. */
  void evict();

  /** Sets what is told of the factory's exceptions that reach no caller. */
  void setSwallowedExceptionListener(SwallowedExceptionListener listener);

  /** Returns the engine, for statistics and live changes of settings. Do not borrow from it. */
  Carpool<?> engine();
}
