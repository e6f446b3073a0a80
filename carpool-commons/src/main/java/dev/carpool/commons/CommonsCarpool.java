package dev.carpool.commons;

import dev.carpool.PoolConfig;
import dev.carpool.commons.internal.ConfigTranslation;
import dev.carpool.commons.internal.ObjectPoolAdapter;
import java.util.Objects;
import org.apache.commons.pool2.PooledObjectFactory;
import org.apache.commons.pool2.impl.AbandonedConfig;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;

/** Runs code that was written for Commons Pool on Carpool. */
public final class CommonsCarpool {
  private CommonsCarpool() {}

  /**
   * Translates Commons Pool's settings. Two things differ, and each is logged once: a negative
   * {@code maxWait} becomes Carpool's default, and a surplus over {@code maxIdle} is closed once it
   * has gone unused for a second instead of on its return.
   *
   * @throws IllegalArgumentException naming a setting that cannot work
   */
  public static PoolConfig config(GenericObjectPoolConfig<?> config) {
    return ConfigTranslation.translate(config);
  }

  /**
   * Returns a pool that takes the place of {@code new GenericObjectPool<>(factory, config)}.
   *
   * @throws IllegalArgumentException naming a setting that cannot work
   */
  public static <T> CarpoolObjectPool<T> objectPool(
      PooledObjectFactory<T> factory, GenericObjectPoolConfig<?> config) {
    return new ObjectPoolAdapter<>(Objects.requireNonNull(factory, "factory"), config, null);
  }

  /** As {@link #objectPool(PooledObjectFactory, GenericObjectPoolConfig)}, removing leaks. */
  public static <T> CarpoolObjectPool<T> objectPool(
      PooledObjectFactory<T> factory,
      GenericObjectPoolConfig<?> config,
      AbandonedConfig abandoned) {
    return new ObjectPoolAdapter<>(Objects.requireNonNull(factory, "factory"), config, abandoned);
  }
}
