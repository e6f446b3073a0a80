package dev.carpool;

/** Why a pool destroyed an object. */
public enum CloseReason {
  /** Its borrower called {@link Lease#invalidate}. */
  INVALIDATED,
  /** It failed {@code testOnCreate}. */
  FAILED_CREATE_TEST,
  /** It failed validation on its way to a borrower. */
  FAILED_BORROW_TEST,
  /** It failed {@code testOnReturn}. */
  FAILED_RETURN_TEST,
  /** It failed {@code testWhileIdle}. */
  FAILED_IDLE_TEST,
  /** {@link Lifecycle#activate} threw. */
  FAILED_ACTIVATION,
  /** {@link Lifecycle#passivate} threw. */
  FAILED_PASSIVATION,
  /** A life-cycle method did not return in time. */
  HUNG,
  /** The eviction policy chose it. */
  EVICTED,
  /** It was over {@code maxIdle} or {@code maxTotal}. */
  SURPLUS,
  /** It reached {@code maxLifetime}. */
  EXPIRED,
  /** {@link Carpool#retire} or {@link ManagedPool#retireAll} was called. */
  RETIRED,
  /** {@link ManagedPool#clear} was called. */
  CLEARED,
  /** Its lease leaked and was removed. */
  ABANDONED,
  /** The pool was closed. */
  POOL_CLOSED,
  /** It made room for another key's object under {@code maxTotalAcrossKeys}. */
  DISPLACED
}
