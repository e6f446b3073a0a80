package dev.carpool.lettuce.internal.socket;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.carpool.redis.Arguments;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.Commands;
import java.util.stream.IntStream;

/** What the commands written so far have done to a socket. Runs on the event loop. */
final class SocketState {
  private boolean inMulti;
  private boolean awaitsSuccessor;
  private boolean streaming;
  private boolean loggedIn;
  private int database;

  /** Takes a command, which is a caller's if it is a call, and else Lettuce's or a subscriber's. */
  void written(CommandTrait trait, Arguments command, boolean isCall) {
    awaitsSuccessor = false;
    switch (trait) {
      case MULTI -> inMulti = true;
      case EXEC, DISCARD -> inMulti = false;
      case ASKING -> awaitsSuccessor = true;
      case SELECT -> database = numberIn(command);
      case STREAM -> streaming = true;
      case SUBSCRIPTION -> streaming |= isCall;
      case STICKY -> {
        String name = Commands.name(command);
        awaitsSuccessor = name.equals("CLIENT") && has(command, "CACHING");
        loggedIn |= !isCall && (name.equals("AUTH") || has(command, "AUTH"));
      }
      default -> {}
    }
  }

  private int numberIn(Arguments select) {
    try {
      return Integer.parseInt(new String(select.get(1), US_ASCII));
    } catch (NumberFormatException refusedByServer) {
      return database;
    }
  }

  /** Returns the database that was last asked for. */
  int database() {
    return database;
  }

  private static boolean has(Arguments command, String word) {
    return IntStream.range(1, command.size())
        .anyMatch(i -> new String(command.get(i), US_ASCII).equalsIgnoreCase(word));
  }

  /** Tells whether a command of Carpool's own between the callers' would change nothing. */
  boolean toleratesOwnCommand() {
    return !inMulti && !awaitsSuccessor && !streaming;
  }

  /** Tells whether Lettuce has credentials, with which a new socket would log in. */
  boolean hasLoggedIn() {
    return loggedIn;
  }
}
