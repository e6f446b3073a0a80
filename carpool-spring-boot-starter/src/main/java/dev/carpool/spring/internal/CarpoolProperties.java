package dev.carpool.spring.internal;

import dev.carpool.PoolConfig;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.PropertyMapper;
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
 * @param maxLifetime Age at which a pooled connection is replaced, or 0 for never. Defaults to 30
 *     minutes.
 * @param abandonedTimeout Time for which a borrowed connection may go unused before it is reported
 *     as a leak, or 0 for never. Defaults to 5 minutes.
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
    if (name != null && name.isBlank()) {
      throw invalid("name", name, "It must not be blank.");
    }
    validateAfterIdle = notNegative("validate-after-idle", validateAfterIdle);
    maxLifetime = zeroForNever(notNegative("max-lifetime", maxLifetime));
    abandonedTimeout = zeroForNever(notNegative("abandoned-timeout", abandonedTimeout));
  }

  /** Returns the settings with these properties on top. */
  PoolConfig applyTo(PoolConfig base) {
    PoolConfig.Builder config = base.toBuilder();
    PropertyMapper map = PropertyMapper.get();
    map.from(name).to(config::name);
    map.from(validateAfterIdle).to(config::validateAfterIdle);
    map.from(testOnBorrow).to(config::testOnBorrow);
    map.from(maxLifetime).to(config::maxLifetime);
    map.from(abandonedTimeout).to(config::abandonedTimeout);
    map.from(traceBorrows).to(config::traceBorrows);
    map.from(jmxEnabled).to(config::jmxEnabled);
    return (waitForever ? config.maxWait(PoolConfig.FOREVER) : config).build();
  }

  private static @Nullable Duration notNegative(String property, @Nullable Duration value) {
    if (value != null && value.isNegative()) {
      throw invalid(property, value, "It must not be negative.");
    }
    return value;
  }

  private static @Nullable Duration zeroForNever(@Nullable Duration value) {
    return Duration.ZERO.equals(value) ? PoolConfig.FOREVER : value;
  }

  static RuntimeException invalid(String property, @Nullable Object value, String reason) {
    return new InvalidConfigurationPropertyValueException("carpool." + property, value, reason);
  }
}
