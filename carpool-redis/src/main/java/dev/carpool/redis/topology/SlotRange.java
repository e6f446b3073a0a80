package dev.carpool.redis.topology;

import dev.carpool.redis.spi.Reply;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One entry of CLUSTER SLOTS: the slots from {@code first} to {@code last}, and their servers. */
public record SlotRange(int first, int last, Address primary, List<Address> replicas) {
  /** Asks with CLUSTER SLOTS. */
  public static final ClusterView.Format<List<SlotRange>> FORMAT =
      new ClusterView.Format<>() {
        @Override
        public List<String> command() {
          return List.of("CLUSTER", "SLOTS");
        }

        @Override
        public ClusterView<List<SlotRange>> read(Reply reply, Address from) {
          return view(reply, from);
        }
      };

  private static ClusterView<List<SlotRange>> view(Reply reply, Address from) {
    if (reply.items().isEmpty()) {
      throw new Refusal("it knows of no node that serves a slot");
    }
    List<SlotRange> ranges = new ArrayList<>();
    Set<String> ids = new HashSet<>();
    Set<Address> nodes = new HashSet<>();
    for (Reply entry : reply.items()) {
      List<Address> servers = new ArrayList<>();
      for (Reply server : entry.items().subList(2, entry.items().size())) {
        if (!server.items().isEmpty()) {
          servers.add(address(server.item(0).text(), number(server.item(1)), from));
        }
        String id = server.item(2).text();
        if (id != null) {
          ids.add(id);
        }
      }
      nodes.addAll(servers);
      if (!servers.isEmpty()) {
        Address primary = servers.removeFirst();
        ranges.add(new SlotRange(number(entry.item(0)), number(entry.item(1)), primary, servers));
      }
    }
    return new ClusterView<>(from, ids, nodes, ranges);
  }

  /** A node that does not know how it is reached gives no host: it means the one that was asked. */
  public static Address address(@Nullable String host, int port, Address asked) {
    return new Address(host == null || host.isEmpty() ? asked.host() : host, port);
  }

  private static int number(Reply field) {
    return Integer.parseInt(String.valueOf(field.text()));
  }
}
