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
   * Translates Commons Pool's settings. A negative {@code maxWait} becomes {@linkplain
   * PoolConfig.Builder#unsetMaxWait unset}, and any other {@linkplain
   * PoolConfig.Builder#maxWaitWhenExhausted keeps its meaning}.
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
