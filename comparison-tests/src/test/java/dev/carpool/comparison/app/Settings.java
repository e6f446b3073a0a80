package dev.carpool.comparison.app;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that an application is configured with, on either side. The rest stays at its default.
 *
 * @param ports on loopback: of the server, the Sentinels or the cluster's nodes
 * @param timeout the command or socket timeout, or null for the driver's default
 */
public record Settings(
    Topology topology,
    List<Integer> ports,
    @Nullable Login login,
    int database,
    @Nullable Duration timeout) {

  public enum Topology {
    STANDALONE,
    SENTINEL,
    CLUSTER
  }

  public record Login(String user, String password) {}

  public static Settings of(Topology topology, List<Integer> ports) {
    return new Settings(topology, ports, null, 0, null);
  }

  public Settings withLogin(String user, String password) {
    return new Settings(topology, ports, new Login(user, password), database, timeout);
  }

  public Settings withDatabase(int number) {
    return new Settings(topology, ports, login, number, timeout);
  }

  public Settings withTimeout(Duration limit) {
    return new Settings(topology, ports, login, database, limit);
  }

  public boolean isCluster() {
    return topology == Topology.CLUSTER;
  }
}
