package dev.carpool.commons;

import dev.carpool.PoolConfig;
import dev.carpool.commons.internal.ConfigTranslation;
import dev.carpool.commons.internal.KeyedPoolAdapter;
import dev.carpool.commons.internal.ObjectPoolAdapter;
import org.apache.commons.pool2.KeyedPooledObjectFactory;
import org.apache.commons.pool2.PooledObjectFactory;
import org.apache.commons.pool2.impl.AbandonedConfig;
import org.apache.commons.pool2.impl.GenericKeyedObjectPoolConfig;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.jspecify.annotations.Nullable;

/**
 * Runs code that was written for Commons Pool on Carpool. Like its constructors, these methods
 * throw {@link IllegalArgumentException} for a null factory or an eviction policy that cannot be
 * loaded.
 */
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

  /** Takes the place of {@code new GenericObjectPool<>(factory)}. */
  public static <T> CarpoolObjectPool<T> objectPool(PooledObjectFactory<T> factory) {
    return objectPool(factory, new GenericObjectPoolConfig<T>());
  }

  /** Takes the place of {@code new GenericObjectPool<>(factory, config)}. */
  public static <T> CarpoolObjectPool<T> objectPool(
      PooledObjectFactory<T> factory, GenericObjectPoolConfig<?> config) {
    return objectPool(factory, config, null);
  }

  /** Takes the place of {@code new GenericObjectPool<>(factory, config, abandoned)}. */
  public static <T> CarpoolObjectPool<T> objectPool(
      PooledObjectFactory<T> factory,
      GenericObjectPoolConfig<?> config,
      @Nullable AbandonedConfig abandoned) {
    return ObjectPoolAdapter.open(required(factory), config, abandoned);
  }

  /** Takes the place of {@code new GenericKeyedObjectPool<>(factory)}. */
  public static <K, T> CarpoolKeyedObjectPool<K, T> keyedObjectPool(
      KeyedPooledObjectFactory<K, T> factory) {
    return keyedObjectPool(factory, new GenericKeyedObjectPoolConfig<T>());
  }

  /** Takes the place of {@code new GenericKeyedObjectPool<>(factory, config)}. */
  public static <K, T> CarpoolKeyedObjectPool<K, T> keyedObjectPool(
      KeyedPooledObjectFactory<K, T> factory, GenericKeyedObjectPoolConfig<?> config) {
    return keyedObjectPool(factory, config, null);
  }

  /** Takes the place of {@code new GenericKeyedObjectPool<>(factory, config, abandoned)}. */
  public static <K, T> CarpoolKeyedObjectPool<K, T> keyedObjectPool(
      KeyedPooledObjectFactory<K, T> factory,
      GenericKeyedObjectPoolConfig<?> config,
      @Nullable AbandonedConfig abandoned) {
    return KeyedPoolAdapter.open(required(factory), config, abandoned);
  }

  private static <F> F required(@Nullable F factory) {
    if (factory == null) {
      throw new IllegalArgumentException("Factory may not be null");
    }
    return factory;
  }
}
