package dev.carpool.redis;

import org.jspecify.annotations.Nullable;

/** What an error reply says about the server or the connection. */
public enum ErrorReply {
  /** A write reached a replica: the server may have been demoted. */
  READONLY,
  /** The connection is not, or no longer, authenticated. */
  NOT_AUTHENTICATED,
  /** AUTH or HELLO was refused. The connection is as it was, and keeps any earlier login. */
  WRONG_PASSWORD,
  /** The user may not run the command or touch its key, so nothing ran. */
  NOT_PERMITTED,
  /** The server is in a long script or is loading its data, and serves nobody meanwhile. */
  BUSY,
  /** The server is at {@code maxclients} and is closing this connection. */
  TOO_MANY_CLIENTS,
  /** The request was malformed or too large, and the server is closing this connection. */
  PROTOCOL_ERROR,
  /** The server has no such command, so nothing ran. */
  UNKNOWN_COMMAND,
  /** EXEC refused the transaction, which has ended. */
  TRANSACTION_ABORTED,
  /** Any other error: it concerns the one command. */
  OTHER;

  /** Classifies an error's text, given without the leading minus sign. */
  public static ErrorReply of(@Nullable String message) {
    if (message == null) {
      return OTHER;
    }
    // Before Redis 7 a script's error is wrapped, with the original behind a minus sign.
    if (message.startsWith("READONLY ") || message.contains(" -READONLY ")) {
      return READONLY;
    }
    if (message.startsWith("NOAUTH")) {
      return NOT_AUTHENTICATED;
    }
    if (message.startsWith("WRONGPASS") || message.startsWith("ERR invalid password")) {
      return WRONG_PASSWORD;
    }
    if (message.startsWith("NOPERM")) {
      return NOT_PERMITTED;
    }
    if (message.startsWith("BUSY ") || message.startsWith("LOADING ")) {
      return BUSY;
    }
    if (message.startsWith("ERR max number of clients")) {
      return TOO_MANY_CLIENTS;
    }
    if (message.startsWith("ERR Protocol error")) {
      return PROTOCOL_ERROR;
    }
    if (message.startsWith("ERR unknown command")) {
      return UNKNOWN_COMMAND;
    }
    return message.startsWith("EXECABORT") ? TRANSACTION_ABORTED : OTHER;
  }

  /**
   * Returns a message up to where it quotes arguments. The server does so for a command that it
   * lacks, and those of AUTH and HELLO hold the password.
   */
  public static String withoutArguments(@Nullable String message) {
    return String.valueOf(message).replaceFirst("(?s),? with args.*", "");
  }
}
