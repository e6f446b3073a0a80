package dev.carpool.commons.internal;

import org.jspecify.annotations.Nullable;

/** Carries through the engine which validation failed, and what it threw, if anything. */
final class ValidationFailure extends Exception {
  private static final long serialVersionUID = 1;

  /** Whether it was testOnCreate. */
  final boolean onCreate;

  ValidationFailure(boolean onCreate, @Nullable Throwable cause) {
    super("validateObject failed", cause, false, false);
    this.onCreate = onCreate;
  }

  /** Returns what the factory threw. */
  static @Nullable Throwable unwrap(@Nullable Throwable failure) {
    return failure instanceof ValidationFailure ? failure.getCause() : failure;
  }
}
