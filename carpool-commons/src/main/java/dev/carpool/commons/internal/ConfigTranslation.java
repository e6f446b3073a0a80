package dev.carpool.commons.internal;

import dev.carpool.Carpool;
import dev.carpool.PoolConfig;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The one translation of Commons Pool's settings. */
public final class ConfigTranslation {
  private static final Logger LOG = LoggerFactory.getLogger(Carpool.class);
  private static final Set<String> LOGGED = ConcurrentHashMap.newKeySet();

  private ConfigTranslation() {}

  /** Returns the settings that mean the same. */
  public static PoolConfig translate(GenericObjectPoolConfig<?> source) {
    PoolConfig.Builder builder =
        PoolConfig.builder()
            .maxTotal(source.getMaxTotal())
            .maxIdle(source.getMaxIdle())
            .minIdle(effectiveMinIdle(source))
            .blockWhenExhausted(source.getBlockWhenExhausted())
            .lifo(source.getLifo())
            .fairness(source.getFairness())
            .testOnCreate(source.getTestOnCreate())
            .testOnBorrow(source.getTestOnBorrow())
            .testOnReturn(source.getTestOnReturn())
            .testWhileIdle(source.getTestWhileIdle())
            .timeBetweenEvictionRuns(positiveOrOff(source.getDurationBetweenEvictionRuns()))
            .numTestsPerEvictionRun(source.getNumTestsPerEvictionRun())
            .minEvictableIdle(positiveOrOff(source.getMinEvictableIdleDuration()))
            .softMinEvictableIdle(positiveOrOff(source.getSoftMinEvictableIdleDuration()))
            .evictionPolicy(CommonsEvictionPolicy.of(source))
            .jmxEnabled(source.getJmxEnabled());
    String name = source.getJmxNamePrefix();
    if (name != null && !name.isBlank()) {
      builder.name(name);
    }
    if (!source.getMaxWaitDuration().isNegative()) {
      builder.maxWaitWhenExhausted(source.getMaxWaitDuration());
    }
    logDifferences(source);
    return builder.build();
  }

  private static void logDifferences(GenericObjectPoolConfig<?> source) {
    logOnce(
        limit(source.getMaxTotal()) > limit(source.getMaxIdle()),
        "A surplus over maxIdle is closed once it has gone unused for a second, not on its return");
    logOnce(
        source.getJmxNameBase() != null,
        "jmxNameBase has no effect: MBeans are named dev.carpool:type=Pool,name=<jmxNamePrefix>");
    logOnce(
        !source
            .getEvictorShutdownTimeoutDuration()
            .equals(GenericObjectPoolConfig.DEFAULT_EVICTOR_SHUTDOWN_TIMEOUT),
        "evictorShutdownTimeout has no effect: close() waits two seconds for the pool's threads");
  }

  private static void logOnce(boolean applies, String difference) {
    if (applies && LOGGED.add(difference)) {
      LOG.info("{}", difference);
    }
  }

  /** Commons Pool keeps no more than maxIdle and maxTotal allow, whatever minIdle says. */
  private static int effectiveMinIdle(GenericObjectPoolConfig<?> source) {
    int most = Math.min(limit(source.getMaxIdle()), limit(source.getMaxTotal()));
    return Math.max(0, Math.min(source.getMinIdle(), most));
  }

  private static int limit(int value) {
    return value < 0 ? Integer.MAX_VALUE : value;
  }

  private static Duration positiveOrOff(@Nullable Duration value) {
    return value == null || value.isNegative() || value.isZero() ? PoolConfig.FOREVER : value;
  }
}
