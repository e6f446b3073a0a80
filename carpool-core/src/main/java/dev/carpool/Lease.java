package dev.carpool;

import java.time.Duration;

/**
 * One loan of a pooled object. Any thread may end it; only the first ending counts.
 *
 * @param <T> the pooled type
 */
public interface Lease<T> extends AutoCloseable {
  /**
   * Returns the object.
   *
   * @throws IllegalStateException if the lease has ended
   */
  T get();

  /** Records that the object is still in use, so that a long loan is not taken for a leak. */
  void touch();

  /** Declares that this loan may last for ever, as a subscriber's does, and is never a leak. */
  void holdIndefinitely();

  /**
   * Declares that the holder is in a blocking call that ends within this time. Until then the pool
   * counts as moving, and the loan is no leak. A later call replaces this one, so zero says that
   * the block is over. {@link PoolConfig#FOREVER} promises no end, and counts as zero.
   */
  default void blockFor(Duration time) {}

  /** Returns {@link System#nanoTime} to within about 10 ms, at less cost in a busy pool. */
  default long nanoTime() {
    return System.nanoTime();
  }

  /** Ends the lease and destroys the object. Never throws. */
  void invalidate();

  /** Ends the lease and returns the object to the pool. Never throws. */
  @Override
  void close();
}
