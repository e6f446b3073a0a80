package dev.carpool.commons.internal;

import dev.carpool.Lease;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.commons.pool2.DestroyMode;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.PooledObjectState;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.jspecify.annotations.Nullable;

/** What the engine pools: a factory's object, and the lease that ObjectPool's callers never see. */
final class Member<K, T> {
  private static final long NANOS_IN_A_MILLI = 1_000_000;

  final K key;
  final PooledObject<T> pooled;

  /**
   * Whether any of the user's code looks at {@link #pooled}, whose upkeep costs more than a loan.
   */
  private final boolean watched;

  /** Whoever takes the lease out ends the loan, so of two returns only one succeeds. */
  private final AtomicReference<@Nullable Lease<?>> lease = new AtomicReference<>();

  private final long createdAt = System.nanoTime();

  // Written by the engine's present owner of the object, and read without a lock for reports.
  private boolean activated;
  private boolean underTest;
  private long loans;
  private long borrowedAt = createdAt;
  private long returnedAt = createdAt;
  private long idleMillis;

  /** Set by invalidateObject, whose caller chooses the mode and sees the exception. */
  volatile @Nullable DestroyMode invalidatedAs;

  volatile @Nullable Exception destroyFailure;

  Member(K key, PooledObject<T> pooled, boolean watched) {
    this.key = key;
    this.pooled = pooled;
    this.watched = watched;
  }

  /** Tells whether it has never been activated, so that a validation is testOnCreate. */
  boolean isNew() {
    return !activated;
  }

  boolean isLent() {
    return lease.get() != null;
  }

  /** Tells whether an eviction run has it. */
  boolean isUnderTest() {
    return underTest;
  }

  /** Returns the time that it spent idle before each of its loans, in all. */
  long idleMillis() {
    return idleMillis;
  }

  long returnedAt() {
    return returnedAt;
  }

  void beforeActivation() {
    activated = true;
    if (watched && !underTest) {
      pooled.allocate();
    }
  }

  void afterPassivation() {
    if (underTest) {
      endTest();
    } else if (watched) {
      pooled.deallocate();
    }
  }

  void startTest() {
    underTest = true;
    pooled.startEvictionTest();
  }

  void endTest() {
    underTest = false;
    pooled.endEvictionTest(new ArrayDeque<>(0));
  }

  T lend(Lease<?> loan) {
    if (underTest) {
      endTest(); // With validateAfterIdle, a run skips the test of an object in recent use.
      beforeActivation();
    }
    loans++;
    borrowedAt = loan.nanoTime();
    idleMillis += Math.max(0, borrowedAt - returnedAt) / NANOS_IN_A_MILLI;
    lease.setRelease(loan);
    return pooled.getObject();
  }

  /** Returns the lease for the caller to end, or null if the object is not lent. */
  @Nullable Lease<?> takeLease() {
    return lease.getAndSet(null);
  }

  void beforeReturn(Lease<?> loan) {
    returnedAt = loan.nanoTime();
    if (watched) {
      pooled.markReturning();
    }
  }

  /** Returns a PooledObject that shows its loans, for reading only. */
  PooledObject<T> view() {
    return watched ? pooled : new View();
  }

  private final class View extends DefaultPooledObject<T> {
    View() {
      super(pooled.getObject());
    }

    @Override
    public long getBorrowedCount() {
      return loans;
    }

    @Override
    public synchronized PooledObjectState getState() {
      return isLent() ? PooledObjectState.ALLOCATED : pooled.getState();
    }

    @Override
    public Instant getCreateInstant() {
      return pooled.getCreateInstant();
    }

    @Override
    public Instant getLastBorrowInstant() {
      return instantOf(borrowedAt);
    }

    @Override
    public Instant getLastReturnInstant() {
      return instantOf(returnedAt);
    }

    @Override
    public Instant getLastUsedInstant() {
      Instant used = pooled.getLastUsedInstant();
      return used.isAfter(getLastBorrowInstant()) ? used : getLastBorrowInstant();
    }

    @Override
    public Duration getIdleDuration() {
      return Duration.ofNanos(Math.max(0, System.nanoTime() - returnedAt));
    }

    @Override
    @SuppressWarnings("deprecation") // The inherited one reads a field of its own.
    public long getCreateTime() {
      return getCreateInstant().toEpochMilli();
    }

    @Override
    @SuppressWarnings("deprecation") // As above.
    public long getLastBorrowTime() {
      return getLastBorrowInstant().toEpochMilli();
    }

    @Override
    @SuppressWarnings("deprecation") // As above.
    public long getLastReturnTime() {
      return getLastReturnInstant().toEpochMilli();
    }

    @Override
    public String toString() {
      return "Object: " + getObject() + ", State: " + getState();
    }

    private Instant instantOf(long nanoTime) {
      return getCreateInstant().plusNanos(Math.max(0, nanoTime - createdAt));
    }
  }
}
