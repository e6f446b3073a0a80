package dev.carpool.redis.topology;

import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.spi.EventConnection;
import java.util.concurrent.CompletionStage;

/**
 * What a {@link SentinelFollower} needs of a driver. No method may block. A connection that is
 * {@code patient} has the user's timeouts; any other gives up after a few seconds at most.
 */
public interface SentinelDriver {
  /** Connects to a Sentinel, with the Sentinels' credentials. */
  CompletionStage<ControlConnection> connect(Address sentinel, boolean patient);

  /** Connects to a Sentinel in order to subscribe. */
  CompletionStage<EventConnection> listen(
      Address sentinel, boolean patient, EventConnection.Listener listener);

  /** Returns the way to a data node, with the data nodes' credentials. */
  ControlConnection.Connector server(Address address);

  /** Sends commands to this server from now on. A pause ends after this returns. */
  void onPrimary(Address primary);

  /** Tells whether the present primary has answered on a connection for the user's commands. */
  boolean hasServed();
}
