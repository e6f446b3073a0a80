package dev.carpool.comparison.app;

import java.time.Duration;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;

/** What lies under an application. */
public enum Side {
  STOCK,
  CARPOOL;

  /**
   * Commons Pool's default settings. With its endless wait, Commons Pool 2.13 spins while others
   * connect, which starves both sides. So stock waits for an hour, which no scenario reaches.
   */
  public <T> GenericObjectPoolConfig<T> poolConfig() {
    var config = new GenericObjectPoolConfig<T>();
    if (this == STOCK) {
      config.setMaxWait(Duration.ofHours(1));
    }
    return config;
  }
}
