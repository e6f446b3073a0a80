package dev.carpool.jedis.internal.node;

import dev.carpool.jedis.internal.wire.Command;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.Commands;
import dev.carpool.redis.time.Nanos;

/**
 * A handle's timeouts, in nanoseconds.
 *
 * @param socket how long a read or write may go without progress
 * @param blocking what replaces that for reads while {@code lifted}
 * @param lifted whether Jedis has announced a blocking call
 */
public record Timeouts(long socket, long blocking, boolean lifted) {
  // Jedis would wait for ever. Giving up ends a listener, and may lose what was popped meanwhile.
  private static final long LISTENER_MARGIN = Nanos.ofMillis(30_000);

  /** Returns how long to wait for the reply to a command that blocks for the given time. */
  long forReply(Command command, long blockMillis) {
    if (blockMillis == 0 || blockMillis == Commands.FOREVER) {
      return forReply();
    }
    boolean listens = lifted && (Commands.takesData(command) || Commands.isStreamRead(command));
    long withMargin = Nanos.plus(Nanos.ofMillis(blockMillis), listens ? margin() : socket);
    return lifted ? Math.min(blocking, withMargin) : withMargin;
  }

  /** Returns how long to wait for any other reply. */
  long forReply() {
    return lifted ? blocking : socket;
  }

  /** Returns how long to wait for the server to confirm a first subscription. */
  long forConfirmation() {
    return lifted ? Math.min(blocking, margin()) : socket;
  }

  private long margin() {
    return Math.max(socket, LISTENER_MARGIN);
  }

  /** Returns how long a command that is still to be sent would wait on a silent server. */
  public long onSilence(Command command) {
    if (command.trait() == CommandTrait.SUBSCRIPTION) {
      return forConfirmation();
    }
    // Jedis lifts the timeout only once it has sent the command.
    Timeouts then = command.arguments().isBlocking() ? new Timeouts(socket, blocking, true) : this;
    return command.trait().isShareable()
        ? then.forReply()
        : then.forReply(command, Commands.blockMillis(command));
  }
}
