package dev.carpool.comparison.app;

import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.Objects;
import redis.clients.jedis.Protocol;

/** The ways in which an application reaches Redis. */
public enum Stack {
  JEDIS_POOL,
  JEDIS_CLIENT,
  LETTUCE,
  SPRING_JEDIS,
  SPRING_LETTUCE,
  SPRING_LETTUCE_POOLED;

  public Application open(Side side, Settings settings) {
    return switch (this) {
      case JEDIS_POOL -> new JedisPoolApplication(side, settings);
      case JEDIS_CLIENT -> new JedisClientApplication(side, settings);
      case LETTUCE -> LettuceApplication.open(side, settings);
      case SPRING_JEDIS -> new BootApplication(side, settings, "jedis", true);
      case SPRING_LETTUCE -> new BootApplication(side, settings, "lettuce", false);
      case SPRING_LETTUCE_POOLED -> new BootApplication(side, settings, "lettuce", true);
    };
  }

  public boolean serves(Settings settings) {
    return this != JEDIS_POOL || !settings.isCluster();
  }

  public boolean isSpring() {
    return this == SPRING_JEDIS || this == SPRING_LETTUCE || this == SPRING_LETTUCE_POOLED;
  }

  /** How long a call waits for a silent server. */
  public Duration timeout(Settings settings) {
    return Objects.requireNonNullElse(
        settings.timeout(),
        isJedis()
            ? Duration.ofMillis(Protocol.DEFAULT_TIMEOUT)
            : RedisURI.DEFAULT_TIMEOUT_DURATION);
  }

  /** Whether stock sends a write again when its connection was lost before the reply. */
  public boolean stockReplaysWrites(Settings settings) {
    return !isJedis() || settings.isCluster();
  }

  public boolean isJedis() {
    return this == JEDIS_POOL || this == JEDIS_CLIENT || this == SPRING_JEDIS;
  }
}
