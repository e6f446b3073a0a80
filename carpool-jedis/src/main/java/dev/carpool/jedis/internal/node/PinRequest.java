package dev.carpool.jedis.internal.node;

import dev.carpool.jedis.internal.wire.Command;
import dev.carpool.jedis.internal.wire.Wire;
import dev.carpool.redis.CommandTrait;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What a socket is wanted for.
 *
 * @param purpose the command, or else what a failure names as not sent
 * @param start when the call began, or {@link Wire#FROM_FIRST_WAIT}
 * @param timeouts the handle's, or null before its first command
 * @param maxWait replaces the pool's while all sockets are pinned
 */
public record PinRequest(
    Object purpose, long start, @Nullable Timeouts timeouts, @Nullable Duration maxWait) {
  /** Returns how long the command would wait on a silent server if it had a socket. */
  long onSilence() {
    return timeouts != null && purpose instanceof Command command ? timeouts.onSilence(command) : 0;
  }

  /** Tells whether the command waits longer than a plain one would. */
  public boolean outlasts(long socketTimeout) {
    return isBlocking() || onSilence() > socketTimeout;
  }

  boolean isBlocking() {
    return purpose instanceof Command command && command.trait() == CommandTrait.BLOCKING;
  }
}
