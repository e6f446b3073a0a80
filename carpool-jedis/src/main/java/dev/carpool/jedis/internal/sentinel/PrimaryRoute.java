package dev.carpool.jedis.internal.sentinel;

import dev.carpool.PoolConfig;
import dev.carpool.jedis.CommandNotSentException;
import dev.carpool.jedis.OutcomeUnknownException;
import dev.carpool.jedis.internal.handle.Route;
import dev.carpool.jedis.internal.node.Fleet;
import dev.carpool.jedis.internal.node.Node;
import dev.carpool.jedis.internal.wire.Command;
import dev.carpool.jedis.internal.wire.Wire;
import dev.carpool.redis.time.Nanos;
import dev.carpool.redis.topology.SentinelFollower;
import dev.carpool.redis.topology.WritePause;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Connection;
import redis.clients.jedis.DefaultJedisSocketFactory;
import redis.clients.jedis.HostAndPort;

/**
 * Leads to the present primary, and makes writes wait while it is being replaced. The node changes
 * before a pause ends, so the pause is always read first.
 */
final class PrimaryRoute implements Route {
  private final Fleet fleet;
  private final SentinelFollower sentinels;
  private final DefaultJedisSocketFactory address;
  private final Connection.Builder blueprint;
  private volatile Node node;

  PrimaryRoute(Fleet fleet, SentinelFollower sentinels, HostAndPort primary) {
    this.fleet = fleet;
    this.sentinels = sentinels;
    this.address = new DefaultJedisSocketFactory(primary);
    this.blueprint = Connection.builder().socketFactory(address);
    this.node = fleet.openOneOfMany(primary, fleet.config(), _ -> {});
  }

  @Override
  public Fleet fleet() {
    return fleet;
  }

  @Override
  public Node node() {
    return node;
  }

  @Override
  public Connection.Builder blueprint() {
    return blueprint;
  }

  @Override
  public Node admit(Command command, long start) {
    return delays(command) ? awaitPrimary(command, start) : node;
  }

  @Override
  public boolean delays(Command command) {
    return sentinels.pause() != null && WritePause.holds(command, command.trait());
  }

  @Override
  public boolean continues(Node used, @Nullable Command write, long start) {
    WritePause pause = sentinels.pause();
    boolean waits = pause != null && write != null && !pause.letsWorkFinish() && delays(write);
    return used.equals(write != null && waits ? awaitPrimary(write, start) : node);
  }

  /** As on stock, an interrupt from earlier on does not keep a clean-up command from being sent. */
  private Node awaitPrimary(Command command, long start) {
    long deadline = deadline(start);
    boolean interrupted = Thread.interrupted();
    try {
      for (WritePause pause = sentinels.pause(); pause != null; pause = sentinels.pause()) {
        pause.ended().toCompletableFuture().get(deadline - Nanos.now(), TimeUnit.NANOSECONDS);
      }
      return node;
    } catch (InterruptedException _) {
      interrupted = true;
      throw notSent(command, "an interrupt");
    } catch (TimeoutException | ExecutionException _) {
      throw notSent(command, "maxWait");
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Commons Pool's maxWait is for an exhausted pool alone, and a pause is none. */
  private long deadline(long start) {
    PoolConfig config = node.engine().config();
    return config.maxWaitCoversCreation() && !config.maxWait().isZero()
        ? Nanos.plus(start == Wire.FROM_FIRST_WAIT ? Nanos.now() : start, config.maxWaitNanos())
        : Nanos.NEVER;
  }

  private CommandNotSentException notSent(Command command, String endedBy) {
    return new CommandNotSentException(
        "%s was not sent: Sentinel is replacing the primary %s, and %s ended the wait. %s"
            .formatted(command, node.address(), endedBy, node.engine().describe()),
        null);
  }

  /**
   * A write that ran long, or whose thread stalled, can land after the replica was cut loose. Only
   * the end of the pause tells whether it stands, so nothing cuts that wait short.
   */
  @Override
  public void confirm(Node used, Command write, long start) {
    WritePause pause = sentinels.pause();
    if ((used.equals(node) && (pause == null || pause.isReplicating()))
        || !WritePause.needsConfirming(write, write.trait())) {
      return;
    }
    if (pause != null && used.equals(node)) {
      pause.ended().toCompletableFuture().join();
    }
    if (!used.equals(node)) {
      throw new OutcomeUnknownException(
          "%s went to %s, outcome unknown: it ran as Sentinel replaced that primary, and may be lost"
              .formatted(write, used.address()),
          null);
    }
  }

  /** Moves to a new primary, with the settings that the old one had. One thread at a time may. */
  void switchTo(HostAndPort primary) {
    Node old = node;
    node = fleet.openOneOfMany(primary, old.engine().config(), _ -> {});
    address.updateHostAndPort(primary);
    // What waits in its line is refused, and the routers send it to the new one.
    fleet.crew().execute(old::retire);
  }
}
