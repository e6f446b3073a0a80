package dev.carpool.lettuce.internal.call;

import dev.carpool.lettuce.CommandNotSentException;
import dev.carpool.lettuce.OutcomeUnknownException;
import dev.carpool.lettuce.internal.outbox.Outbox;
import dev.carpool.redis.Arguments;
import dev.carpool.redis.Commands;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisException;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** The exceptions that say whether a command was sent, and the ones of Lettuce's they replace. */
final class Failures {
  private Failures() {}

  /** Returns Lettuce's report of a missing connection, which leaves the outcome unsaid, or null. */
  static @Nullable Throwable missingConnection(Throwable failure) {
    Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
    return cause != null
            && (cause.getClass() == RedisException.class
                || cause.getClass() == RedisConnectionException.class)
        ? cause
        : null;
  }

  static RedisException explain(
      Arguments command,
      boolean sent,
      String why,
      String client,
      @Nullable Outbox outbox,
      @Nullable Throwable cause) {
    String context = " (" + client + (outbox == null ? "" : ": " + outbox.describe()) + ")";
    Throwable root = cause != null || outbox == null ? cause : outbox.lastConnectFailure();
    String name = Commands.name(command);
    return sent
        ? new OutcomeUnknownException(name + " was sent, outcome unknown: " + why + context, root)
        : new CommandNotSentException(name + " was not sent: " + why + context, root);
  }
}
