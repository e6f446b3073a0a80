package dev.carpool.jedis.internal.batch;

import dev.carpool.jedis.internal.wire.Command;
import dev.carpool.redis.flow.WriteRecord;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One shared command, from its caller to a socket and back. Whoever wins {@link #claim} settles it,
 * exactly once: a driver by sending it, anyone else by refusing it. So a refused command is never
 * sent, and the caller of a sent one has not given up.
 */
public final class Ride {
  /** How far a ride has come. */
  public enum Stage {
    WAITING,
    CLAIMED,
    /** The reply, or the error reply, has come. */
    ANSWERED,
    /** The socket failed after the command was written to it. */
    LOST,
    /** As {@link #LOST}, while the reply to an earlier ride of its batch was awaited. */
    LOST_BEHIND,
    /** Never sent, because no socket could be had. */
    REFUSED,
    /** Never sent, because its time in the line ran out. */
    EXPIRED,
    /** Never sent, because its caller was interrupted. */
    INTERRUPTED
  }

  private static final AtomicReferenceFieldUpdater<Ride, Stage> STAGE =
      AtomicReferenceFieldUpdater.newUpdater(Ride.class, Stage.class, "stage");

  private final Command command;
  private final long start;
  private final long queuedAt;
  private final boolean repeat;
  private final long writer = WriteRecord.currentWriter();
  private final boolean virtual = Thread.currentThread().isVirtual();
  private volatile Stage stage = Stage.WAITING;
  private volatile @Nullable Thread sleeper;
  // Published by the write to stage.
  private @Nullable Object result;

  public Ride(Command command, long start) {
    this(command, start, start, false);
  }

  private Ride(Command command, long start, long queuedAt, boolean repeat) {
    this.command = command;
    this.start = start;
    this.queuedAt = queuedAt;
    this.repeat = repeat;
  }

  /** Returns a second ride for a read that was lost. */
  public Ride again(long now) {
    return new Ride(command, start, now, true);
  }

  public boolean isRepeat() {
    return repeat;
  }

  /** Returns when it began to wait for a socket. */
  public long queuedAt() {
    return queuedAt;
  }

  /** Returns its caller, as {@link WriteRecord} knows it. */
  public long writer() {
    return writer;
  }

  public Command command() {
    return command;
  }

  /** Returns when the call began. */
  public long start() {
    return start;
  }

  boolean isFromVirtualThread() {
    return virtual;
  }

  public Stage stage() {
    return stage;
  }

  /** Returns the reply of an answered ride, or the cause of a lost or refused one. */
  public @Nullable Object result() {
    return result;
  }

  boolean claim() {
    return STAGE.compareAndSet(this, Stage.WAITING, Stage.CLAIMED);
  }

  /** Ends the ride and wakes its caller. Only its claimant may. */
  public void settle(Stage end, @Nullable Object result) {
    this.result = result;
    stage = end;
    LockSupport.unpark(sleeper);
  }

  /** Ends the ride unsent, unless it has been claimed. */
  boolean refuse(Stage end, @Nullable Throwable cause) {
    if (!claim()) {
      return false;
    }
    settle(end, cause);
    return true;
  }

  boolean isSettled() {
    Stage now = stage;
    return now != Stage.WAITING && now != Stage.CLAIMED;
  }

  /**
   * Waits until the ride is settled. An interrupt withdraws it if it is unclaimed; otherwise the
   * caller is better served by the reply, which the socket's deadline bounds. The flag is kept.
   */
  @SuppressWarnings("ThreadPriorityCheck") // Yielding only saves a sleep; nothing relies on it.
  void await(int yields) {
    for (int i = 0; i < yields && !isSettled(); i++) {
      Thread.yield();
    }
    if (isSettled()) {
      return;
    }
    sleeper = Thread.currentThread();
    boolean interrupted = false;
    while (!isSettled()) {
      LockSupport.park(this);
      if (Thread.interrupted()) {
        interrupted = true;
        refuse(Stage.INTERRUPTED, null);
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
