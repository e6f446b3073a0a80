package dev.carpool.commons;

import java.time.Duration;
import org.apache.commons.pool2.SwallowedExceptionListener;
import org.apache.commons.pool2.impl.AbandonedConfig;
import org.apache.commons.pool2.impl.EvictionPolicy;
import org.jspecify.annotations.Nullable;

/**
 * The settings of {@code BaseGenericObjectPool}, under its names. A change applies to the live
 * pool, and a null duration stands for the default.
 *
 * @param <T> the pooled type
 */
public interface PoolProperties<T> {
  /** Returns the most objects that exist at once; negative for no limit. */
  int getMaxTotal();

  /** Sets the most objects that exist at once; negative for no limit. */
  void setMaxTotal(int value);

  /** Returns whether borrowers are served strictly in order. */
  boolean getFairness();

  /** Returns whether a borrower waits when no object is to be had. */
  boolean getBlockWhenExhausted();

  /** Sets whether a borrower waits when no object is to be had. */
  void setBlockWhenExhausted(boolean value);

  /** Returns how long a borrower waits; a negative time means for ever. */
  Duration getMaxWaitDuration();

  /** Sets how long a borrower waits; a negative time means for ever. */
  void setMaxWait(@Nullable Duration value);

  /** Returns whether the object returned last is lent first. */
  boolean getLifo();

  /** Sets whether the object returned last is lent first. */
  void setLifo(boolean value);

  /** Returns whether a new object is validated. */
  boolean getTestOnCreate();

  /** Sets whether a new object is validated. */
  void setTestOnCreate(boolean value);

  /** Returns whether every borrower validates its object. */
  boolean getTestOnBorrow();

  /** Sets whether every borrower validates its object. */
  void setTestOnBorrow(boolean value);

  /** Returns whether every returned object is validated. */
  boolean getTestOnReturn();

  /** Sets whether every returned object is validated. */
  void setTestOnReturn(boolean value);

  /** Returns whether eviction runs validate idle objects. */
  boolean getTestWhileIdle();

  /** Sets whether eviction runs validate idle objects. */
  void setTestWhileIdle(boolean value);

  /** Returns the pause between eviction runs; unless it is positive, there are none. */
  Duration getDurationBetweenEvictionRuns();

  /** Sets the pause between eviction runs; unless it is positive, there are none. */
  void setDurationBetweenEvictionRuns(@Nullable Duration value);

  /** Returns how many idle objects a run examines; {@code -n} means one in {@code n}. */
  int getNumTestsPerEvictionRun();

  /** Sets how many idle objects a run examines; {@code -n} means one in {@code n}. */
  void setNumTestsPerEvictionRun(int value);

  /** Returns the idle time after which a run evicts an object. */
  Duration getMinEvictableIdleDuration();

  /** Sets the idle time after which a run evicts an object. */
  void setMinEvictableIdleDuration(@Nullable Duration value);

  /** Returns the idle time after which a run evicts an object above {@code minIdle}. */
  Duration getSoftMinEvictableIdleDuration();

  /** Sets the idle time after which a run evicts an object above {@code minIdle}. */
  void setSoftMinEvictableIdleDuration(@Nullable Duration value);

  /** Returns a time that has no effect: {@code close} waits two seconds for a run. */
  Duration getEvictorShutdownTimeoutDuration();

  /** Sets a time that has no effect: {@code close} waits two seconds for a run. */
  void setEvictorShutdownTimeout(@Nullable Duration value);

  /** Returns a flag that has no effect: statistics are always collected. */
  boolean getCollectDetailedStatistics();

  /** Sets a flag that has no effect: statistics are always collected. */
  void setCollectDetailedStatistics(boolean value);

  /** Returns a flag that has no effect: messages always hold the pool's counts. */
  boolean getMessageStatistics();

  /** Sets a flag that has no effect: messages always hold the pool's counts. */
  void setMessagesStatistics(boolean value);

  /** Returns what decides on eviction. */
  EvictionPolicy<T> getEvictionPolicy();

  /** Sets what decides on eviction. */
  void setEvictionPolicy(EvictionPolicy<T> policy);

  /** Returns the class name of what decides on eviction. */
  default String getEvictionPolicyClassName() {
    return getEvictionPolicy().getClass().getName();
  }

  /** Sets the eviction policy to a new instance of a class of the context class loader. */
  default void setEvictionPolicyClassName(String className) {
    setEvictionPolicyClassName(className, Thread.currentThread().getContextClassLoader());
  }

  /**
   * Sets the eviction policy to a new instance of a class of this loader, or of Commons Pool's.
   *
   * @throws IllegalArgumentException if the class is missing or is no usable policy
   */
  void setEvictionPolicyClassName(String className, @Nullable ClassLoader loader);

  /** Returns what is told of the factory's exceptions that reach no caller. */
  @Nullable SwallowedExceptionListener getSwallowedExceptionListener();

