package dev.carpool.spring.internal;

import dev.carpool.PoolConfig;
import java.time.Duration;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;

/**
 * The settings for which Boot has no property of its own. Unknown ones stop start-up.
 *
 * @param enabled Whether to put Carpool under Boot's Redis connection factory.
 * @param batching Whether waiting callers share round trips. Can be turned off for Jedis only.
 * @param name Name of the pool in messages, JMX and meters. Defaults to "redis".
 * @param waitForever Whether callers wait for a pooled connection without limit. Otherwise a
 *     negative max-wait means 2 seconds.
 * @param validateAfterIdle Idle time after which a pooled connection is validated before use.
 *     Defaults to 500 milliseconds.
 * @param testOnBorrow Whether to validate a pooled connection before every use. Defaults to false.
 * @param maxLifetime Age at which a pooled connection is replaced. Defaults to 30 minutes.
 * @param abandonedTimeout Time for which a borrowed connection may go unused before it is reported
 *     as a leak. Defaults to 5 minutes.
 * @param traceBorrows Whether leak reports have the borrower's stack trace. Defaults to false.
 * @param jmxEnabled Whether each pool has an MBean. Defaults to true.
 * @param healthTimeout Time within which the Redis health check answers.
 */
@ConfigurationProperties(prefix = "carpool", ignoreUnknownFields = false)
record CarpoolProperties(
    @DefaultValue("true") boolean enabled,
    @DefaultValue("true") boolean batching,
    @Nullable String name,
    @DefaultValue("false") boolean waitForever,
    @Nullable Duration validateAfterIdle,
    @Nullable Boolean testOnBorrow,
    @Nullable Duration maxLifetime,
    @Nullable Duration abandonedTimeout,
    @Nullable Boolean traceBorrows,
    @Nullable Boolean jmxEnabled,
    @DefaultValue("2s") Duration healthTimeout) {

  CarpoolProperties {
    if (healthTimeout.isNegative() || healthTimeout.isZero()) {
      throw invalid("health-timeout", healthTimeout, "It must be positive.");
    }
  }

  /** Returns the settings with these properties on top. */
  PoolConfig applyTo(PoolConfig base) {
    PoolConfig config = set(base, "name", name, PoolConfig.Builder::name);
    config =
        set(
            config,
            "validate-after-idle",
            validateAfterIdle,
            PoolConfig.Builder::validateAfterIdle);
    config = set(config, "test-on-borrow", testOnBorrow, PoolConfig.Builder::testOnBorrow);
    config = set(config, "max-lifetime", maxLifetime, PoolConfig.Builder::maxLifetime);
    config =
        set(config, "abandoned-timeout", abandonedTimeout, PoolConfig.Builder::abandonedTimeout);
    config = set(config, "trace-borrows", traceBorrows, PoolConfig.Builder::traceBorrows);
    config = set(config, "jmx-enabled", jmxEnabled, PoolConfig.Builder::jmxEnabled);
    return waitForever ? config.toBuilder().maxWait(PoolConfig.FOREVER).build() : config;
  }

  /** One at a time, so that the pool's refusal can be laid at the right property. */
  private static <T> PoolConfig set(
      PoolConfig config,
      String property,
      @Nullable T value,
      BiFunction<PoolConfig.Builder, T, PoolConfig.Builder> setter) {
    try {
      return value == null ? config : setter.apply(config.toBuilder(), value).build();
    } catch (IllegalArgumentException e) {
      throw invalid(property, value, String.valueOf(e.getMessage()));
    }
  }

  static RuntimeException invalid(String property, @Nullable Object value, String reason) {
    return new InvalidConfigurationPropertyValueException("carpool." + property, value, reason);
  }
}
