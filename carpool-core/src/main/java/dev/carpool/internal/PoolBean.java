package dev.carpool.internal;

import dev.carpool.CloseReason;
import dev.carpool.Holder;
import dev.carpool.ManagedPool;
import dev.carpool.ManagedPoolMXBean;
import dev.carpool.PoolConfig;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** The MBean is not the pool itself, so Spring's exporter never registers it a second time. */
abstract class PoolBean implements ManagedPoolMXBean {
  private final ManagedPool pool;

  PoolBean(ManagedPool pool) {
    this.pool = pool;
  }

  @Override
  public int getNumActive() {
    return pool.stats().active();
  }

  @Override
  public int getNumIdle() {
    return pool.stats().idle();
  }

  @Override
  public int getNumWaiters() {
    return pool.stats().waiters();
  }

  @Override
  public long getBorrowedCount() {
    return pool.stats().borrowed();
  }

  @Override
  public long getReturnedCount() {
    return pool.stats().returned();
  }

  @Override
  public long getCreatedCount() {
    return pool.stats().created();
  }

  @Override
  public long getDestroyedCount() {
    return pool.stats().destroyed();
  }

  @Override
  public long getDestroyedByEvictorCount() {
    return destroyed(CloseReason.EVICTED, CloseReason.FAILED_IDLE_TEST);
  }

  @Override
  public long getDestroyedByBorrowValidationCount() {
    return destroyed(CloseReason.FAILED_BORROW_TEST);
  }

  @Override
  public Map<CloseReason, Long> getDestroyedByReason() {
    return pool.stats().closes();
  }

  @Override
  public long getCreateFailureCount() {
    return pool.stats().createFailures();
  }

  @Override
  public long getTimeoutCount() {
    return pool.stats().timeouts();
  }

  @Override
  public long getLeakCount() {
    return pool.stats().leaks();
  }

  @Override
  public long getMeanBorrowWaitTimeMillis() {
    return pool.stats().meanWait().toMillis();
  }

  @Override
  public long getMaxBorrowWaitTimeMillis() {
    return pool.stats().longestWait().toMillis();
  }

  @Override
  public long getMeanActiveTimeMillis() {
    return pool.stats().meanHold().toMillis();
  }

  @Override
  public String getDescription() {
    return pool.describe();
  }

  @Override
  public int getMaxTotal() {
    return pool.config().maxTotal();
  }

  @Override
  public int getMaxIdle() {
    return pool.config().maxIdle();
  }

  @Override
  public int getMinIdle() {
    return pool.config().minIdle();
  }

  @Override
  public int getNumTestsPerEvictionRun() {
    return pool.config().numTestsPerEvictionRun();
  }

  @Override
  public boolean getBlockWhenExhausted() {
    return pool.config().blockWhenExhausted();
  }

  @Override
  public boolean getLifo() {
    return pool.config().lifo();
  }

  @Override
  public boolean getFairness() {
    return pool.config().fairness();
  }

  @Override
  public boolean getTestOnCreate() {
    return pool.config().testOnCreate();
  }

  @Override
  public boolean getTestOnBorrow() {
    return pool.config().testOnBorrow();
  }

  @Override
  public boolean getTestOnReturn() {
    return pool.config().testOnReturn();
  }

  @Override
  public boolean getTestWhileIdle() {
    return pool.config().testWhileIdle();
  }

  @Override
  public boolean getLogAbandoned() {
    return pool.config().logAbandoned();
  }

  @Override
  public boolean getRemoveAbandonedOnBorrow() {
    return pool.config().removeAbandonedOnBorrow();
  }

  @Override
  public boolean getRemoveAbandonedOnMaintenance() {
    return pool.config().removeAbandonedOnMaintenance();
  }

  @Override
  public long getMaxWaitMillis() {
    return pool.config().hasMaxWait() ? millis(pool.config().maxWait()) : -1;
  }

  @Override
  public long getTimeBetweenEvictionRunsMillis() {
    return millis(pool.config().timeBetweenEvictionRuns());
  }

  @Override
  public long getMinEvictableIdleTimeMillis() {
    return millis(pool.config().minEvictableIdle());
  }

  @Override
  public int getRemoveAbandonedTimeout() {
    return (int) Math.min(Integer.MAX_VALUE, pool.config().abandonedTimeout().toSeconds());
  }

  @Override
  public boolean isClosed() {
    return pool.isClosed();
  }

  @Override
  public void resize(int maxTotal) {
    PoolConfig config = pool.config();
    int minIdle = maxTotal < 0 ? config.minIdle() : Math.min(config.minIdle(), maxTotal);
    pool.reconfigure(config.toBuilder().maxTotal(maxTotal).minIdle(minIdle).build());
  }

  @Override
  public void evict() {
    pool.evict();
  }

  @Override
  public void clear() {
    pool.clear();
  }

  @Override
  public List<String> listHolders() {
    return pool.holders().stream().map(PoolBean::withTrace).toList();
  }

  private long destroyed(CloseReason... reasons) {
    return Arrays.stream(reasons).mapToLong(pool.stats()::destroyed).sum();
  }

  private static long millis(Duration duration) {
    return duration.equals(PoolConfig.FOREVER) ? -1 : duration.toMillis();
  }

  private static String withTrace(Holder holder) {
    StringWriter text = new StringWriter().append(holder.toString());
    if (holder.trace() != null) {
      holder.trace().printStackTrace(new PrintWriter(text.append(": ")));
    }
    return text.toString();
  }
}
