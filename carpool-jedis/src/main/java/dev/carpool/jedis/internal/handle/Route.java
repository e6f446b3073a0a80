package dev.carpool.jedis.internal.handle;

import dev.carpool.jedis.internal.node.Fleet;
import dev.carpool.jedis.internal.node.Node;
import dev.carpool.jedis.internal.wire.Command;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Connection;
import redis.clients.jedis.DefaultJedisSocketFactory;
import redis.clients.jedis.exceptions.JedisRedirectionException;

/** Leads a handle's commands to a node. */
public interface Route {
  Fleet fleet();

  /** Returns the node that commands go to at present. */
  Node node();

  /**
   * Returns the node for a command that depends on no earlier one. It may wait, or refuse.
   *
   * @param start when the call began, or {@code Wire.FROM_FIRST_WAIT} for now
   */
  default Node admit(Command command, long start) {
    return node();
  }

  /** Tells whether {@link #admit} would now make the command wait. */
  default boolean delays(Command command) {
    return false;
  }

  /**
   * Tells whether a handle with state or unanswered commands on a node may go on there. It may
   * wait, or refuse.
   *
   * @param write a write that may now leave, or null if there is none
   */
  default boolean continues(Node node, @Nullable Command write, long start) {
    return true;
  }

  /** Sees a write's reply before its caller does, and throws if that may no longer hold. */
  default void confirm(Node node, Command write, long start) {}

  /** Learns from a cluster's redirect, and returns its target if this route can lead there. */
  default @Nullable Node redirect(JedisRedirectionException reply) {
    return null;
  }

  /** Returns what Jedis's {@code Connection} is built from; it reads only the address from it. */
  Connection.Builder blueprint();

  /** Returns the route to one node. */
  static Route to(Node node) {
    Connection.Builder blueprint =
        Connection.builder().socketFactory(new DefaultJedisSocketFactory(node.address()));
    return new Route() {
      @Override
      public Fleet fleet() {
        return node.fleet();
      }

      @Override
      public Node node() {
        return node;
      }

      @Override
      public Connection.Builder blueprint() {
        return blueprint;
      }
    };
  }
}
