package dev.carpool.commons;

import java.time.Duration;
import javax.management.ObjectName;
import org.apache.commons.pool2.UsageTracking;
import org.jspecify.annotations.Nullable;

/**
 * What the plain and the keyed pool have in common, in the place of {@code BaseGenericObjectPool}.
 * A mean covers the recent loans, at least a hundred of them, in whole milliseconds.
 *
 * @param <T> the pooled type
 */
public interface BaseCarpoolObjectPool<T>
    extends PoolProperties<T>, UsageTracking<T>, AutoCloseable {
  /**
   * Does one eviction run now. If {@code validateObject} throws, the run goes on and then throws
   * the same.
   *
   * @throws IllegalStateException if the pool is closed
   */
  void evict();

  /** Destroys the idle objects. */
  void clear();

  /**
   * Destroys the idle objects and fails the waiters. Lent objects are destroyed on their return.
   */
  @Override
  void close();

  /** Tells whether the pool has been closed. */
  boolean isClosed();

  /** Returns how many objects are lent. */
  int getNumActive();

  /** Returns how many objects are idle. */
  int getNumIdle();

  /** Returns how many borrowers are waiting. */
  int getNumWaiters();

  /** Returns how many borrows have succeeded. */
  long getBorrowedCount();

  /** Returns how many objects were returned. */
  long getReturnedCount();

  /** Returns how many objects were made, apart from those that failed {@code testOnCreate}. */
  long getCreatedCount();

  /** Returns how many of those were destroyed. */
  long getDestroyedCount();

  /** Returns how many objects eviction runs have destroyed. */
  long getDestroyedByEvictorCount();

  /** Returns how many objects failed {@code testOnBorrow}. */
  long getDestroyedByBorrowValidationCount();

  /** Returns the mean length of a loan. */
  Duration getMeanActiveDuration();

  /** Returns the mean time for which a borrowed object had been idle. */
  Duration getMeanIdleDuration();

  /** Returns the mean time that a borrower waited for an object to be returned or made. */
  Duration getMeanBorrowWaitDuration();

  /** Returns the longest such wait. */
  Duration getMaxBorrowWaitDuration();

  /** As {@link #getMeanActiveDuration}, in milliseconds. */
  default long getMeanActiveTimeMillis() {
    return getMeanActiveDuration().toMillis();
  }

  /** As {@link #getMeanIdleDuration}, in milliseconds. */
  default long getMeanIdleTimeMillis() {
    return getMeanIdleDuration().toMillis();
  }

  /** As {@link #getMeanBorrowWaitDuration}, in milliseconds. */
  default long getMeanBorrowWaitTimeMillis() {
    return getMeanBorrowWaitDuration().toMillis();
  }

  /** As {@link #getMaxBorrowWaitDuration}, in milliseconds. */
  default long getMaxBorrowWaitTimeMillis() {
    return getMaxBorrowWaitDuration().toMillis();
  }

  /** Returns where the pool was opened. */
  String getCreationStackTrace();

  /** Returns the name of the MBean with Commons Pool's attributes, or null if there is none. */
  @Nullable ObjectName getJmxName();
}
