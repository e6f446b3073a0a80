package dev.carpool;

import java.time.Duration;
import java.util.Map;

/**
 * A snapshot of a pool. Totals run from its start.
 *
 * @param active the objects lent now
 * @param idle the objects not lent now
 * @param waiters the borrowers waiting now
 * @param borrowed the loans begun
 * @param returned the loans ended by {@link Lease#close}
 * @param created the objects made
 * @param createFailures the creations that failed or timed out
 * @param timeouts the borrows that timed out or were refused for exhaustion, plus the driver's
 * @param leaks the leaks found, plus the driver's
 * @param closes the objects destroyed, for every reason
 * @param waitTime the time that successful borrowers waited
 * @param longestWait the longest such wait
 * @param holdTime the length of all loans that have ended
 * @param longestHold the longest such loan
 * @param sharing the driver's figures, or {@link Sharing#NONE}
 */
public record PoolStats(
    int active,
    int idle,
    int waiters,
    long borrowed,
    long returned,
    long created,
    long createFailures,
    long timeouts,
    long leaks,
    Map<CloseReason, Long> closes,
    Duration waitTime,
    Duration longestWait,
    Duration holdTime,
    Duration longestHold,
    Sharing sharing) {

  /** Returns how many objects were destroyed. */
  public long destroyed() {
    return closes.values().stream().mapToLong(Long::longValue).sum();
  }

  /** Returns how many objects were destroyed for one reason. */
  public long destroyed(CloseReason reason) {
    return closes.getOrDefault(reason, 0L);
  }

  /** Returns how many loans have ended, in whatever way. */
  public long ended() {
    return returned + destroyed(CloseReason.INVALIDATED) + destroyed(CloseReason.ABANDONED);
  }

  /** Returns the waiting borrowers plus the driver's queued commands. */
  public int pending() {
    return waiters + sharing.queued();
  }

  /** Returns the mean wait of a successful borrow. */
  public Duration meanWait() {
    return waitTime.dividedBy(Math.max(1, borrowed));
  }

  /** Returns the mean length of the loans that have ended. */
  public Duration meanHold() {
    return holdTime.dividedBy(Math.max(1, ended()));
  }
}
