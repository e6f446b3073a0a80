package dev.carpool.spring.internal;

import dev.carpool.PoolConfig;
import dev.carpool.spring.CarpoolConnectionFactory;
import java.time.Duration;
import java.util.List;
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
 * @param waitForever Whether callers wait for a pooled connection without limit. Otherwise, under a
 *     negative max-wait, they fail once the pool has not moved for 30 seconds.
 * @param validateAfterIdle Idle time after which a pooled connection is validated before use.
 *     Defaults to 500 milliseconds.
 * @param testOnBorrow Whether to validate a pooled connection before every use. Defaults to false.
 * @param maxLifetime Age at which a pooled connection is replaced, or 0 for never. Defaults to 30
 *     minutes.
 * @param abandonedTimeout Time for which a borrowed connection may go unused before it is reported
 *     as a leak, or 0 for never. Defaults to 5 minutes.
 * @param traceBorrows Whether leak reports have the borrower's stack trace. Defaults to false.
 * @param jmxEnabled Whether each pool has an MBean. Defaults to true.
 * @param healthTimeout Time after which the Redis health check reports DOWN without an answer. By
 *     default it waits as any command does.
 * @param readCommands Module commands and renamed ones that are quick and change nothing.
 * @param writeCommands Module commands and renamed ones that are quick, may change data, and leave
 *     no state on the connection.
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
    @Nullable Duration healthTimeout,
    @DefaultValue List<String> readCommands,
    @DefaultValue List<String> writeCommands) {

  CarpoolProperties {
    if (healthTimeout != null && (healthTimeout.isNegative() || healthTimeout.isZero())) {
      throw invalid("health-timeout", healthTimeout, "It must be positive.");
    }
    if (name != null && name.isBlank()) {
      throw invalid("name", name, "It must not be blank.");
    }
    validateAfterIdle = notNegative("validate-after-idle", validateAfterIdle);
    maxLifetime = zeroForNever(notNegative("max-lifetime", maxLifetime));
    abandonedTimeout = zeroForNever(notNegative("abandoned-timeout", abandonedTimeout));
    checkCommands("read-commands", readCommands, List.of());
    checkCommands("write-commands", readCommands, writeCommands);
  }

  private static void checkCommands(String property, List<String> reads, List<String> writes) {
    try {
      var _ = new DeclaredCommands(reads, writes);
    } catch (IllegalArgumentException e) {
      throw invalid(property, writes.isEmpty() ? reads : writes, e.getMessage() + ".");
    }
  }

  /** Declares the commands, if there are any: a factory may have been given its own. */
  void declareCommands(CarpoolConnectionFactory factory) {
    if (!readCommands.isEmpty()) {
      factory.setReadCommands(readCommands.toArray(String[]::new));
    }
    if (!writeCommands.isEmpty()) {
      factory.setWriteCommands(writeCommands.toArray(String[]::new));
    }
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
