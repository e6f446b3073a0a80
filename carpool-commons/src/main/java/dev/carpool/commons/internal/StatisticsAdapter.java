package dev.carpool.commons.internal;

import dev.carpool.CloseReason;
import dev.carpool.PoolStats;
import dev.carpool.commons.BaseCarpoolObjectPool;
import java.time.Duration;

/**
 * The counters of both pools.
 *
 * @param <T> the pooled type
 */
public abstract class StatisticsAdapter<T> extends PropertiesAdapter<T>
    implements BaseCarpoolObjectPool<T> {
  private final FactoryLifecycle<?, T> lifecycle;
  private final RecentMean activeTimes = new RecentMean();
  private final RecentMean idleTimes = new RecentMean();
  private final RecentMean waitTimes = new RecentMean();

  StatisticsAdapter(AdapterSettings<T> settings, FactoryLifecycle<?, T> lifecycle) {
    super(settings);
    this.lifecycle = lifecycle;
  }

  @Override
  public int getNumActive() {
    return engine().stats().active();
  }

  @Override
  public int getNumIdle() {
    return engine().stats().idle();
  }

  @Override
  public int getNumWaiters() {
    return engine().stats().waiters();
  }

  @Override
  public long getBorrowedCount() {
    return engine().stats().borrowed();
  }

  @Override
  public long getReturnedCount() {
    return engine().stats().returned();
  }

  @Override
  public long getCreatedCount() {
    PoolStats stats = engine().stats();
    return stats.created() - stats.destroyed(CloseReason.FAILED_CREATE_TEST);
  }

  @Override
  public long getDestroyedCount() {
    PoolStats stats = engine().stats();
    return stats.destroyed() - stats.destroyed(CloseReason.FAILED_CREATE_TEST);
  }

  @Override
  public long getDestroyedByEvictorCount() {
    return lifecycle.evicted();
  }

  @Override
  public long getDestroyedByBorrowValidationCount() {
    return engine().stats().destroyed(CloseReason.FAILED_BORROW_TEST);
  }

  @Override
  public Duration getMeanActiveDuration() {
    PoolStats stats = engine().stats();
    return activeTimes.of(stats.ended(), stats.holdTime());
  }

  @Override
  public Duration getMeanIdleDuration() {
    return idleTimes.of(getBorrowedCount(), lifecycle.idleTime());
  }

  @Override
  public Duration getMeanBorrowWaitDuration() {
    PoolStats stats = engine().stats();
    return waitTimes.of(stats.borrowed(), stats.waitTime());
  }

  @Override
  public Duration getMaxBorrowWaitDuration() {
    return engine().stats().longestWait();
  }
}
