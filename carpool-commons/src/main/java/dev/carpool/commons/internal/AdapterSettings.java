package dev.carpool.commons.internal;

import dev.carpool.EvictionPolicy;
import dev.carpool.PoolConfig;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.commons.pool2.SwallowedExceptionListener;
import org.apache.commons.pool2.impl.AbandonedConfig;
import org.apache.commons.pool2.impl.BaseObjectPoolConfig;
import org.apache.commons.pool2.impl.GenericKeyedObjectPoolConfig;
import org.jspecify.annotations.Nullable;

/**
 * An adapter's settings as Commons Pool states them, and the engine's that follow from them. A
 * plain pool is stored as a keyed pool with one key and no total. Changes come one at a time.
 */
final class AdapterSettings<T> {
  private static final Duration OFF = Duration.ofMillis(-1);

  /** The engine removes leaks in maintenance only if it has a period, but evict() needs none. */
  private static final Duration NEVER_DUE = PoolConfig.FOREVER.minusNanos(1);

  /** Values that nothing changes any more, and what the engine was given for them. */
  private record Applied<T>(GenericKeyedObjectPoolConfig<T> values, PoolConfig config) {}

  volatile @Nullable SwallowedExceptionListener listener;
  private volatile @Nullable AbandonedConfig abandoned;
  private volatile Applied<T> applied;

  AdapterSettings(BaseObjectPoolConfig<?> source) {
    // The factory gets no validation, retry, timeout or expiry that its author did not ask for.
    PoolConfig config =
        ConfigTranslation.fixedSettings(source)
            .maxWaitWhenExhausted(PoolConfig.FOREVER)
            .validateAfterIdle(PoolConfig.FOREVER)
            .maxLifetime(PoolConfig.FOREVER)
            .lifecycleTimeout(PoolConfig.FOREVER)
            .failFast(true)
            .swallowedExceptionListener(failure -> swallow(failure))
            .build();
    applied = new Applied<>(new GenericKeyedObjectPoolConfig<>(), config);
  }

  /** Returns the settings with which to open the engine. */
  PoolConfig open(
      Consumer<GenericKeyedObjectPoolConfig<T>> values,
      @Nullable AbandonedConfig leaks,
      EvictionPolicy policy) {
    PoolConfig first = applied.config().toBuilder().evictionPolicy(policy).build();
    PoolConfig config = changeAbandoned(change(first, values), leaks);
    GenericKeyedObjectPoolConfig<T> given = applied.values();
    int maxIdle = given.getMaxIdlePerKey();
    // The adapter keeps a maxIdle of 0 exactly.
    ConfigTranslation.logDifferences(given, maxIdle == 0 ? 0 : given.getMaxTotalPerKey(), maxIdle);
    return config;
  }

  /** Copies what setConfig takes over in both pools. */
  static <T> void copy(BaseObjectPoolConfig<?> from, BaseObjectPoolConfig<T> to) {
    to.setEvictionPolicy(CommonsEvictionPolicy.chosenIn(from));
    to.setLifo(from.getLifo());
    to.setMaxWait(from.getMaxWaitDuration());
    to.setBlockWhenExhausted(from.getBlockWhenExhausted());
    to.setTestOnCreate(from.getTestOnCreate());
    to.setTestOnBorrow(from.getTestOnBorrow());
    to.setTestOnReturn(from.getTestOnReturn());
    to.setTestWhileIdle(from.getTestWhileIdle());
    to.setTimeBetweenEvictionRuns(from.getDurationBetweenEvictionRuns());
    to.setNumTestsPerEvictionRun(from.getNumTestsPerEvictionRun());
    to.setMinEvictableIdleDuration(from.getMinEvictableIdleDuration());
    to.setSoftMinEvictableIdleDuration(from.getSoftMinEvictableIdleDuration());
    to.setEvictorShutdownTimeout(from.getEvictorShutdownTimeoutDuration());
    to.setCollectDetailedStatistics(from.getCollectDetailedStatistics());
  }

  /** Returns minIdle as Commons Pool does, for which even a negative maxIdle limits it. */
  static int minIdle(GenericKeyedObjectPoolConfig<?> values) {
    return Math.min(values.getMinIdlePerKey(), values.getMaxIdlePerKey());
  }

  static Duration endlessIfNegative(Duration maxWait) {
    return maxWait.isNegative() ? PoolConfig.FOREVER : maxWait;
  }

  static Duration negativeIfOff(Duration value) {
    return value.compareTo(NEVER_DUE) >= 0 ? OFF : value;
  }

  @Nullable AbandonedConfig abandoned() {
    return abandoned;
  }

