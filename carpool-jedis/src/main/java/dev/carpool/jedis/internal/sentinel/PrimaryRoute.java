package dev.carpool.jedis.internal.sentinel;

import dev.carpool.PoolConfig;
import dev.carpool.jedis.CommandNotSentException;
import dev.carpool.jedis.OutcomeUnknownException;
import dev.carpool.jedis.internal.handle.Route;
import dev.carpool.jedis.internal.node.Fleet;
import dev.carpool.jedis.internal.node.Node;
import dev.carpool.jedis.internal.node.Role;
import dev.carpool.jedis.internal.wire.Command;
import dev.carpool.jedis.internal.wire.Wire;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.time.Nanos;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Connection;
import redis.clients.jedis.DefaultJedisSocketFactory;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.exceptions.JedisConnectionException;

/** Leads to the present primary, and makes writes wait while it is being replaced. */
final class PrimaryRoute implements Route {
  private record State(Node node, @Nullable Hold hold) {
    /** What would pin a socket waits too, as it would be stranded on the old primary. */
    boolean delays(Command command) {
      return hold != null && command.trait() != CommandTrait.READ && !hold.isOver();
    }
  }

  private final Fleet fleet;
  private final DefaultJedisSocketFactory address;
  private final Connection.Builder blueprint;

  // Orders the changes of state; commands only read it.
  private final ReentrantLock lock = new ReentrantLock();
  private volatile State state;

  PrimaryRoute(Fleet fleet, HostAndPort primary) {
    this.fleet = fleet;
    this.address = new DefaultJedisSocketFactory(primary);
    this.blueprint = Connection.builder().socketFactory(address);
    this.state = new State(open(fleet, primary, fleet.config()), null);
  }

  private static Node open(Fleet fleet, HostAndPort primary, PoolConfig config) {
    return fleet.openOneOfMany(
        primary,
        config,
        wire -> {
          if (Role.behind(wire, fleet.questionTimeout()) == Role.REPLICA) {
            throw new JedisConnectionException(
                "The Sentinels name " + primary + " as the primary, but it is a replica");
          }
        });
  }

  @Override
  public Fleet fleet() {
    return fleet;
  }

  @Override
  public Node node() {
    return state.node;
  }

  @Override
  public Connection.Builder blueprint() {
    return blueprint;
  }

  @Override
  public Node admit(Command command, long start) {
    State now = state;
    return now.delays(command) ? awaitPrimary(command, start) : now.node;
  }

  @Override
  public boolean delays(Command command) {
    return state.delays(command);
  }

  @Override
  public boolean continues(Node node, @Nullable Command write, long start) {
    State now = state;
    if (now.hold == null || write == null || now.hold.letsWorkFinish()) {
      return node.equals(now.node);
    }
    return node.equals(awaitPrimary(write, start));
  }

  private Node awaitPrimary(Command command, long start) {
    long deadline = deadline(start);
    State now = state;
    while (now.hold != null && !now.hold.isOver()) {
      if (!await(now.hold, deadline)) {
        String why = Thread.currentThread().isInterrupted() ? "an interrupt" : "maxWait";
        throw new CommandNotSentException(
            "%s was not sent: Sentinel is replacing the primary %s, and %s ended the wait. %s"
                .formatted(command, now.node.address(), why, now.node.engine().describe()),
            null);
      }
      now = state;
    }
    return now.node;
  }

  /** A write that ran long, or whose thread stalled, can land after the replica was cut loose. */
  @Override
  public void confirm(Node node, Command write, long start) {
    State now = state;
    if (now.node.equals(node) && (now.hold == null || now.hold.isReplicating())) {
      return;
    }
    // The time that a command spent blocked is its own, and no part of maxWait.
    long from = write.trait() == CommandTrait.BLOCKING ? Wire.FROM_FIRST_WAIT : start;
    boolean settled = now.hold == null || !now.node.equals(node) || await(now.hold, deadline(from));
    if (!settled || !state.node.equals(node)) {
      throw new OutcomeUnknownException(
          "%s went to %s, outcome unknown: it ran as Sentinel replaced that primary, and may be lost"
              .formatted(write, node.address()),
          null);
    }
  }

  private long deadline(long start) {
    return Nanos.plus(start == Wire.FROM_FIRST_WAIT ? Nanos.now() : start, node().patience());
  }

  private static boolean await(Hold hold, long deadline) {
    try {
      return hold.await(deadline);
    } catch (InterruptedException interrupt) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  /** Holds writes, because a Sentinel has announced a failover. */
  void hold(Object sentinel) {
    lock.lock();
    try {
      Hold hold = state.hold;
      if (hold == null || hold.isOver()) {
        hold = new Hold();
        state = new State(state.node, hold);
      }
      hold.announcedBy(sentinel);
    } finally {
      lock.unlock();
    }
  }

  /** Lets writes go again, unless another Sentinel's failover is under way. */
  void release(Object sentinel, long askedAt) {
    lock.lock();
    try {
      Hold hold = state.hold;
      if (hold != null && (hold.withdrawnBy(sentinel, askedAt) || hold.isOver())) {
        resumeOn(state.node);
      }
    } finally {
      lock.unlock();
    }
  }

  boolean isHolding() {
    Hold hold = state.hold;
    return hold != null && !hold.isOver();
  }

  /** Moves to a new primary, with the settings that the old one had. One thread at a time may. */
  void switchTo(HostAndPort primary) {
    Node old = node();
    Node next = open(fleet, primary, old.engine().config());
    address.updateHostAndPort(primary);
    resumeOn(next);
    // What waits in its line is refused, and the routers send it to the new one.
    old.retire();
  }

  /** Ends the hold, if there is one. */
  void resumeOn(Node node) {
    lock.lock();
    try {
      Hold hold = state.hold;
      state = new State(node, null);
      if (hold != null) {
        hold.end();
      }
    } finally {
      lock.unlock();
    }
  }
}
