package dev.carpool;

import dev.carpool.internal.Engine;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A pool of any kind of object. All methods are safe for any thread. Whatever a borrower did to an
 * object before returning it is visible to the next borrower.
 *
 * @param <T> the pooled type
 */
public interface Carpool<T> extends AutoCloseable {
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

  /** Destroys the idle objects. */
  void clear();

  /**
   * Ensures that no present object, nor one being created, is lent again. Never waits: idle objects
   * are destroyed in the background, and lent ones on their return.
   */
  void retireAll();

  /** Ensures that one object is not lent again: destroys it now if idle, else on its return. */
  void retire(T object);

  /** Has every present object, lent ones too, validated before its next loan. Never waits. */
  void suspectAll();

  /** Does one eviction run now. */
  void evict();

  /** Returns the present settings. */
  PoolConfig config();

  /**
   * Changes the settings of the live pool. A changed {@code maxLifetime} applies to present
   * objects.
   *
   * @throws IllegalArgumentException if {@code name} or {@code jmxEnabled} differs
   */
  void reconfigure(PoolConfig config);

  /** Returns the configured name, with a number added if another open pool had it. */
  String name();

  /** Returns a snapshot of the pool's counts and times. */
  PoolStats stats();

  /** Returns the size that the last ten minutes' traffic calls for, and why. */
  SizingAdvice sizingAdvice();

  /** Returns who holds an object now, the oldest loan first. */
  List<Holder> holders();

  /** Returns the name, counts, last creation failure and oldest holders, for an error message. */
  String describe();

  /** Returns why the last creation failed, or null if it succeeded. */
  @Nullable Throwable lastCreateFailure();

  /** Lets a driver that shares objects between callers add its figures to {@link #stats}. */
  void reportSharing(Supplier<Sharing> source);

  /** Tells whether {@link #close} has been called. */
  boolean isClosed();

  /**
   * Fails all waiters, destroys the idle objects and stops the pool's threads, waiting at most two
   * seconds for them. Lent objects are destroyed on their return. Never throws.
   */
  @Override
  void close();
}
