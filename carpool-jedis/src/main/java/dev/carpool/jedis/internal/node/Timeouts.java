package dev.carpool.jedis.internal.node;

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
  /** Returns how long to wait for the reply to a command that blocks for the given time. */
  long forReply(long blockMillis) {
    if (blockMillis == 0 || blockMillis == Commands.FOREVER) {
      return lifted ? blocking : socket;
    }
    long withMargin = Nanos.plus(Nanos.ofMillis(blockMillis), socket);
    return lifted ? Math.min(blocking, withMargin) : withMargin;
  }
}
