package dev.carpool.commons.internal;

import dev.carpool.Carpool;
import dev.carpool.PoolConfig;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.pool2.impl.BaseObjectPoolConfig;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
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
        fixedSettings(source)
            .maxTotal(source.getMaxTotal())
            .maxIdle(source.getMaxIdle())
            .minIdle(within(source.getMinIdle(), source.getMaxIdle(), source.getMaxTotal()))
            .evictionPolicy(CommonsEvictionPolicy.of(source));
    copyLiveSettings(source, builder);
    if (!source.getMaxWaitDuration().isNegative()) {
      builder.maxWaitWhenExhausted(source.getMaxWaitDuration());
    }
    logDifferences(source, source.getMaxTotal(), source.getMaxIdle());
    logOnce(
        source.getJmxNameBase() != null,
        "jmxNameBase has no effect: MBeans are named dev.carpool:type=Pool,name=<jmxNamePrefix>");
    return builder.build();
  }

  /** Returns a builder with the settings that cannot change in a live pool. */
  static PoolConfig.Builder fixedSettings(BaseObjectPoolConfig<?> source) {
    PoolConfig.Builder builder =
        PoolConfig.builder().fairness(source.getFairness()).jmxEnabled(source.getJmxEnabled());
    String name = source.getJmxNamePrefix();
    return name == null || name.isBlank() ? builder : builder.name(name);
  }

  /** Copies the other settings, apart from the limits, maxWait and the eviction policy. */
  static void copyLiveSettings(BaseObjectPoolConfig<?> source, PoolConfig.Builder target) {
    target
        .blockWhenExhausted(source.getBlockWhenExhausted())
        .lifo(source.getLifo())
        .testOnCreate(source.getTestOnCreate())
        .testOnBorrow(source.getTestOnBorrow())
        .testOnReturn(source.getTestOnReturn())
        .testWhileIdle(source.getTestWhileIdle())
        .timeBetweenEvictionRuns(positiveOrOff(source.getDurationBetweenEvictionRuns()))
        .numTestsPerEvictionRun(source.getNumTestsPerEvictionRun())
        .minEvictableIdle(positiveOrOff(source.getMinEvictableIdleDuration()))
        .softMinEvictableIdle(positiveOrOff(source.getSoftMinEvictableIdleDuration()));
  }

  static void logDifferences(BaseObjectPoolConfig<?> source, int maxTotal, int maxIdle) {
    logOnce(
        limit(maxTotal) > limit(maxIdle),
        "A surplus over maxIdle is closed once it has gone unused for a second, not on its return");
    logOnce(
        !source
            .getEvictorShutdownTimeoutDuration()
            .equals(BaseObjectPoolConfig.DEFAULT_EVICTOR_SHUTDOWN_TIMEOUT),
        "evictorShutdownTimeout has no effect: close() waits two seconds for the pool's threads");
  }

  /** Commons Pool keeps no more than its limits allow, whatever minIdle says. */
  static int within(int minIdle, int... limits) {
    int most = Math.max(0, minIdle);
    for (int limit : limits) {
      most = Math.min(most, limit(limit));
    }
    return most;
  }

  private static void logOnce(boolean applies, String difference) {
    if (applies && LOGGED.add(difference)) {
      LOG.info("{}", difference);
    }
  }

  private static int limit(int value) {
    return value < 0 ? Integer.MAX_VALUE : value;
  }

  private static Duration positiveOrOff(Duration value) {
    return value.isPositive() ? value : PoolConfig.FOREVER;
  }
}
