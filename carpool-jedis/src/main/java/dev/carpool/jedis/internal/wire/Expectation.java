package dev.carpool.jedis.internal.wire;

import dev.carpool.redis.health.Unanswered;
import org.jspecify.annotations.Nullable;

/**
 * What a socket waits for, summed up so that a pipeline of any length takes no memory. The socket's
 * user writes it before each wait, which publishes it to the watchdog.
 */
public final class Expectation {
  /** A socket whose replies no longer match its commands. */
  public interface Stream {
    /** Returns what it owes a reply to, or null if it may stay silent. */
    @Nullable Unanswered unanswered();

    /** Sends a PING if that would change nothing. Never blocks. */
    void sendHeartbeat();
  }

  // A command of Carpool's own; at first, the handshake.
  private @Nullable Unanswered own = Unanswered.HEARTBEAT;
  private @Nullable Stream stream;
  private @Nullable Command latest;
  private long bytes;
  private boolean inDoubt;
  private long blockMillis;

  void setOwn(@Nullable Unanswered command) {
    own = command;
  }

  void onCommand(Command command) {
    latest = command;
    bytes += command.bytes();
  }

  void onAllAnswered() {
    latest = null;
    bytes = 0;
    inDoubt = false;
  }

  /** Says that something among the unanswered commands may explain any silence. */
  public void setInDoubt() {
    inDoubt = true;
  }

  void setBlock(long millis) {
    blockMillis = millis;
  }

  /** Hands the description over for good. */
  public void follow(Stream next) {
    stream = next;
  }

  boolean isValidation() {
    return own != null && own.nothingToLose();
  }

  void sendHeartbeat() {
    Stream followed = stream;
    if (followed != null) {
      followed.sendHeartbeat();
    }
  }

  @Nullable Unanswered describe() {
    Unanswered fixed = own;
    Stream followed = stream;
    Command sample = latest;
    if (fixed != null || followed != null || sample == null) {
      return fixed != null || followed == null ? fixed : followed.unanswered();
    }
    // Of several commands, any may be one that a pause of writes holds.
    Unanswered one = Unanswered.of(sample, sample.trait(), blockMillis, bytes);
    return new Unanswered(
        blockMillis,
        inDoubt || one.inBackground(),
        bytes > sample.bytes() || one.pausable(),
        bytes,
        one.keys(),
        false);
  }
}
