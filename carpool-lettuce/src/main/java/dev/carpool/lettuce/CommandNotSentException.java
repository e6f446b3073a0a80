package dev.carpool.lettuce;

import io.lettuce.core.RedisConnectionException;
import org.jspecify.annotations.Nullable;

/**
 * The command never reached the server and never will, so it is safe to issue again. A timeout is
 * still Lettuce's {@link io.lettuce.core.RedisCommandTimeoutException}, with this as its cause.
 */
public final class CommandNotSentException extends RedisConnectionException {
  private static final long serialVersionUID = 1;

  /** Creates the exception. */
  public CommandNotSentException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
