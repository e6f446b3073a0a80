package dev.carpool.lettuce.internal.topology;

import static java.util.stream.Collectors.toSet;

import dev.carpool.redis.spi.Reply;
import dev.carpool.redis.topology.Address;
import dev.carpool.redis.topology.ClusterView;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.models.partitions.ClusterPartitionParser;
import io.lettuce.core.cluster.models.partitions.Partitions;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode.NodeFlag;
import java.util.List;

/** Reads CLUSTER NODES, which is what Lettuce asks, with Lettuce's parser. */
final class ClusterNodes implements ClusterView.Format<List<RedisClusterNode>> {
  static final ClusterNodes FORMAT = new ClusterNodes();

  private ClusterNodes() {}

  @Override
  public List<String> command() {
    return List.of("CLUSTER", "NODES");
  }

  @Override
  public ClusterView<List<RedisClusterNode>> read(Reply reply, Address from) {
    Partitions nodes = ClusterPartitionParser.parse(String.valueOf(reply.text()));
    for (RedisClusterNode node : nodes) {
      // A node that has met no other does not know its own address.
      if (node.is(NodeFlag.MYSELF) && !hasAddress(node)) {
        node.setUri(RedisURI.create(from.host(), from.port()));
      }
    }
    return view(nodes, from);
  }

  static ClusterView<List<RedisClusterNode>> view(Partitions nodes, Address from) {
    List<RedisClusterNode> members =
        nodes.getPartitions().stream()
            .filter(node -> hasAddress(node) && !node.is(NodeFlag.HANDSHAKE))
            .toList();
    return new ClusterView<>(
        from,
        members.stream().map(RedisClusterNode::getNodeId).collect(toSet()),
        members.stream().map(node -> addressOf(node.getUri())).collect(toSet()),
        members);
  }

  private static boolean hasAddress(RedisClusterNode node) {
    RedisURI uri = node.getUri();
    return !node.is(NodeFlag.NOADDR)
        && uri != null
        && uri.getPort() != 0
        && uri.getHost() != null
        && !uri.getHost().isEmpty();
  }

  static Address addressOf(RedisURI node) {
    return new Address(node.getHost(), node.getPort());
  }

  /** Tells whether a node has left, failed, moved, or lost or gained slots since. */
  static boolean hasChanged(Partitions before, List<RedisClusterNode> now) {
    for (RedisClusterNode was : before) {
      RedisClusterNode node =
          now.stream()
              .filter(one -> one.getNodeId().equals(was.getNodeId()))
              .findAny()
              .orElse(null);
      if (node == null
          ? !was.is(NodeFlag.HANDSHAKE)
          : !(node.hasSameSlotsAs(was)
              && addressOf(node.getUri()).equals(addressOf(was.getUri()))
              && node.is(NodeFlag.FAIL) == was.is(NodeFlag.FAIL))) {
        return true;
      }
    }
    return now.stream()
        .anyMatch(
            node -> !node.hasNoSlots() && before.getPartitionByNodeId(node.getNodeId()) == null);
  }

  static boolean isLive(RedisClusterNode node) {
    return !node.is(NodeFlag.FAIL) && !node.is(NodeFlag.EVENTUAL_FAIL);
  }
}
