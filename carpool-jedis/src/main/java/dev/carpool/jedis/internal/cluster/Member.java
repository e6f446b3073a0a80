package dev.carpool.jedis.internal.cluster;

import dev.carpool.jedis.internal.facade.HandlePool;
import dev.carpool.jedis.internal.handle.Route;
import dev.carpool.jedis.internal.node.Fleet;
import dev.carpool.jedis.internal.node.Node;
import dev.carpool.jedis.internal.wire.Wire;
import dev.carpool.redis.time.Nanos;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import redis.clients.jedis.Connection;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.exceptions.JedisRedirectionException;

/** One server of the cluster: its pool, its role, and the route that leads to it alone. */
final class Member implements Route {
  private final Topology topology;
  private final boolean replicaReads;
  private final Node node;
  private final Connection.Builder blueprint;
  private final HandlePool pool;
  private volatile boolean primary;
  private volatile List<Member> replicas = List.of();
  private volatile long lastNamed = Nanos.now();

  Member(Topology topology, HostAndPort address, boolean primary) {
    Fleet fleet = topology.fleet();
    this.topology = topology;
    this.replicaReads = topology.readsFromReplicas();
    this.primary = primary;
    this.node = fleet.openOneOfMany(address, fleet.config(), wire -> greet(wire, address));
    this.blueprint = Route.to(node).blueprint();
    this.pool = new HandlePool(this);
  }

  /**
   * For reads from replicas, Jedis's handshake sends READONLY to every node. A primary that was
   * demoted would then serve stale reads, where it should redirect them.
   */
  private void greet(Wire wire, HostAndPort address) {
    topology.checkIdentity(wire, address);
    if (replicaReads && primary) {
      wire.call(List.of("READWRITE"), topology.fleet().client().socketTimeout());
    }
  }

  void setPrimary(boolean now) {
    if (primary != now) {
      primary = now;
      if (replicaReads) {
        node.retireSockets();
      }
    }
  }

  boolean isPrimary() {
    return primary;
  }

  void setReplicas(List<Member> now) {
    replicas = now;
  }

  /** Returns one of its replicas, or itself if it has none. */
  Member replica() {
    List<Member> all = replicas;
    return all.isEmpty() ? this : all.get(ThreadLocalRandom.current().nextInt(all.size()));
  }

  void onNamed() {
    lastNamed = Nanos.now();
  }

  /** Returns when a slot map or a redirect last named it. */
  long lastNamed() {
    return lastNamed;
  }

  HostAndPort address() {
    return node.address();
  }

  HandlePool pool() {
    return pool;
  }

  @Override
  public Fleet fleet() {
    return topology.fleet();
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
  public Node redirect(JedisRedirectionException reply) {
    return topology.follow(this, reply).node;
  }
}
