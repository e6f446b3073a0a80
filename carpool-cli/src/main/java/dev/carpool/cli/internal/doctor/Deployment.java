package dev.carpool.cli.internal.doctor;

import dev.carpool.cli.internal.server.Finding;
import dev.carpool.cli.internal.server.Probe;
import dev.carpool.cli.internal.server.ServerInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Protocol.Command;

/** Asks a Sentinel or a cluster node for the other nodes. */
final class Deployment {
  private static final String CHECK = "nodes";

  /** What a node is to the one that names it. */
  enum Role {
    PRIMARY,
    REPLICA,
    SENTINEL;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  record Node(HostAndPort address, Role role) {}

  private Deployment() {}

  /** Returns no node for a server that stands alone, and otherwise reports one finding too. */
  static List<Node> discover(
      Probe probe, ServerInfo info, HostAndPort self, Consumer<Finding> report) {
    if (!info.hasMode("sentinel") && !info.hasMode("cluster")) {
      return List.of();
    }
    Optional<List<Node>> nodes =
        info.hasMode("sentinel")
            ? probe.rows(Command.SENTINEL, "MASTERS").map(primaries -> monitored(probe, primaries))
            : probe.text(Command.CLUSTER, "NODES").map(lines -> clusterNodes(lines, self));
    ServerInfo cluster =
        ServerInfo.parse(
            info.hasMode("cluster") ? probe.text(Command.CLUSTER, "INFO").orElse("") : "");
    if (cluster.is("cluster_state", "fail")) {
      report.accept(
          Finding.fail(
              CHECK,
              "the cluster is down: %s of 16384 slots are served"
                  .formatted(cluster.number("cluster_slots_ok").orElse(0L)),
              "Bring the failed primaries back, or assign the missing slots."));
    } else {
      report.accept(
          nodes
              .map(others -> Finding.ok(CHECK, others.size() + " more"))
              .orElseGet(() -> Finding.withheld(CHECK, "SENTINEL or CLUSTER", "every node is up")));
    }
    return nodes.orElse(List.of());
  }

  private static List<Node> monitored(Probe sentinel, List<List<?>> primaries) {
    List<Node> nodes = new ArrayList<>();
    for (List<?> primary : primaries) {
      nodes.add(node(primary, Role.PRIMARY));
      for (Role role : List.of(Role.REPLICA, Role.SENTINEL)) {
        sentinel
            .rows(Command.SENTINEL, role + "s", field(primary, "name"))
            .orElse(List.of())
            .forEach(row -> nodes.add(node(row, role)));
      }
    }
    return nodes.stream().distinct().toList();
  }

  private static Node node(List<?> fields, Role role) {
    return new Node(HostAndPort.from(field(fields, "ip") + ":" + field(fields, "port")), role);
  }

  private static String field(List<?> namesAndValues, String name) {
    for (int i = 0; i + 1 < namesAndValues.size(); i += 2) {
      if (name.equals(namesAndValues.get(i))) {
        return String.valueOf(namesAndValues.get(i + 1));
      }
    }
    return "";
  }

  /** A line is {@code id ip:port@bus[,hostname] flags primary ping pong epoch link slots...}. */
  private static List<Node> clusterNodes(String lines, HostAndPort self) {
    return lines
        .lines()
        .map(line -> line.split(" ", -1))
        .filter(
            columns -> columns.length >= 8 && !columns[2].matches(".*(myself|noaddr|handshake).*"))
        .map(columns ->
            new Node(address(columns[1], self), columns.length > 8 ? Role.PRIMARY : Role.REPLICA))
        .toList();
  }

  private static HostAndPort address(String column, HostAndPort self) {
    String[] parts = column.split(",", -1);
    HostAndPort announced = HostAndPort.from(parts[0].split("@", -1)[0]);
    // A certificate lists the name rather than the address.
    String host = parts.length > 1 && !parts[1].isEmpty() ? parts[1] : announced.getHost();
    return new HostAndPort(host.isEmpty() ? self.getHost() : host, announced.getPort());
  }
}
