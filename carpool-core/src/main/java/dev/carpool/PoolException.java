package dev.carpool;

import org.jspecify.annotations.Nullable;

/**
 * A pool could not supply an object. The cause is the last failure of a creation that began after
 * the borrow, if there is one.
 */
public class PoolException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** What went wrong. */
  public enum Reason {
    /** {@code maxWait} passed or, with none set, the pool did not move for 30 s. */
    TIMEOUT,
    /** Every object is lent, and the borrower was not to wait. */
    EXHAUSTED,
    /** Creation failed. */
    CREATE_FAILED,
    /** An object made for this borrower failed activation or validation. */
    UNFIT,
    /** The waiting thread was interrupted; its flag is still set. */
    INTERRUPTED,
    /** The pool is closed. */
    CLOSED
  }

  private final Reason reason;

  /** Makes the exception. */
  public PoolException(Reason reason, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.reason = reason;
  }

  /** Returns what went wrong. */
  public Reason reason() {
    return reason;
  }
}
