package dev.carpool;

import java.time.Duration;

/**
 * Makes, checks and disposes of pooled objects. A method that throws costs its object, never the
 * pool's capacity.
 *
 * @param <T> the pooled type
 */
@FunctionalInterface
public interface Lifecycle<T> {
  /**
   * Makes an object. Unless {@link #runsOnCaller}, this runs on one of the pool's threads, so that
   * no caller outwaits its deadline.
   */
  T create() throws Exception;

  /** Returns what messages call one of these objects, such as "connection". Asked once. */
  default String objectName() {
    return "object";
  }

  /**
   * Tells whether creation, activation, validation and passivation end by timeouts of their own.
   * The pool then calls {@link #validate(Object)} and waits for these methods however long they
   * take, unless {@code createTimeout} is set or the pool closes. Asked once.
   */
  default boolean hasOwnTimeouts() {
    return false;
  }

  /**
   * Tells whether these methods run on the thread that needs them, for a life cycle that uses that
   * thread's locks or thread-locals. A blocking borrower then makes its own object, and {@code
   * addObject}, {@code evict}, {@code clear} and {@code close} do their own work. No timeout ends a
   * creation on a caller's thread, and {@code maxWait} bounds only the wait in line. Asked once.
   */
  default boolean runsOnCaller() {
    return false;
  }

  /**
   * Tells whether a working object is kept while no new one can be made. Before an object goes for
   * its age, or the last idle one for idleness, the pool then makes and destroys one object beyond
   * {@code maxTotal} as a trial. For a life cycle with {@linkplain #hasOwnTimeouts timeouts of its
   * own}. Asked once.
   */
  default boolean keepsUntilReplaceable() {
    return false;
  }

  /** Readies an object for its next borrower. */
  default void activate(T object) throws Exception {}

  /** Tells whether an object still works. */
  default boolean validate(T object) throws Exception {
    return true;
  }

  /**
   * As {@link #validate(Object)}, for a check that can keep to the time that the pool allows it.
   */
  default boolean validate(T object, Duration timeout) throws Exception {
    return validate(object);
  }

  /** Cleans an object that was returned. */
  default void passivate(T object) throws Exception {}

  /**
   * Tells whether a lent object that looks leaked has been used this recently after all, for
   * objects that track their own use. May run on any thread while the borrower uses the object.
   */
  default boolean wasUsedWithin(T object, Duration period) {
    return false;
  }

  /** Disposes of an object; by default, closes it if it is {@link AutoCloseable}. */
  default void destroy(T object) throws Exception {
    if (object instanceof AutoCloseable closeable) {
      closeable.close();
    }
  }

  /** As {@link #destroy(Object)}, for a disposal that depends on why the object goes. */
  default void destroy(T object, CloseReason reason) throws Exception {
    destroy(object);
  }
}
