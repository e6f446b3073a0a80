package dev.carpool.jedis.internal.batch;

import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Where the batcher gets its sockets. */
public interface Transport {
  /** A socket, taken for one round trip. */
  interface Trip {
    /** Sends the claimed rides, if any, settles each and gives the socket back. Never throws. */
    void carry(List<Ride> batch);
  }

  /** Rides share a batch only with those of their own lane. */
  enum Lane {
    COMMON,
    WRITES,
    /** A batch of one. */
    ALONE
  }

  /** Returns the lane of a ride that is in the line. Never throws. */
  Lane lane(Ride ride, long now);

  /** Returns a socket that is free right now, for a caller that may be the only one. */
  @Nullable Trip tryTake(boolean alone);

  /**
   * Waits for a socket, and returns null if none came in a while. One thread calls this at a time.
   *
   * @throws RuntimeException if none is to be had, which fails those who were in the line
   */
  @Nullable Trip take();

  /** Returns how many sockets are not pinned, open or not; at least 1. */
  int width();

  /** Returns the test for rides that have waited too long by now. */
  Predicate<Ride> overdue(long now);
}
