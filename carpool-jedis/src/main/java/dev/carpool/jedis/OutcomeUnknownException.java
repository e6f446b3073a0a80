package dev.carpool.jedis;

import org.jspecify.annotations.Nullable;
import redis.clients.jedis.exceptions.JedisConnectionException;

/**
 * The command may have reached the server, but its reply did not come back. A write ran once or not
 * at all, and Carpool does not send it again.
 */
public final class OutcomeUnknownException extends JedisConnectionException {
  private static final long serialVersionUID = 1L;

  /** Makes one with its explanation and, if there is one, the failure behind it. */
  public OutcomeUnknownException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
