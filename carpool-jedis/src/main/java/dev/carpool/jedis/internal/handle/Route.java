package dev.carpool.jedis.internal.handle;

import dev.carpool.jedis.internal.node.Fleet;
import dev.carpool.jedis.internal.node.Node;
import dev.carpool.jedis.internal.wire.Command;
import redis.clients.jedis.Connection;
import redis.clients.jedis.DefaultJedisSocketFactory;

/** Leads a handle's commands to a node. */
public interface Route {
  Fleet fleet();

  /** Returns the node that commands go to at present. */
  Node node();

  /**
   * Returns the node for a command that is about to be sent, pinned or not. It may wait, or refuse.
   *
   * @param start when the call began, or {@code Wire.FROM_FIRST_WAIT} for now
   */
  default Node admit(Command command, long start) {
    return node();
  }

  /** Returns what Jedis's {@code Connection} is built from; it reads only the address from it. */
  Connection.Builder blueprint();

  /** Returns the route to one node. */
  static Route to(Node node) {
    record Fixed(Fleet fleet, Node node, Connection.Builder blueprint) implements Route {}
    return new Fixed(
        node.fleet(),
        node,
        Connection.builder().socketFactory(new DefaultJedisSocketFactory(node.address())));
  }
}
