package dev.carpool;

import dev.carpool.internal.Registry;
import java.util.List;

/** The pools that are open in this JVM, for monitoring that follows them as they come and go. */
public final class Carpools {
  private Carpools() {}

  /** Returns the open plain pools, the oldest first. */
  public static List<Carpool<?>> open() {
    return Registry.pools();
  }

  /** Returns the open keyed pools, the oldest first. */
  public static List<KeyedCarpool<?, ?>> openKeyed() {
    return Registry.keyedPools();
  }

  /** Tells the listener of every pool that is open now, and of later changes, until cancelled. */
  public static Subscription watch(Listener listener) {
    return Registry.watch(listener);
  }

  /**
   * Hears of each pool's opening once, and then of its closing. Calls come one at a time, on the
   * thread that opens or closes the pool, and must be quick. What they throw is logged. A pool that
   * is collected unclosed makes no call.
   */
  public interface Listener {
    /** The pool is open. */
    void opened(Carpool<?> pool);

    /** The pool has closed, and its name is free for another. */
    void closed(Carpool<?> pool);

    /** A keyed pool is open. */
    default void openedKeyed(KeyedCarpool<?, ?> pool) {}

    /** A keyed pool has closed. */
    default void closedKeyed(KeyedCarpool<?, ?> pool) {}
  }

  /** A listener's registration. */
  public interface Subscription extends AutoCloseable {
    /** Stops the calls. */
    @Override
    void close();
  }
}
