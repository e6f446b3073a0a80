package dev.carpool.redis.topology;

import dev.carpool.redis.Arguments;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.Commands;
import dev.carpool.redis.time.Nanos;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.LongSupplier;

/**
 * The time from a failover's announcement to its promotion or abort, in which the old primary may
 * acknowledge a write that never reaches the new one. It always ends, within a few seconds.
 */
public final class WritePause {
  // Sentinel cuts the replica loose on the third tick of its timer at the earliest, and ticks are
  // over 50 ms apart. So for 100 ms writes still reach it, and for half of that they may be sent.
  private static final long REPLICATING = Nanos.ofMillis(100);

  private final LongSupplier clock;
  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private final long beganAt;
  private volatile long endedAt = Nanos.NEVER;
  private volatile long replicatingUntil;

  /** Only a pause that begins with its failover knows that the replica still follows. */
  WritePause(LongSupplier clock, boolean fromTheStart) {
    this.clock = clock;
    this.beganAt = clock.getAsLong();
    this.replicatingUntil = fromTheStart ? beganAt + REPLICATING : 0;
  }

  /**
   * Tells whether a pause holds the command. Besides writes, it holds what would leave state on the
   * old primary. WAIT goes on, since only that server can answer it.
   */
  public static boolean holds(Arguments command, CommandTrait trait) {
    return switch (trait) {
      case READ, WAIT, IDENTITY, DISCARD, UNWATCH -> false;
      case EXCLUSIVE -> Commands.changesData(command, trait);
      default -> true;
    };
  }

  /**
   * Tells whether a reply from a primary that has been replaced must not count as a success. The
   * entries of a stream may be used: at worst they are delivered again.
   */
  public static boolean needsConfirming(Arguments command, CommandTrait trait) {
    return Commands.changesData(command, trait) && !Commands.isStreamRead(command);
  }

  /** Tells whether a transaction or pipeline that has begun may still go on. */
  public boolean letsWorkFinish() {
    return clock.getAsLong() + REPLICATING / 2 < replicatingUntil;
  }

  /** Tells whether a write that is acknowledged now still reaches the replica. */
  public boolean isReplicating() {
    return clock.getAsLong() < replicatingUntil;
  }

  /** Returns the end of the pause. If the primary has changed, the driver has been told by then. */
  public CompletionStage<Void> ended() {
    return ended.minimalCompletionStage();
  }

  /** Returns how many of the last so many nanoseconds fell into this pause. */
  long shareOfLast(long span) {
    long now = clock.getAsLong();
    return Math.max(0, Math.min(now, endedAt) - Math.max(now - span, beganAt));
  }

  void onPromotion() {
    replicatingUntil = 0;
  }

  void end() {
    endedAt = clock.getAsLong();
    ended.complete(null);
  }
}
