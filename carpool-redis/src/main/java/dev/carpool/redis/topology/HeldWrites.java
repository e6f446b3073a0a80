package dev.carpool.redis.topology;

import dev.carpool.redis.Arguments;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.Commands;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;

/**
 * The commands of one connection that a {@link WritePause} holds, in order. A read may overtake
 * them if nobody could tell: it names none of their keys, or their callers still wait for them, and
 * so cannot have issued it.
 */
public final class HeldWrites {
  // Bounds the work of one pass over a long queue.
  private static final int MOST_COMMANDS = 4096;

  // Any argument may be a key.
  private final Set<ByteBuffer> words = new HashSet<>();
  private int commands;
  private boolean holdsAll;

  /** Tells whether nothing is held yet. */
  public boolean isEmpty() {
    return commands == 0 && !holdsAll;
  }

  /** Tells whether some read could still overtake. */
  public boolean letsReadsPass() {
    return !holdsAll && commands < MOST_COMMANDS;
  }

  /** Notes a command that nothing may overtake. */
  public void holdAll() {
    holdsAll = true;
  }

  /**
   * Notes a command that stays.
   *
   * @param awaited whether the thread that issued it is blocked until it ends
   */
  public void add(Arguments command, CommandTrait trait, boolean awaited) {
    commands++;
    if (trait == CommandTrait.READ
        || (awaited && trait.mayWrite() && trait != CommandTrait.UNKNOWN)) {
      return;
    }
    if (trait != CommandTrait.WRITE && !Commands.name(command).endsWith("PUBLISH")) {
      // A script may write any key, and the others change the connection.
      holdsAll = true;
      return;
    }
    for (int i = 1; i < command.size(); i++) {
      words.add(ByteBuffer.wrap(command.get(i)));
    }
  }

  /** Tells whether a command may leave before those that are held. */
  public boolean mayOvertake(Arguments command, CommandTrait trait) {
    if (holdsAll || trait != CommandTrait.READ) {
      return false;
    }
    if (words.isEmpty() || Commands.name(command).equals("PING")) {
      return true;
    }
    // SCAN, DBSIZE, a script and SORT with a pattern read keys that they do not name.
    if (Commands.firstKey(command) == null || Commands.name(command).endsWith("_RO")) {
      return false;
    }
    for (int i = 1; i < command.size(); i++) {
      if (words.contains(ByteBuffer.wrap(command.get(i)))) {
        return false;
      }
    }
    return true;
  }
}
