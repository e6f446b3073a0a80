package dev.carpool.redis.flow;

import dev.carpool.redis.Arguments;
import dev.carpool.redis.Commands;

/**
 * Remembers which scripts, functions and module commands were quick when they were last timed. The
 * server sends a batch's replies together, so a burst of slow ones would outlast every timeout. It
 * serves any thread, and neither locks nor allocates.
 */
public final class QuickScripts {
  // All of a SHA-1, and the end of a script's text.
  private static final int HASHED_BYTES = 40;
  private static final byte[] NONE = {};

  private final Fingerprints quick = new Fingerprints();

  /** Tells whether the command is such a one, and is not known to be quick. */
  public boolean mayBeSlow(Arguments command) {
    byte[] identity = identity(command);
    return identity.length > 0 && !quick.contains(hash(identity));
  }

  /** Notes how any command did. */
  public void onTimed(Arguments command, boolean slow) {
    byte[] identity = identity(command);
    if (identity.length > 0 && slow) {
      quick.remove(hash(identity));
    } else if (identity.length > 0) {
      quick.add(hash(identity));
    }
  }

  private static byte[] identity(Arguments command) {
    return switch (Commands.name(command)) {
      case "EVAL", "EVALSHA", "FCALL", "EVAL_RO", "EVALSHA_RO", "FCALL_RO" ->
          command.size() > 1 ? command.get(1) : NONE;
      default -> Commands.isBuiltIn(command) ? NONE : command.get(0);
    };
  }

  private static int hash(byte[] identity) {
    int hash = identity.length;
    for (int i = Math.max(0, identity.length - HASHED_BYTES); i < identity.length; i++) {
      hash = hash * 131 + identity[i];
    }
    return hash * 0x9E3779B1;
  }
}
