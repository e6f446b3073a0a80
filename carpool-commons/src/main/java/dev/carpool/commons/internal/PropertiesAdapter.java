package dev.carpool.commons.internal;

import dev.carpool.ManagedPool;
import dev.carpool.commons.PoolProperties;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.commons.pool2.SwallowedExceptionListener;
import org.apache.commons.pool2.impl.AbandonedConfig;
import org.apache.commons.pool2.impl.EvictionPolicy;
import org.apache.commons.pool2.impl.GenericKeyedObjectPoolConfig;
import org.jspecify.annotations.Nullable;

/**
 * The getters and setters of both pools. They keep the values as they were given, and see what was
 * changed on the engine itself.
 *
 * @param <T> the pooled type
 */
public abstract class PropertiesAdapter<T> implements PoolProperties<T> {
  private static final Duration NEVER_ABANDONED = Duration.ofSeconds(Integer.MAX_VALUE);

  private final AdapterSettings<T> settings;
  private final Object changing = new Object();
  private volatile boolean messageStatistics;

  PropertiesAdapter(AdapterSettings<T> settings) {
    this.settings = settings;
  }

  /** Returns the engine. */
  public abstract ManagedPool engine();

  /** Returns the present values, which the caller must not change. */
  final GenericKeyedObjectPoolConfig<T> values() {
    return settings.values(engine().config());
  }

  final void change(Consumer<GenericKeyedObjectPoolConfig<T>> change) {
    synchronized (changing) {
      engine().reconfigure(settings.change(engine().config(), change));
    }
  }

  @Override
  public boolean getFairness() {
    return engine().config().fairness();
  }

  @Override
  public boolean getBlockWhenExhausted() {
    return values().getBlockWhenExhausted();
  }

  @Override
  public void setBlockWhenExhausted(boolean value) {
    change(values -> values.setBlockWhenExhausted(value));
  }

  @Override
  public Duration getMaxWaitDuration() {
    return values().getMaxWaitDuration();
  }

  @Override
  public void setMaxWait(@Nullable Duration value) {
    change(values -> values.setMaxWait(value));
  }

  @Override
  public boolean getLifo() {
    return values().getLifo();
  }

  @Override
  public void setLifo(boolean value) {
    change(values -> values.setLifo(value));
  }

  @Override
  public boolean getTestOnCreate() {
    return values().getTestOnCreate();
  }

  @Override
  public void setTestOnCreate(boolean value) {
    change(values -> values.setTestOnCreate(value));
  }

  @Override
  public boolean getTestOnBorrow() {
    return values().getTestOnBorrow();
  }

  @Override
  public void setTestOnBorrow(boolean value) {
    change(values -> values.setTestOnBorrow(value));
  }

  @Override
  public boolean getTestOnReturn() {
    return values().getTestOnReturn();
  }

  @Override
  public void setTestOnReturn(boolean value) {
    change(values -> values.setTestOnReturn(value));
  }

  @Override
  public boolean getTestWhileIdle() {
    return values().getTestWhileIdle();
  }

  @Override
  public void setTestWhileIdle(boolean value) {
    change(values -> values.setTestWhileIdle(value));
  }

  @Override
  public Duration getDurationBetweenEvictionRuns() {
    return values().getDurationBetweenEvictionRuns();
  }

  @Override
  public void setDurationBetweenEvictionRuns(@Nullable Duration value) {
    change(values -> values.setTimeBetweenEvictionRuns(value));
  }

  @Override
  public int getNumTestsPerEvictionRun() {
    return values().getNumTestsPerEvictionRun();
  }

  @Override
  public void setNumTestsPerEvictionRun(int value) {
    change(values -> values.setNumTestsPerEvictionRun(value));
  }

  @Override
  public Duration getMinEvictableIdleDuration() {
    return values().getMinEvictableIdleDuration();
  }

  @Override
  public void setMinEvictableIdleDuration(@Nullable Duration value) {
    change(values -> values.setMinEvictableIdleDuration(value));
  }

  @Override
  public Duration getSoftMinEvictableIdleDuration() {
    return values().getSoftMinEvictableIdleDuration();
  }

  @Override
  public void setSoftMinEvictableIdleDuration(@Nullable Duration value) {
    change(values -> values.setSoftMinEvictableIdleDuration(value));
  }

  @Override
  public Duration getEvictorShutdownTimeoutDuration() {
    return values().getEvictorShutdownTimeoutDuration();
  }

  @Override
  public void setEvictorShutdownTimeout(@Nullable Duration value) {
    change(values -> values.setEvictorShutdownTimeout(value));
  }

  @Override
  public boolean getCollectDetailedStatistics() {
    return values().getCollectDetailedStatistics();
  }

  @Override
  public void setCollectDetailedStatistics(boolean value) {
    change(values -> values.setCollectDetailedStatistics(value));
  }

  @Override
  public boolean getMessageStatistics() {
    return messageStatistics;
  }

  @Override
  public void setMessagesStatistics(boolean value) {
    messageStatistics = value;
  }

  @Override
  public EvictionPolicy<T> getEvictionPolicy() {
    return values().getEvictionPolicy();
  }

  @Override
  public void setEvictionPolicy(EvictionPolicy<T> policy) {
    Objects.requireNonNull(policy, "evictionPolicy");
    change(values -> values.setEvictionPolicy(policy));
  }

  @Override
  public void setEvictionPolicyClassName(String className, @Nullable ClassLoader loader) {
    setEvictionPolicy(CommonsEvictionPolicy.load(className, loader));
  }

  @Override
  public @Nullable SwallowedExceptionListener getSwallowedExceptionListener() {
    return settings.listener;
  }

  @Override
  public void setSwallowedExceptionListener(@Nullable SwallowedExceptionListener listener) {
    settings.listener = listener;
  }

  @Override
  public void setAbandonedConfig(@Nullable AbandonedConfig config) {
    synchronized (changing) {
      engine().reconfigure(settings.changeAbandoned(engine().config(), config));
    }
  }

  @Override
  public boolean isAbandonedConfig() {
    return settings.abandoned() != null;
  }

  @Override
  public boolean getLogAbandoned() {
    AbandonedConfig config = settings.abandoned();
    return config != null && config.getLogAbandoned();
  }

  @Override
  public boolean getRemoveAbandonedOnBorrow() {
    return engine().config().removeAbandonedOnBorrow();
  }

  @Override
  public boolean getRemoveAbandonedOnMaintenance() {
    return engine().config().removeAbandonedOnMaintenance();
  }

  @Override
  public Duration getRemoveAbandonedTimeoutDuration() {
    AbandonedConfig config = settings.abandoned();
    return config != null ? config.getRemoveAbandonedTimeoutDuration() : NEVER_ABANDONED;
  }
}
