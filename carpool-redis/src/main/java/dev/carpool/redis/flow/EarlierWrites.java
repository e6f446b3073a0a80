package dev.carpool.redis.flow;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.carpool.redis.Arguments;
import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.spi.Reply;
import java.util.concurrent.CompletionStage;
import java.util.function.LongSupplier;

/**
 * The writes that a reconnecting connection made on sockets that are gone. WAIT on its present
 * socket does not count them, until that has made a write which the server propagated.
 */
public final class EarlierWrites {

  private final LongSupplier clock;
  private volatile boolean writtenHere;
  private volatile boolean uncounted;
  // A WAIT has said all that can be said of them, so the next write's WAIT is about that write.
  private volatile boolean reported;
  private volatile boolean elsewhere;
  private volatile long lastHeard;

  /** Starts with none. */
  public EarlierWrites(LongSupplier clock) {
    this.clock = clock;
  }

  /** Tells whether the answer of the present socket's WAIT may be too high. */
  public boolean areUncounted() {
    return uncounted;
  }

  /** Takes a command that may write, as it is sent. */
  public void onWriteSent() {
    if (!writtenHere) {
      writtenHere = true;
    }
    if (reported) {
      reported = false;
      uncounted = false;
    }
  }

  /** Takes a command outside MULTI whose reply was no error. */
  public void onSucceeded(Arguments command) {
    if (uncounted && Replication.isCertain(command, false)) {
      uncounted = false;
    }
  }

  /** Takes the loss of the present socket, which had been silent for this many nanoseconds. */
  public void onLost(long silence) {
    if (writtenHere) {
      writtenHere = false;
      reported = false;
      if (!uncounted) {
        lastHeard = clock.getAsLong() - silence;
        elsewhere = false;
        uncounted = true;
      }
    }
  }

  /** Takes the news that the present socket leads to another address than the last. */
  public void onMoved() {
    elsewhere = true;
  }

  /**
   * Returns the most that the WAIT may answer. That is nothing, unless the server shows that it is
   * the one that took the writes, and how far its replicas are.
   */
  public CompletionStage<Reply> count(ReplicaWait wait, ControlConnection server) {
    return Replication.hasBeenPrimarySince(server, lastHeard, clock)
        .thenCompose(
            same -> same && !elsewhere ? wait.byOffsets(server) : completedFuture(Reply.NIL))
        .handle((counted, failure) -> {
          boolean known = failure == null && !counted.equals(Reply.NIL);
          reported = !known || wait.isMetBy(counted);
          return known ? counted : wait.none();
        });
  }
}
