package dev.carpool.bench.driver;

import dev.carpool.launcher.ReservedPort;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a client connects.
 *
 * @param ports the loopback ports of the server, the Sentinels or the cluster's nodes
 * @param trustStore the store that trusts the server; null without TLS
 * @param clientName what every socket of this client is named, so that the server can count them
 */
public record Endpoint(
    Topology topology, List<Integer> ports, @Nullable String trustStore, String clientName) {

  static final String HOST = ReservedPort.HOST;

  /** What listens on the ports. */
  public enum Topology {
    STANDALONE,
    SENTINEL,
    CLUSTER
  }

  public int port() {
    return ports.get(0);
  }

  boolean tls() {
    return trustStore != null;
  }
}
