package dev.carpool.cli.internal.output;

import org.jspecify.annotations.Nullable;

/** A command's result: a record whose components are its JSON. */
public interface Report {
  /** The result for people. */
  String text();

  /** Why the command fails although it has a result, or null. */
  @Nullable String error();
}
