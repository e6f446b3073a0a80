package dev.carpool.commons;

import dev.carpool.PoolConfig;
import dev.carpool.commons.internal.ConfigTranslation;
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
}
