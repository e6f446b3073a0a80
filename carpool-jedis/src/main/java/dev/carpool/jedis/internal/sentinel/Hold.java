package dev.carpool.jedis.internal.sentinel;

import dev.carpool.redis.time.Nanos;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * The time from a failover's announcement to its promotion or abort, in which a write to the old
 * primary may be acknowledged and never reach the new one.
 */
final class Hold {
  /** A promotion takes Sentinel little more than a second; one that takes longer is stuck. */
  static final long LONGEST = Nanos.ofMillis(3000);

  // Sentinel cuts the replica loose on the third tick of its timer at the earliest, and ticks are
  // over 50 ms apart. So for 100 ms writes still reach it, and for half of that they may be sent.
  private static final long REPLICATING = Nanos.ofMillis(100);

  private final long since = Nanos.now();
  private final CountDownLatch ended = new CountDownLatch(1);
  // When each Sentinel last announced it. Guarded by the route's lock.
  private final Map<Object, Long> announcers = new HashMap<>();

  void announcedBy(Object sentinel) {
    announcers.put(sentinel, Nanos.now());
  }

  /** Notes that a Sentinel saw no failover, and tells whether that was the last to report one. */
  boolean withdrawnBy(Object sentinel, long askedAt) {
    // An answer may be older than the announcement and arrive after it.
    announcers.computeIfPresent(
        sentinel, (key, announced) -> announced < askedAt ? null : announced);
    return announcers.isEmpty();
  }

  /** Tells whether a transaction or pipeline that has begun may still go on. */
  boolean letsWorkFinish() {
    return Nanos.now() - since < REPLICATING / 2;
  }

  /** Tells whether a write that is acknowledged now still reaches the replica. */
  boolean isReplicating() {
    return Nanos.now() - since < REPLICATING;
  }

  boolean isOver() {
    return ended.getCount() == 0 || Nanos.now() - since >= LONGEST;
  }

  /** Waits until it is over, and returns false if the deadline comes first. */
  boolean await(long deadline) throws InterruptedException {
    long wait = Math.min(deadline, since + LONGEST) - Nanos.now();
    return isOver() || ended.await(wait, TimeUnit.NANOSECONDS) || isOver();
  }

  void end() {
    ended.countDown();
  }
}
