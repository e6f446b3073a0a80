package dev.carpool.redis.topology;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.carpool.redis.ErrorReply;
import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.time.Nanos;
import java.util.concurrent.CompletionStage;
import java.util.function.LongSupplier;

/**
 * Decides whether a READONLY reply calls for new sockets. It does if the address now leads to a
 * server that is no replica, as after a change of DNS or of a load balancer. Otherwise new sockets
 * would gain nothing, and cost the old ones' subscriptions and state.
 */
public final class DemotionCheck {
  private static final long FIRST_GAP = Nanos.ofMillis(250);
  private static final long LONGEST_GAP = Nanos.ofMillis(2000);

  private final ControlConnection.Connector address;
  private final LongSupplier clock;
  private final Runnable onMoved;

  private volatile long nextCheck = Long.MIN_VALUE;
  // Guarded by this.
  private long gap = FIRST_GAP;

  /**
   * Opens nothing until a write is refused.
   *
   * @param onMoved retires the sockets; it runs on a thread of the driver, and must not block
   */
  public DemotionCheck(ControlConnection.Connector address, LongSupplier clock, Runnable onMoved) {
    this.address = address;
    this.clock = clock;
    this.onMoved = onMoved;
  }

  /** Notes a READONLY reply. It never blocks, and asks ever less often while they go on. */
  public void onReadOnly() {
    long now = clock.getAsLong();
    if (now >= nextCheck && takeTurn(now)) {
      var _ =
          Questions.askOnce(address, Role::behind)
              .thenCompose(role ->
                  role == Role.UNKNOWN ? takesConnections() : completedFuture(role == Role.PRIMARY))
              .thenAccept(moved -> {
                if (moved) {
                  onMoved.run();
                }
              });
    }
  }

  /** A proxy names no role, but neither does a replica that is stalled or at maxclients. */
  private CompletionStage<Boolean> takesConnections() {
    return Questions.askOnce(address, server -> Questions.ask(server, "PING"))
        .thenApply(pong -> ErrorReply.of(pong.error()) != ErrorReply.TOO_MANY_CLIENTS);
  }

  private synchronized boolean takeTurn(long now) {
    if (now < nextCheck) {
      return false;
    }
    gap = now - LONGEST_GAP >= nextCheck ? FIRST_GAP : Math.min(2 * gap, LONGEST_GAP);
    nextCheck = now + gap;
    return true;
  }
}
