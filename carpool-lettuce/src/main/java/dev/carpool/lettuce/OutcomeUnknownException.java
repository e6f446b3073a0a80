package dev.carpool.lettuce;

import io.lettuce.core.RedisConnectionException;
import org.jspecify.annotations.Nullable;

/**
 * The command was sent and no reply came: it ran once or not at all. A timeout is still Lettuce's
 * {@link io.lettuce.core.RedisCommandTimeoutException}, with this as its cause.
 */
public final class OutcomeUnknownException extends RedisConnectionException {
  private static final long serialVersionUID = 1;

  /** Creates the exception. */
  public OutcomeUnknownException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
