package dev.carpool;

import dev.carpool.internal.Engine;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A pool of any kind of object. All methods are safe for any thread. Whatever a borrower did to an
 * object before returning it is visible to the next borrower.
 *
 * @param <T> the pooled type
 */
public interface Carpool<T> extends ManagedPool {
  /** Opens a pool, which starts to fill to {@code minIdle} in the background. */
  static <T> Carpool<T> create(Lifecycle<T> lifecycle, PoolConfig config) {
    return Engine.open(lifecycle, config);
  }

  /**
   * Borrows an object, waiting as the pool's {@code maxWait} says.
   *
   * @throws PoolException if there is none to be had
   */
  Lease<T> borrow();

  /**
   * As {@link #borrow()}, with one deadline for waiting, creation and validation. A negative one
   * counts as zero.
   */
  Lease<T> borrow(Duration maxWait);

  /**
   * Borrows an object that is free and needs no check, or returns null. Never waits or creates.
   * Activation and {@code testOnBorrow} run on the caller.
   */
  @Nullable Lease<T> tryBorrow();

  /**
   * Borrows this very object if it is idle, or returns null. It is lent ahead of any waiter, and
   * without the validation that may be due after idle time.
   */
  default @Nullable Lease<T> tryBorrow(T object) {
    return null;
  }

  /**
   * As {@link #borrow()}, without blocking. Unless an object is ready at once, the future completes
   * on one of the pool's threads. Cancelling it gives up the place in line and loses no object.
   */
  CompletableFuture<Lease<T>> borrowAsync();

  /** As {@link #borrowAsyncInLine}, with one deadline for waiting, creation and validation. */
  CompletableFuture<Lease<T>> borrowAsync(Duration maxWait);

  /**
   * As {@link #borrowAsync()}, but waits in line whatever {@code blockWhenExhausted} says. A {@code
   * maxWait} of zero, which also means not to wait, counts as unset.
   */
  default CompletableFuture<Lease<T>> borrowAsyncInLine() {
    return borrowAsync(config().maxWait());
  }

  /**
   * Fails the borrowers that have waited at least this long, with {@link
   * PoolException.Reason#CREATE_FAILED} and this cause. For a caller who knows that no object is to
   * be had. Running creations and validations go on.
   */
  default void failWaiters(Duration waitedAtLeast, Throwable cause) {}

  /**
   * Makes one more idle object if {@code maxTotal} and {@code maxIdle} leave room.
   *
   * @throws PoolException if creation fails or outlasts {@code maxWait}
   */
  void addObject();

  /** Waits until the pool has filled to {@code minIdle}, and fails as {@link #addObject} does. */
  void prepare();

  /** Ensures that one object is not lent again: destroys it now if idle, else on its return. */
  void retire(T object);

  /** Returns the size that the last ten minutes' traffic calls for, and why. */
  SizingAdvice sizingAdvice();

  /** Returns why the last creation failed, or null if it succeeded. */
  @Nullable Throwable lastCreateFailure();

  /** Lets a driver that shares objects between callers add its figures to {@link #stats}. */
  void reportSharing(Supplier<Sharing> source);

  /**
   * Lets such a driver attach a pool of one more object, for when all of this pool's are held. It
   * then follows {@link #clear}, {@link #retireAll}, {@link #suspectAll} and {@link #evict}, and
   * {@link #reconfigure} in all but its name and size.
   */
  default void attachSpare(Carpool<?> spare) {
    throw new UnsupportedOperationException("This pool takes no spare");
  }
}
