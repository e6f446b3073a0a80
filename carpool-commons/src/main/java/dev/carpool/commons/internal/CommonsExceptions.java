package dev.carpool.commons.internal;

import dev.carpool.PoolException;
import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;

/** The engine's failures as Commons Pool's. Its words come first, for code that matches them. */
final class CommonsExceptions {
  private CommonsExceptions() {}

  static IllegalStateException notOpen() {
    return new IllegalStateException("Pool not open");
  }

  /** Tells whether validateObject refused a new object without throwing. */
  static boolean isRefusalOnCreate(PoolException e) {
    return e.getCause() instanceof ValidationFailure failure
        && failure.onCreate
        && failure.getCause() == null;
  }

  /** Translates the failure of a borrow that began on an open pool. */
  static Exception ofBorrow(PoolException e, boolean blocks) {
    return switch (e.reason()) {
      case TIMEOUT, EXHAUSTED ->
          noElement(blocks ? "Timeout waiting for idle object" : "Pool exhausted", e);
      case UNFIT ->
          switch (e.getCause()) {
            case ValidationFailure failure when failure.onCreate && failure.getCause() != null ->
                ofFactory(e);
            case ValidationFailure _ -> noElement("Unable to validate object", e);
            case null -> noElement("Unable to validate object", e);
            default -> noElement("Unable to activate object", e);
          };
      case CREATE_FAILED -> ofFactory(e);
      case CLOSED -> new InterruptedException(e.getMessage());
      case INTERRUPTED -> interruption(e);
    };
  }

  /** Translates the failure of addObject on a pool that was open; null means that there is none. */
  static @Nullable Exception ofAddition(PoolException e) {
    return switch (e.reason()) {
      case CLOSED -> null;
      case INTERRUPTED -> interruption(e);
      case TIMEOUT, EXHAUSTED -> noElement("Timeout waiting for a new object", e);
      case UNFIT, CREATE_FAILED -> isRefusalOnCreate(e) ? null : ofFactory(e);
    };
  }

  private static Exception ofFactory(PoolException e) {
    Throwable cause = ValidationFailure.unwrap(e.getCause());
    if (cause instanceof Error error) {
      throw error;
    }
    return cause instanceof Exception thrown ? thrown : e;
  }

  private static Exception noElement(String what, PoolException e) {
    return new NoSuchElementException(
        what + ". " + e.getMessage(), ValidationFailure.unwrap(e.getCause()));
  }

  private static Exception interruption(PoolException e) {
    Thread.interrupted(); // The exception takes the flag's place.
    return new InterruptedException(e.getMessage());
  }
}
