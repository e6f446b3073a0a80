package dev.carpool.cli;

import dev.carpool.cli.internal.CarpoolCommand;

/** Runs the {@code carpool} command. */
public final class Main {
  private Main() {}

  /** Exits with 0 on success, 1 on failure and 2 on bad usage. */
  public static void main(String[] args) {
    System.exit(CarpoolCommand.commandLine(System.getenv()).execute(args));
  }
}
