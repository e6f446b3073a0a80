package dev.carpool.internal;

import dev.carpool.CloseReason;
import dev.carpool.KeyedLifecycle;
import dev.carpool.Lifecycle;
import java.time.Duration;

/** One key's view of a keyed life cycle. Its {@link Calls.Traits} are read from the keyed one. */
final class BoundLifecycle<K, T> implements Lifecycle<T> {
  private final KeyedLifecycle<K, T> lifecycle;
  private final K key;

  BoundLifecycle(KeyedLifecycle<K, T> lifecycle, K key) {
    this.lifecycle = lifecycle;
    this.key = key;
  }

  @Override
  public T create() throws Exception {
    return lifecycle.create(key);
  }

  @Override
  public void activate(T object) throws Exception {
    lifecycle.activate(key, object);
  }

  @Override
  public boolean validate(T object) throws Exception {
    return lifecycle.validate(key, object);
  }

  @Override
  public boolean validate(T object, Duration timeout) throws Exception {
    return lifecycle.validate(key, object, timeout);
  }

  @Override
  public void passivate(T object) throws Exception {
    lifecycle.passivate(key, object);
  }

  @Override
  public boolean wasUsedWithin(T object, Duration period) {
    return lifecycle.wasUsedWithin(key, object, period);
  }

  @Override
  public void destroy(T object, CloseReason reason) throws Exception {
    lifecycle.destroy(key, object, reason);
  }
}
