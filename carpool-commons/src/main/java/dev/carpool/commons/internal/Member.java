package dev.carpool.commons.internal;

import dev.carpool.Lease;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.commons.pool2.DestroyMode;
import org.apache.commons.pool2.PooledObject;
import org.jspecify.annotations.Nullable;

/** What the engine pools: a factory's object, and the lease that ObjectPool's callers never see. */
final class Member<T> {
  final PooledObject<T> pooled;

  /**
   * Whether any of the user's code looks at {@link #pooled}, whose upkeep costs more than a loan.
   */
  final boolean watched;

  /** Whoever takes the lease out ends the loan, so of two returns only one succeeds. */
  final AtomicReference<@Nullable Lease<Member<T>>> lease = new AtomicReference<>();

  /** Whether an eviction run has it. Only the engine's present owner of the object touches this. */
  boolean underTest;

  /** Set by invalidateObject, whose caller chooses the mode and sees the exception. */
  volatile @Nullable DestroyMode invalidatedAs;

  volatile @Nullable Exception destroyFailure;

  Member(PooledObject<T> pooled, boolean watched) {
    this.watched = watched;
    this.pooled = pooled;
  }
}