  /** Sets what is told of the factory's exceptions that reach no caller. */
  void setSwallowedExceptionListener(@Nullable SwallowedExceptionListener listener);

  /** Sets how abandoned objects are found and removed, from a copy; null turns that off. */
  void setAbandonedConfig(@Nullable AbandonedConfig config);

  /** Tells whether the pool has an {@link AbandonedConfig}. */
  boolean isAbandonedConfig();

  /** Returns whether the borrower of an abandoned object is logged. */
  boolean getLogAbandoned();

  /** Returns whether a borrow from a nearly exhausted pool removes abandoned objects. */
  boolean getRemoveAbandonedOnBorrow();

  /** Returns whether eviction runs remove abandoned objects. */
  boolean getRemoveAbandonedOnMaintenance();

  /** Returns how long a lent object may go unused before it is abandoned. */
  Duration getRemoveAbandonedTimeoutDuration();

  // Commons Pool's older names for the same settings.

  /** As {@link #getRemoveAbandonedTimeoutDuration}, in seconds. */
  default int getRemoveAbandonedTimeout() {
    return (int) getRemoveAbandonedTimeoutDuration().toSeconds();
  }

  /** As {@link #getMaxWaitDuration}, in milliseconds. */
  default long getMaxWaitMillis() {
    return getMaxWaitDuration().toMillis();
  }

  /** As {@link #setMaxWait}, in milliseconds. */
  default void setMaxWaitMillis(long millis) {
    setMaxWait(Duration.ofMillis(millis));
  }

  /** As {@link #getDurationBetweenEvictionRuns}. */
  default Duration getTimeBetweenEvictionRuns() {
    return getDurationBetweenEvictionRuns();
  }

  /** As {@link #getDurationBetweenEvictionRuns}, in milliseconds. */
  default long getTimeBetweenEvictionRunsMillis() {
    return getDurationBetweenEvictionRuns().toMillis();
  }

  /** As {@link #setDurationBetweenEvictionRuns}. */
  default void setTimeBetweenEvictionRuns(@Nullable Duration value) {
    setDurationBetweenEvictionRuns(value);
  }

  /** As {@link #setDurationBetweenEvictionRuns}, in milliseconds. */
  default void setTimeBetweenEvictionRunsMillis(long millis) {
    setDurationBetweenEvictionRuns(Duration.ofMillis(millis));
  }

  /** As {@link #getMinEvictableIdleDuration}. */
  default Duration getMinEvictableIdleTime() {
    return getMinEvictableIdleDuration();
  }

  /** As {@link #getMinEvictableIdleDuration}, in milliseconds. */
  default long getMinEvictableIdleTimeMillis() {
    return getMinEvictableIdleDuration().toMillis();
  }

  /** As {@link #setMinEvictableIdleDuration}. */
  default void setMinEvictableIdle(@Nullable Duration value) {
    setMinEvictableIdleDuration(value);
  }

  /** As {@link #setMinEvictableIdleDuration}. */
  default void setMinEvictableIdleTime(@Nullable Duration value) {
    setMinEvictableIdleDuration(value);
  }

  /** As {@link #setMinEvictableIdleDuration}, in milliseconds. */
  default void setMinEvictableIdleTimeMillis(long millis) {
    setMinEvictableIdleDuration(Duration.ofMillis(millis));
  }

  /** As {@link #getSoftMinEvictableIdleDuration}. */
  default Duration getSoftMinEvictableIdleTime() {
    return getSoftMinEvictableIdleDuration();
  }

  /** As {@link #getSoftMinEvictableIdleDuration}, in milliseconds. */
  default long getSoftMinEvictableIdleTimeMillis() {
    return getSoftMinEvictableIdleDuration().toMillis();
  }

  /** As {@link #setSoftMinEvictableIdleDuration}. */
  default void setSoftMinEvictableIdle(@Nullable Duration value) {
    setSoftMinEvictableIdleDuration(value);
  }

  /** As {@link #setSoftMinEvictableIdleDuration}. */
  default void setSoftMinEvictableIdleTime(@Nullable Duration value) {
    setSoftMinEvictableIdleDuration(value);
  }

  /** As {@link #setSoftMinEvictableIdleDuration}, in milliseconds. */
  default void setSoftMinEvictableIdleTimeMillis(long millis) {
    setSoftMinEvictableIdleDuration(Duration.ofMillis(millis));
  }

  /** As {@link #getEvictorShutdownTimeoutDuration}. */
  default Duration getEvictorShutdownTimeout() {
    return getEvictorShutdownTimeoutDuration();
  }

  /** As {@link #getEvictorShutdownTimeoutDuration}, in milliseconds. */
  default long getEvictorShutdownTimeoutMillis() {
    return getEvictorShutdownTimeoutDuration().toMillis();
  }

  /** As {@link #setEvictorShutdownTimeout}, in milliseconds. */
  default void setEvictorShutdownTimeoutMillis(long millis) {
    setEvictorShutdownTimeout(Duration.ofMillis(millis));
  }
}
