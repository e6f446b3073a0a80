package dev.carpool.redis.topology;

import dev.carpool.redis.spi.Reply;
import java.util.List;
import java.util.Set;

/**
 * One node's account of its cluster.
 *
 * @param from the node that was asked
 * @param nodeIds empty if the server gives none
 * @param nodes the addresses of the nodes
 * @param layout who serves which slot
 * @param <L> the driver's form of the layout
 */
public record ClusterView<L>(Address from, Set<String> nodeIds, Set<Address> nodes, L layout) {
  /** The command that gives a view. Each driver has its own, which its users' ACLs allow. */
  public interface Format<L> {
    /** Returns the command's name and arguments. */
    List<String> command();

    /**
     * Reads a reply that is no error.
     *
     * @throws Refusal if the node knows of no slot that is served
     */
    ClusterView<L> read(Reply reply, Address from);
  }
}
