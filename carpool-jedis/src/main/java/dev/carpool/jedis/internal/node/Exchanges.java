package dev.carpool.jedis.internal.node;

import dev.carpool.Lease;
import dev.carpool.jedis.internal.batch.Pace;
import dev.carpool.jedis.internal.batch.Ride;
import dev.carpool.jedis.internal.batch.Ride.Stage;
import dev.carpool.jedis.internal.batch.Transport;
import dev.carpool.jedis.internal.wire.ClientSettings;
import dev.carpool.jedis.internal.wire.Command;
import dev.carpool.jedis.internal.wire.Wire;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.Commands;
import dev.carpool.redis.flow.Replication;
import dev.carpool.redis.flow.SharingRule;
import dev.carpool.redis.flow.WriteRecord;
import dev.carpool.redis.time.Nanos;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.exceptions.JedisDataException;

/** Makes the round trips of shared commands, for a lone caller and for a batch alike. */
final class Exchanges implements Transport {
  private final Sockets sockets;
  private final Health health;
  private final Traffic traffic;
  private final Pace pace;
  private final Lanes lanes;
  private final long socketTimeout;
  private final boolean mayBeProxied;

  Exchanges(
      Sockets sockets,
      Health health,
      Traffic traffic,
      Pace pace,
      Lanes lanes,
      ClientSettings client) {
    this.lanes = lanes;
    this.sockets = sockets;
    this.health = health;
    this.traffic = traffic;
    this.pace = pace;
    this.socketTimeout = client.socketTimeout();
    this.mayBeProxied = client.mayBeProxied();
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
  public Lane lane(Ride ride, long now) {
    return lanes.of(ride, now);
  }

  @Override
  public Predicate<Ride> overdue(long now) {
    long maxWait = sockets.maxWaitInLine();
    long silence = health.silence.isSilent(now) ? health.silence.longestWait() : Nanos.NEVER;
    return ride -> now - ride.queuedAt() >= maxWait || now - ride.start() >= silence;
  }

  /** Settles a large command on a socket of its own; false if it should join the line instead. */
  boolean carryLarge(Ride ride) {
    Lease<Wire> lease;
    try {
      lease = sockets.pinBriefly(Nanos.now() - ride.queuedAt());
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
      boolean held = send(wire, batch);
      long pollTime = alone ? pace.pollTime(departure) : 0;
      if (pollTime > 0) {
        wire.pollUntil(departure + pollTime);
      }
      Object reply = held ? wire.readHeld(0) : wire.read();
      long arrival = Nanos.now();
      long roundTrip = arrival - departure;
      boolean slow = pace.isSlow(roundTrip, batch.size(), wire.firstRoundTrip());
      if (last == 0 || slow) {
        lanes.onTimed(batch, slow);
      }
      long bytesSeen = bytesBefore;
      while (true) {
        Ride ride = batch.get(settled);
        long replyBytes = wire.bytesRead() - bytesSeen;
        bytesSeen += replyBytes;
        if (last == 0 || replyBytes > SharingRule.LARGE) {
          lanes.onAnswered(ride.command(), replyBytes);
        }
        if (ride.command().trait() != CommandTrait.READ) {
          arrival = settled > 0 && replyBytes > 0 ? Nanos.now() : arrival;
          noteWrite(wire.writes(), ride, reply, departure, arrival);
        }
        if (settled == last) {
          break;
        }
        answer(ride, reply);
        settled++;
        reply = wire.read();
      }
      // The time to write a large command says nothing of the server's distance.
      if (!batch.get(last).command().isLarge()) {
        pace.observe(roundTrip, batch.size(), wire.bytesRead() - bytesBefore);
        pace.observeWork(roundTrip, batch.size(), wire.firstRoundTrip());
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
      abandon(lease, wire, batch, settled, open, failure);
    }
  }

  /** Tells whether the server may hold the reply while it serves others. */
  private boolean send(Wire wire, List<Ride> batch) {
    wire.limitWrites(socketTimeout);
    wire.limitReads(socketTimeout);
    Command first = batch.getFirst().command();
    // Carpool's own questions are no caller's commands.
    if (first.trait().isShareable()) {
      traffic.onRoundTrip(batch.size());
    }
    boolean held =
        Wire.isMonitored(socketTimeout)
            && batch.size() == 1
            && first.trait().isShareable()
            && Commands.mayRunInBackground(first);
    if (held) {
      wire.askClientInfo();
    } else if (batch.size() > 1 && mayBeProxied) {
      // Any of the keys may be on a silent shard.
      wire.expectation().setInDoubt();
    }
    for (int i = 0; i < batch.size(); i++) {
      wire.write(batch.get(i).command());
    }
    wire.flush();
    return held;
  }

  private static void noteWrite(
      WriteRecord record, Ride ride, @Nullable Object reply, long departure, long arrival) {
    if (reply instanceof JedisDataException && ride.command().trait() == CommandTrait.WRITE) {
      return;
    }
    record.onWrite(ride.writer(), arrival);
    if (record.coversUpTo() != departure && Replication.isCertain(ride.command(), reply != null)) {
      record.onReplicatedWrite(departure);
    }
  }

  private void answer(Ride ride, @Nullable Object reply) {
    health.onReply(reply);
    ride.settle(Stage.ANSWERED, reply);
  }

  private void abandon(
      Lease<Wire> lease, Wire wire, List<Ride> batch, int from, boolean sent, Throwable failure) {
    try {
      // First, since the callers may be back at once.
      if (wire.peerFailed()) {
        lanes.onLost(batch.subList(from, batch.size()));
        health.onSocketLost();
      }
      lease.invalidate();
    } finally {
      for (int i = from; i < batch.size(); i++) {
        batch
            .get(i)
            .settle(!sent ? Stage.REFUSED : i == from ? Stage.LOST : Stage.LOST_BEHIND, failure);
      }
    }
  }
}
