package dev.carpool.jedis.internal.node;

import dev.carpool.Lease;
import dev.carpool.jedis.internal.batch.Pace;
import dev.carpool.jedis.internal.batch.Ride;
import dev.carpool.jedis.internal.batch.Ride.Stage;
import dev.carpool.jedis.internal.batch.Transport;
import dev.carpool.jedis.internal.wire.Wire;
import dev.carpool.redis.time.Nanos;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes the round trips of shared commands, for a lone caller and for a batch alike. */
final class Exchanges implements Transport {
  private final Sockets sockets;
  private final Health health;
  private final Traffic traffic;
  private final Pace pace;
  private final long socketTimeout;

  Exchanges(Sockets sockets, Health health, Traffic traffic, Pace pace, long socketTimeout) {
    this.sockets = sockets;
    this.health = health;
    this.traffic = traffic;
    this.pace = pace;
    this.socketTimeout = socketTimeout;
  }

  @Override
  public @Nullable Trip tryTake(boolean alone) {
    // A subscriber or a blocked consumer may need the core that watching would take.
    return trip(sockets.tryShare(), alone && sockets.pinned() == 0);
  }

  @Override
  public @Nullable Trip take() {
    return trip(sockets.share(), false);
  }

  @Override
  public int width() {
    return Math.max(1, sockets.unpinned());
  }

  @Override
  public long patience() {
    return sockets.patience();
  }

  /** Settles a large command on a socket of its own; false if it should join the line instead. */
  boolean carryLarge(Ride ride) {
    Lease<Wire> lease;
    try {
      lease = sockets.pinBriefly(Nanos.now() - ride.start());
    } catch (InterruptedException interrupt) {
      Thread.currentThread().interrupt();
      ride.settle(Stage.INTERRUPTED, null);
      return true;
    } catch (RuntimeException failure) {
      ride.settle(Stage.REFUSED, failure);
      return true;
    }
    if (lease == null) {
      return false;
    }
    try {
      carry(lease, lease.get(), List.of(ride), false);
    } finally {
      sockets.unpinBrief();
    }
    return true;
  }

  private @Nullable Trip trip(@Nullable Lease<Wire> lease, boolean alone) {
    if (lease == null) {
      return null;
    }
    Wire wire = lease.get();
    return batch -> carry(lease, wire, batch, alone);
  }

  private void carry(Lease<Wire> lease, Wire wire, List<Ride> batch, boolean alone) {
    if (batch.isEmpty()) {
      lease.close();
      return;
    }
    int last = batch.size() - 1;
    int settled = 0;
    boolean open = wire.isOpen();
    try {
      long bytesBefore = wire.bytesRead();
      long departure = Nanos.now();
      send(wire, batch);
      long pollTime = alone ? pace.pollTime(departure) : 0;
      if (pollTime > 0) {
        wire.pollUntil(departure + pollTime);
      }
      Object reply = wire.read();
      long roundTrip = Nanos.now() - departure;
      while (settled < last) {
        answer(batch.get(settled), reply);
        settled++;
        reply = wire.read();
      }
      // The time to write a large command says nothing of the server's distance.
      if (!batch.get(last).command().isLarge()) {
        pace.observe(roundTrip, batch.size(), wire.bytesRead() - bytesBefore);
      }
      wire.closeIfRejected(reply);
      // Before the last reply is handed over, so that no socket is out once all calls have ended.
      if (wire.isOpen()) {
        lease.close();
      } else {
        lease.invalidate();
      }
      answer(batch.get(last), reply);
    } catch (Throwable failure) {
      abandon(lease, wire, batch, settled, open ? Stage.LOST : Stage.REFUSED, failure);
    }
  }

  private void send(Wire wire, List<Ride> batch) {
    long oldest = Nanos.NEVER;
    for (int i = 0; i < batch.size(); i++) {
      oldest = Math.min(oldest, batch.get(i).start());
    }
    // The oldest ride left within its patience, so the newest still gets the whole socket timeout.
    long total = Nanos.plus(patience(), socketTimeout);
    wire.limitWrites(socketTimeout, oldest, total);
    wire.limitReads(socketTimeout, oldest, total);
    traffic.onRoundTrip(batch.size());
    for (int i = 0; i < batch.size(); i++) {
      wire.write(batch.get(i).command());
    }
    wire.flush();
  }

  private void answer(Ride ride, @Nullable Object reply) {
    health.onReply(ride.command().trait(), reply);
    ride.settle(Stage.ANSWERED, reply);
  }

  private void abandon(
      Lease<Wire> lease, Wire wire, List<Ride> batch, int from, Stage end, Throwable failure) {
    try {
      // First, since the callers may be back at once.
      if (wire.peerFailed()) {
        health.onSocketLost();
      }
      lease.invalidate();
    } finally {
      for (int i = from; i < batch.size(); i++) {
        batch.get(i).settle(end, failure);
      }
    }
  }
}
