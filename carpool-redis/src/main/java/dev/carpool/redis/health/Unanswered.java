package dev.carpool.redis.health;

import dev.carpool.redis.Arguments;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.Commands;
import java.util.List;

/**
 * The oldest command that a socket owes a reply to, as far as it can explain the socket's silence.
 *
 * @param blockMillis how long it asked to block, as {@link Commands#blockMillis} has it
 * @param inBackground whether the server may answer others while it works on this
 * @param pausable whether {@code CLIENT PAUSE WRITE} may hold it
 * @param bytes its size, since it may still be on its way
 * @param keys those that decide which shards behind a proxy must answer
 * @param nothingToLose whether the socket has no state and no caller's command
 */
public record Unanswered(
    long blockMillis,
    boolean inBackground,
    boolean pausable,
    long bytes,
    List<byte[]> keys,
    boolean nothingToLose) {
  /** Carpool's PING on a socket that is in use, such as a subscriber's. */
  public static final Unanswered HEARTBEAT = new Unanswered(0, false, false, 0, List.of(), false);

  /** Carpool's PING on a pool's idle socket, for which a borrower waits. */
  public static final Unanswered VALIDATION = new Unanswered(0, false, false, 0, List.of(), true);

  private static final int MOST_KEYS = 16;

  /**
   * Describes a caller's command.
   *
   * @param command under its original name; only its name and keys are read
   * @param blockMillis 0 inside MULTI, where nothing blocks
   */
  public static Unanswered of(Arguments command, CommandTrait trait, long blockMillis, long bytes) {
    return new Unanswered(
        blockMillis,
        Commands.mayRunInBackground(command),
        trait.mayWrite() || Commands.name(command).equals("PFCOUNT"),
        bytes,
        Commands.routingKeys(command, MOST_KEYS),
        false);
  }

  /**
   * Returns the command once its timeout has passed, when a wait without an end explains nothing.
   */
  public Unanswered timedOut() {
    long block = blockMillis == Commands.FOREVER ? 0 : blockMillis;
    return new Unanswered(block, false, pausable, bytes, keys, nothingToLose);
  }

  /** Tells whether a healthy server may leave the command unanswered for any length of time. */
  boolean isEndless() {
    return blockMillis == Commands.FOREVER || (inBackground && blockMillis == 0);
  }
}
