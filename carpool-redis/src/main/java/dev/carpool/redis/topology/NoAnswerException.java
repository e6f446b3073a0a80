package dev.carpool.redis.topology;

import static java.util.stream.Collectors.joining;

import dev.carpool.redis.ErrorReply;
import java.util.Map;

/** None of several servers gave what was asked for. Their failures are suppressed by this. */
public final class NoAnswerException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** The message is each server's address and reason. There must be a failure. */
  NoAnswerException(Map<Address, Throwable> failures) {
    super(
        failures.entrySet().stream()
            .map(one -> one.getKey() + ": " + explain(one.getValue()))
            .collect(joining("; ")),
        failures.values().iterator().next());
    failures.values().forEach(this::addSuppressed);
  }

  /** A driver's own message often says only that it could not connect, and its cause says why. */
  static String explain(Throwable failure) {
    String message = failure.getMessage() == null ? failure.toString() : failure.getMessage();
    Throwable cause = failure.getCause();
    return ErrorReply.withoutArguments(
        cause == null || cause.getMessage() == null || message.contains(cause.getMessage())
            ? message
            : message + ": " + explain(cause));
  }
}
