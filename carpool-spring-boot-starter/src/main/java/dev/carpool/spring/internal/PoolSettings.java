package dev.carpool.spring.internal;

import dev.carpool.PoolConfig;
import dev.carpool.commons.CommonsCarpool;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;

/** The pool settings that a factory starts from. Only {@link #translate} needs Commons Pool. */
public final class PoolSettings {
  private static final String NAME = "redis";

  private PoolSettings() {}

  /** Returns the settings that mean the same, named for Redis unless they have a name. */
  public static PoolConfig translate(GenericObjectPoolConfig<?> commons) {
    PoolConfig config = CommonsCarpool.config(commons);
    return config.name().equals(PoolConfig.defaults().name())
        ? config.toBuilder().name(NAME).build()
        : config;
  }

  /** Returns the settings for when pooling is off, and Spring would open any number. */
  public static PoolConfig unlimited() {
    return PoolConfig.builder()
        .name(NAME)
        .maxTotal(-1)
        .maxIdle(PoolConfig.defaults().maxIdle())
        .build();
  }
}
