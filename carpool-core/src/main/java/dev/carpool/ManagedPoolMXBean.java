package dev.carpool;

import java.util.List;
import java.util.Map;

/**
 * What the MBeans of plain and keyed pools have in common. Attributes have Commons Pool's names
 * where they mean the same.
 */
public interface ManagedPoolMXBean {
  /** The objects lent now. */
  int getNumActive();

  /** The objects not lent now. */
  int getNumIdle();

  /** The borrowers waiting now. */
  int getNumWaiters();

  /** The loans begun. */
  long getBorrowedCount();

  /** The loans ended by a return. */
  long getReturnedCount();

  /** The objects made. */
  long getCreatedCount();

  /** The objects destroyed. */
  long getDestroyedCount();

  /** The objects that eviction runs evicted or found invalid. */
  long getDestroyedByEvictorCount();

  /** The objects that failed validation on their way to a borrower. */
  long getDestroyedByBorrowValidationCount();

  /** The objects destroyed, for each reason. */
  Map<CloseReason, Long> getDestroyedByReason();

  /** The creations that failed. */
  long getCreateFailureCount();

  /** The borrows and queued commands that timed out or were refused. */
  long getTimeoutCount();

  /** The leaks found. */
  long getLeakCount();

  /** The mean wait of a successful borrow. */
  long getMeanBorrowWaitTimeMillis();

  /** The longest wait of a successful borrow. */
  long getMaxBorrowWaitTimeMillis();

  /** The mean length of a loan. */
  long getMeanActiveTimeMillis();

  /** The counts, last creation failure and oldest holders. */
  String getDescription();

  /** The setting. */
  int getMaxTotal();

  /** The setting. */
  int getMaxIdle();

  /** The setting. */
  int getMinIdle();

  /** The setting. */
  int getNumTestsPerEvictionRun();

  /** The setting. */
  boolean getBlockWhenExhausted();

  /** The setting. */
  boolean getLifo();

  /** The setting. */
  boolean getFairness();

  /** The setting. */
  boolean getTestOnCreate();

  /** The setting. */
  boolean getTestOnBorrow();

  /** The setting. */
  boolean getTestOnReturn();

  /** The setting. */
  boolean getTestWhileIdle();

  /** The setting. */
  boolean getLogAbandoned();

  /** The setting. */
  boolean getRemoveAbandonedOnBorrow();

  /** The setting. */
  boolean getRemoveAbandonedOnMaintenance();

  /** The setting, or -1 if it is unset or {@link PoolConfig#FOREVER}. */
  long getMaxWaitMillis();

  /** The setting, or -1 for {@link PoolConfig#FOREVER}. */
  long getTimeBetweenEvictionRunsMillis();

  /** The setting, or -1 for {@link PoolConfig#FOREVER}. */
  long getMinEvictableIdleTimeMillis();

  /** The setting abandonedTimeout, in seconds. */
  int getRemoveAbandonedTimeout();

  /** Whether the pool is closing; its MBean goes once it has. */
  boolean isClosed();

  /** Sets maxTotal, and lowers minIdle to fit if it must. */
  void resize(int maxTotal);

  /** Does an eviction run. */
  void evict();

  /** Destroys the idle objects. */
  void clear();

  /** Lists the loans, the oldest first, with their stack traces if traceBorrows is on. */
  List<String> listHolders();
}
