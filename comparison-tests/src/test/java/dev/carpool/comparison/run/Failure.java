package dev.carpool.comparison.run;

import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One thing that went wrong in a workload. */
record Failure(Kind kind, Span span, @Nullable Throwable error) {
  enum Kind {
    THREW,
    /** A worker's call threw, and so had the one before it. */
    THREW_AGAIN,
    LISTENER_STOPPED,
    NEVER_RETURNED,
    MESSAGE_LOST,
    WRITE_LOST,
    WRITE_REPEATED,
    WRONG_REPLY
  }

  boolean threw() {
    return kind == Kind.THREW || kind == Kind.THREW_AGAIN;
  }

  /** Whether Carpool said that the command was sent and its reply never came. */
  boolean isOutcomeUnknown() {
    return isCausedBy(dev.carpool.jedis.OutcomeUnknownException.class)
        || isCausedBy(dev.carpool.lettuce.OutcomeUnknownException.class);
  }

  /** Whether Carpool said that the command never left. */
  boolean isNotSent() {
    return isCausedBy(dev.carpool.jedis.CommandNotSentException.class)
        || isCausedBy(dev.carpool.lettuce.CommandNotSentException.class);
  }

  /** Whether the server ended a blocking command as it became a replica. It does so to any. */
  boolean isUnblocked() {
    return causes().anyMatch(cause -> String.valueOf(cause.getMessage()).startsWith("UNBLOCKED"));
  }

  private boolean isCausedBy(Class<? extends Throwable> type) {
    return causes().anyMatch(type::isInstance);
  }

  private Stream<Throwable> causes() {
    return Stream.iterate(error, Objects::nonNull, Throwable::getCause);
  }

  @Override
  public String toString() {
    return kind + " at " + span + (error == null ? "" : " " + causes().toList());
  }
}
