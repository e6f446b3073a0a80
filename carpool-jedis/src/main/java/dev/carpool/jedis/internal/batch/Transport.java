package dev.carpool.jedis.internal.batch;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where the batcher gets its sockets. */
public interface Transport {
  /** A socket, taken for one round trip. */
  interface Trip {
    /** Sends the claimed rides, if any, settles each and gives the socket back. Never throws. */
    void carry(List<Ride> batch);
  }

  /** Returns a socket that is free right now, for a caller that may be the only one. */
  @Nullable Trip tryTake(boolean alone);

  /**
   * Waits for a socket, and returns null if none came in a while. One thread calls this at a time.
   *
   * @throws RuntimeException if none is to be had, which fails everyone in the line
   */
  @Nullable Trip take();

  /** Returns how many sockets are not pinned, open or not; at least 1. */
  int width();

  /** Returns how long a command may wait for a socket. */
  long patience();
}
