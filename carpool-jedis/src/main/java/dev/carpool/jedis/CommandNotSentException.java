package dev.carpool.jedis;

import org.jspecify.annotations.Nullable;
import redis.clients.jedis.exceptions.JedisConnectionException;

/** The command never left this process and never will, so it is safe to issue again. */
public final class CommandNotSentException extends JedisConnectionException {
  private static final long serialVersionUID = 1L;

  /** Makes one with its explanation and, if there is one, the failure behind it. */
  public CommandNotSentException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