  /** Returns the values as they were set, with whatever has been changed on the engine since. */
  @SuppressWarnings("ReferenceEquality") // The engine hands back the very config that it was given.
  GenericKeyedObjectPoolConfig<T> values(PoolConfig live) {
    Applied<T> last = applied;
    if (live == last.config()) {
      return last.values();
    }
    GenericKeyedObjectPoolConfig<T> values = last.values().clone();
    Changes changes = new Changes(last.config(), live);
    changes.copy(PoolConfig::maxTotalAcrossKeys, values::setMaxTotal);
    changes.copy(PoolConfig::maxTotal, values::setMaxTotalPerKey);
    changes.copy(PoolConfig::maxIdle, values::setMaxIdlePerKey);
    changes.copy(PoolConfig::minIdle, values::setMinIdlePerKey);
    changes.copy(PoolConfig::lifo, values::setLifo);
    changes.copy(PoolConfig::blockWhenExhausted, values::setBlockWhenExhausted);
    changes.copy(PoolConfig::testOnCreate, values::setTestOnCreate);
    changes.copy(PoolConfig::testOnBorrow, values::setTestOnBorrow);
    changes.copy(PoolConfig::testOnReturn, values::setTestOnReturn);
    changes.copy(PoolConfig::testWhileIdle, values::setTestWhileIdle);
    changes.copy(PoolConfig::numTestsPerEvictionRun, values::setNumTestsPerEvictionRun);
    changes.copyTime(
        config -> config.hasMaxWait() ? config.maxWait() : PoolConfig.FOREVER, values::setMaxWait);
    changes.copyTime(PoolConfig::timeBetweenEvictionRuns, values::setTimeBetweenEvictionRuns);
    changes.copyTime(PoolConfig::minEvictableIdle, values::setMinEvictableIdleDuration);
    changes.copyTime(PoolConfig::softMinEvictableIdle, values::setSoftMinEvictableIdleDuration);
    return values;
  }

  /** Changes the values, and returns what the engine must be given. */
  PoolConfig change(PoolConfig live, Consumer<GenericKeyedObjectPoolConfig<T>> change) {
    return apply(live, live.toBuilder(), live.removeAbandonedOnMaintenance(), change);
  }

  /** Changes the handling of leaks, and returns what the engine must be given. */
  PoolConfig changeAbandoned(PoolConfig live, @Nullable AbandonedConfig source) {
    AbandonedConfig leaks = AbandonedConfig.copy(source);
    abandoned = leaks;
    Duration timeout =
        leaks == null
            ? PoolConfig.defaults().abandonedTimeout()
            : leaks.getRemoveAbandonedTimeoutDuration();
    boolean onMaintenance = leaks != null && leaks.getRemoveAbandonedOnMaintenance();
    PoolConfig.Builder next =
        live.toBuilder()
            .abandonedTimeout(timeout.isPositive() ? timeout : Duration.ofNanos(1))
            .logAbandoned(leaks == null || leaks.getLogAbandoned())
            .removeAbandonedOnBorrow(leaks != null && leaks.getRemoveAbandonedOnBorrow())
            .removeAbandonedOnMaintenance(onMaintenance);
    return apply(live, next, onMaintenance, _ -> {});
  }

  private PoolConfig apply(
      PoolConfig live,
      PoolConfig.Builder next,
      boolean removesOnMaintenance,
      Consumer<GenericKeyedObjectPoolConfig<T>> change) {
    GenericKeyedObjectPoolConfig<T> before = values(live);
    GenericKeyedObjectPoolConfig<T> values = before.clone();
    change.accept(values);
    ConfigTranslation.copyLiveSettings(values, next);
    if (removesOnMaintenance && !hasEvictionRuns(values)) {
      next.timeBetweenEvictionRuns(NEVER_DUE);
    }
    // The engine can be given a maxWait and a minIdle that these values cannot express.
    if (!values.getMaxWaitDuration().equals(before.getMaxWaitDuration())) {
      next.maxWaitWhenExhausted(endlessIfNegative(values.getMaxWaitDuration()));
    }
    int minIdle = keptIdle(values) == keptIdle(before) ? live.minIdle() : keptIdle(values);
    int perKey = values.getMaxTotalPerKey();
    int total = values.getMaxTotal();
    PoolConfig config =
        next.suspended(perKey == 0 || total == 0)
            .maxTotal(perKey == 0 ? 1 : perKey)
            .maxTotalAcrossKeys(total == 0 ? 1 : total)
            .maxIdle(values.getMaxIdlePerKey())
            .minIdle(ConfigTranslation.within(minIdle, values.getMaxIdlePerKey(), perKey, total))
            .build();
    applied = new Applied<>(values, config);
    return config;
  }

  /** Without eviction runs, Commons Pool calls the factory only on its callers' threads. */
  private static int keptIdle(GenericKeyedObjectPoolConfig<?> values) {
    return hasEvictionRuns(values)
        ? ConfigTranslation.within(
            minIdle(values), values.getMaxTotalPerKey(), values.getMaxTotal())
        : 0;
  }

  private static boolean hasEvictionRuns(BaseObjectPoolConfig<?> values) {
    return values.getDurationBetweenEvictionRuns().isPositive();
  }

  private void swallow(Throwable failure) {
    SwallowedExceptionListener told = listener;
    Throwable cause = ValidationFailure.unwrap(failure);
    if (told != null && cause != null) {
      told.onSwallowException(cause instanceof Exception e ? e : new Exception(cause));
    }
  }

  private record Changes(PoolConfig before, PoolConfig after) {
    <V> void copy(Function<PoolConfig, V> getter, Consumer<V> setter) {
      V value = getter.apply(after);
      if (!value.equals(getter.apply(before))) {
        setter.accept(value);
      }
    }

    void copyTime(Function<PoolConfig, Duration> getter, Consumer<Duration> setter) {
      copy(getter.andThen(AdapterSettings::negativeIfOff), setter);
    }
  }
}
