package dev.carpool.redis.topology;

import dev.carpool.redis.spi.Reply;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/**
 * Tells a client's cluster from another that has come to use one of its addresses. A cluster has no
 * name, so it is known by the ids of its nodes. Any thread may call it.
 */
public final class ClusterIdentity {
  // If so many members are silent, it may be that all have been replaced.
  private static final int MEMBERS_BEFORE_SEEDS = 3;

  private record Known(Set<String> ids, Set<Address> members) {}

  private final List<Address> seeds;
  private final Set<Address> seedsThatWereMembers = ConcurrentHashMap.newKeySet();
  private volatile Known known = new Known(Set.of(), Set.of());

  /** Takes the addresses that the user gave. Until a view is adopted, any cluster is the one. */
  public ClusterIdentity(Collection<Address> seeds) {
    this.seeds = List.copyOf(seeds);
  }

  /** Takes a view as the truth about the cluster's members. */
  public void adopt(ClusterView<?> view) {
    seeds.stream().filter(view.nodes()::contains).forEach(seedsThatWereMembers::add);
    known = new Known(view.nodeIds(), view.nodes());
  }

  /**
   * Judges a new connection by its reply to the format's command. The stage fails with a {@link
   * Refusal} if the connection must not be used.
   *
   * @param refresh runs a {@link ClusterQuery}, for what is known may be out of date
   */
  public CompletionStage<Void> check(
      Reply reply,
      Address from,
      ClusterView.Format<?> format,
      Supplier<CompletionStage<?>> refresh) {
    if (known.ids.isEmpty() || (reply.error() != null && !isStandalone(reply))) {
      // LOADING, BUSY or NOPERM say nothing of the cluster, and the user's command may still work.
      return CompletableFuture.completedFuture(null);
    }
    ClusterView<?> view;
    try {
      view = read(reply, from, format);
    } catch (Refusal inNoCluster) {
      var _ = refresh.get();
      return CompletableFuture.failedFuture(inNoCluster);
    }
    if (recognises(view)) {
      return CompletableFuture.completedFuture(null);
    }
    return refresh
        .get()
        .handle((_, _) -> view)
        .thenAccept(again -> {
          if (!recognises(again)) {
            throw new Refusal("it belongs to another cluster");
          }
        });
  }

  static <L> ClusterView<L> read(Reply reply, Address from, ClusterView.Format<L> format) {
    String error = reply.error();
    if (error != null) {
      throw new Refusal(
          isStandalone(reply) ? "it is a standalone server and no cluster node" : error);
    }
    return format.read(reply, from);
  }

  private static boolean isStandalone(Reply reply) {
    return String.valueOf(reply.error()).contains("cluster support disabled");
  }

  /**
   * It takes most of the known nodes, since one that is reset keeps its id in its next cluster. A
   * cluster that was set up anew on the very same addresses is the same to its users.
   */
  boolean recognises(ClusterView<?> view) {
    Known now = known;
    return now.ids.isEmpty()
        || view.nodeIds().isEmpty()
        || 2 * overlap(view) > now.ids.size()
        || view.nodes().equals(now.members);
  }

  long overlap(ClusterView<?> view) {
    return view.nodeIds().stream().filter(known.ids::contains).count();
  }

  /**
   * Tells whether to move to a cluster that shares no node with the known one, given that none of
   * the known nodes has answered.
   *
   * @param silent the addresses that have timed out or are still being asked
   */
  boolean isSuccessor(ClusterView<?> view, Set<Address> silent) {
    Set<Address> members = known.members;
    long takenOver = members.stream().filter(view.nodes()::contains).count();
    if (2 * takenOver > members.size()) {
      return true;
    }
    // A seed that never was a member is a name for the cluster, and its owner says what it means.
    return seeds.contains(view.from())
        && (!seedsThatWereMembers.contains(view.from()) || Collections.disjoint(members, silent));
  }

  /** Returns whom to ask, in a new order each time, so that an outdated view does not last. */
  List<Address> sources() {
    List<Address> order = new ArrayList<>(known.members);
    List<Address> others = new ArrayList<>(new HashSet<>(seeds));
    others.removeAll(order);
    Collections.shuffle(order);
    Collections.shuffle(others);
    order.addAll(Math.min(MEMBERS_BEFORE_SEEDS, order.size()), others);
    return order;
  }
}
