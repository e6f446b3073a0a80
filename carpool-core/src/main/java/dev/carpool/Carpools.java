package dev.carpool;

import dev.carpool.internal.Registry;
import java.util.List;

/** The pools that are open in this JVM, for monitoring that follows them as they come and go. */
public final class Carpools {
  private Carpools() {}

  /** Returns the open pools, the oldest first. */
  public static List<Carpool<?>> open() {
    return Registry.pools();
  }

  /** Tells the listener of every pool that is open now, and of later changes, until cancelled. */
  public static Subscription watch(Listener listener) {
    return Registry.watch(listener);
  }

  /**
   * Hears of each pool's opening once, and then of its closing. Calls come one at a time, on the
   * thread that opens or closes the pool, and must be quick. What they throw is logged.
   */
  public interface Listener {
    /** The pool is open. */
    void opened(Carpool<?> pool);

    /** The pool has closed, and its name is free for another. */
    void closed(Carpool<?> pool);
  }

  /** A listener's registration. */
  public interface Subscription extends AutoCloseable {
    /** Stops the calls. */
    @Override
    void close();
  }
}
