package dev.carpool.jedis.internal.handle;

import dev.carpool.jedis.internal.wire.Command;
import dev.carpool.redis.CommandTrait;
import org.jspecify.annotations.Nullable;

/** How far the writes on a handle's pin have come. The latest stands for all of them. */
final class Writes {
  private @Nullable Command latest;
  private long answeredAt;
  private boolean flushed;
  private boolean queueing;

  /** Tells whether a command would change data if sent next. Inside MULTI only EXEC does. */
  boolean counts(Command command) {
    return queueing ? command.trait() == CommandTrait.EXEC : command.trait().mayWrite();
  }

  /** Notes a command, given how many the pin has taken with it. */
  void onSent(Command command, long commands) {
    if (counts(command)) {
      latest = command;
      answeredAt = commands;
      flushed = false;
    }
    switch (command.trait()) {
      case MULTI -> queueing = true;
      case EXEC, DISCARD -> queueing = false;
      default -> {}
    }
  }

  void onFlushed() {
    flushed = true;
  }

  /** Notes how many replies the pin has read, and returns a write that the last may answer. */
  @Nullable Command onReply(long replies) {
    Command write = latest;
    if (replies >= answeredAt) {
      latest = null;
    }
    return write;
  }

  @Nullable Command unflushed() {
    return flushed ? null : latest;
  }

  @Nullable Command unanswered() {
    return latest;
  }

  void clear() {
    latest = null;
    queueing = false;
  }
}
