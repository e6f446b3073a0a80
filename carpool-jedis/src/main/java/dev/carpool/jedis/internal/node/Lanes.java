package dev.carpool.jedis.internal.node;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.carpool.jedis.internal.batch.Ride;
import dev.carpool.jedis.internal.batch.Transport.Lane;
import dev.carpool.jedis.internal.wire.Command;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.flow.QuickScripts;
import dev.carpool.redis.flow.SharingRule;
import dev.carpool.redis.flow.WriteSharing;
import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.spi.Reply;
import dev.carpool.redis.time.Nanos;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/**
 * Applies the runtime's sharing rules to one node's rides. They read a caller's arguments on other
 * threads, so an argument that throws is left to fail where it is written.
 */
final class Lanes {
  private final SharingRule rule = new SharingRule();
  private final QuickScripts scripts = new QuickScripts();
  private final WriteSharing writes;

  /** Asks on the pool's own sockets, which saves a connection. */
  private record Pooled(Node node) implements ControlConnection {
    @Override
    public CompletionStage<Reply> ask(List<byte[]> command) {
      return CompletableFuture.supplyAsync(
              () -> ControlWire.toReply(node.share(Command.ofBytes(command), Nanos.now())),
              node.fleet().crew())
          // A question that is lost has no answer, and is asked again when that is due.
          .exceptionallyCompose(_ -> new CompletableFuture<>());
    }

    @Override
    public void close() {}
  }

  Lanes(Node node) {
    Fleet fleet = node.fleet();
    ControlConnection.Connector server =
        () ->
            fleet.client().mayBeProxied()
                ? fleet.connector(node.address()).connect()
                : completedFuture(new Pooled(node));
    writes = new WriteSharing(server, Nanos::now);
  }

  Lane of(Ride ride, long now) {
    Command command = ride.command();
    if (ride.isRepeat() || !command.trait().isShareable()) {
      return Lane.ALONE;
    }
    try {
      boolean shares =
          rule.place(command, command.bytes()) == SharingRule.Placement.SHARED
              && !scripts.mayBeSlow(command);
      if (command.trait() == CommandTrait.READ) {
        return shares ? Lane.COMMON : Lane.ALONE;
      }
      writes.onWaitingWrite(now);
      return switch (shares ? writes.company(command) : WriteSharing.Company.NONE) {
        case ANY -> Lane.COMMON;
        case WRITES -> Lane.WRITES;
        case NONE -> Lane.ALONE;
      };
    } catch (RuntimeException | Error _) {
      return Lane.ALONE;
    }
  }

  /** Notes the reply to a command that travelled alone, or a large reply to any. */
  void onAnswered(Command command, long replyBytes) {
    try {
      rule.onAnswered(command, replyBytes);
    } catch (RuntimeException | Error _) {
      // Its kind stays as it was.
    }
  }

  /** Notes the time of a command that travelled alone, or of a batch that was slow. */
  void onTimed(List<Ride> rides, boolean slow) {
    try {
      for (int i = 0; i < rides.size(); i++) {
        scripts.onTimed(rides.get(i).command(), slow);
      }
    } catch (RuntimeException | Error _) {
      // As above.
    }
  }

  /** Notes the rides that a failed socket left unanswered, the oldest first. */
  void onLost(List<Ride> rides) {
    Command oldest = rides.getFirst().command();
    if (rides.size() > 1 && oldest.trait() != CommandTrait.READ) {
      writes.onWritesLost();
    }
    try {
      rule.onCut(oldest);
    } catch (RuntimeException | Error _) {
      // As above.
    }
  }
}
