package dev.carpool.redis;

import java.util.ArrayList;
import java.util.List;

/**
 * What a borrower has done to one connection, worked out from the server's replies in their order.
 * Where a reply leaves doubt, the state counts as changed. Not thread-safe.
 */
public final class ConnectionState {
  private final int homeDatabase;
  private boolean inTransaction;
  private boolean watching;
  private boolean otherDatabase;
  private boolean asking;
  private boolean identified;
  private boolean sticky;

  /** Starts with a clean connection on the given database. */
  public ConnectionState(int homeDatabase) {
    this.homeDatabase = homeDatabase;
  }

  /** Records a reply to a {@linkplain CommandTrait#isShareable shareable} command. */
  public void answered() {
    asking &= inTransaction;
  }

  /** Records a reply, other than an error, to any command. */
  public void succeeded(CommandTrait trait, Arguments command) {
    switch (trait) {
      case MULTI -> inTransaction = true;
      case EXEC, DISCARD -> endTransaction();
      case WATCH -> watching = true;
      case UNWATCH -> watching &= inTransaction;
      case SELECT ->
          otherDatabase =
              inTransaction || !Commands.word(command, 1).equals(Integer.toString(homeDatabase));
      case IDENTITY -> identified = true;
      default -> sticky |= isSticky(trait);
    }
    answered();
    asking |= trait == CommandTrait.ASKING;
  }

  /** Records an error reply to any command. */
  public void failed(CommandTrait trait, ErrorReply error) {
    if (trait == CommandTrait.EXEC && error == ErrorReply.TRANSACTION_ABORTED) {
      endTransaction();
    }
    // HELLO logs in before it changes anything else.
    boolean nothingRan = error == ErrorReply.UNKNOWN_COMMAND || error == ErrorReply.WRONG_PASSWORD;
    sticky |= isSticky(trait) && !nothingRan;
    answered();
  }

  /** Tells whether commands are being queued by MULTI. */
  public boolean inTransaction() {
    return inTransaction;
  }

  /** Tells whether the borrower's next command could go to any other clean connection. */
  public boolean isInterchangeable() {
    return !(inTransaction || watching || otherDatabase || asking || identified || sticky);
  }

  /** Tells whether {@link #undoCommands} make the connection clean. If not, it must be closed. */
  public boolean canBeUndone() {
    return !sticky && !asking;
  }

  /** Returns the commands that make the connection clean; each must answer OK. None if it is. */
  public List<List<String>> undoCommands() {
    List<List<String>> commands = new ArrayList<>();
    if (inTransaction || watching) {
      commands.add(List.of(inTransaction ? "DISCARD" : "UNWATCH"));
    }
    if (otherDatabase) {
      commands.add(List.of("SELECT", Integer.toString(homeDatabase)));
    }
    return commands;
  }

  private void endTransaction() {
    inTransaction = false;
    watching = false;
  }

  private static boolean isSticky(CommandTrait trait) {
    return trait == CommandTrait.STICKY || trait == CommandTrait.UNKNOWN || trait.startsStream();
  }
}
