package dev.carpool.testing;

import static dev.carpool.testing.Fleet.check;

import dev.carpool.launcher.ReservedPort;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A real cluster, by default of three primaries with a replica each. Questions about roles are put
 * to the nodes that answer, so they work while some are dead or frozen.
 */
public final class RedisCluster implements AutoCloseable {
  private static final int SLOTS = 16_384;

  private final Fleet fleet;
  private final Map<RedisServer, ReservedPort> busPorts = new ConcurrentHashMap<>();
  private final List<String> arguments = new ArrayList<>();
  private final @Nullable String password;

  private RedisCluster(Builder settings) {
    fleet = new Fleet(settings.tls, settings.password);
    password = settings.password;
    String tls = settings.tls == null ? "no" : "yes";
    arguments.addAll(List.of("--cluster-enabled", "yes"));
    arguments.addAll(List.of("--cluster-node-timeout", "" + settings.nodeTimeout.toMillis()));
    arguments.addAll(List.of("--tls-cluster", tls, "--tls-replication", tls));
    // Roles change only when a test or a failure changes them.
    arguments.addAll(List.of("--cluster-allow-replica-migration", "no"));
    arguments.addAll(List.of("--cluster-replica-validity-factor", "0"));
    // CLUSTER SLOTS hides a replica until something has been replicated; a ping will do.
    arguments.addAll(List.of("--repl-ping-replica-period", "1", "--repl-diskless-sync", "no"));
    arguments.addAll(settings.arguments);
  }

  /** Starts six nodes with no password and no TLS. */
  public static RedisCluster start() {
    return builder().start();
  }

  public static Builder builder() {
    return new Builder();
  }

  /** Every node, in the order of starting: the first primaries, then their replicas. */
  public List<RedisServer> nodes() {
    return fleet.all();
  }

  public List<RedisServer> primaries() {
    return nodesThat(ClusterNode::isPrimary);
  }

  public List<RedisServer> replicasOf(RedisServer primary) {
    String id = ClusterNode.of(primary).id();
    return nodesThat(node -> node.primaryId().equals(id));
  }

  public int slotOf(String key) {
    return Integer.parseInt(fleet.answering().get(0).command("CLUSTER", "KEYSLOT", key));
  }

  /** The primary that serves a slot. */
  public RedisServer ownerOf(int slot) {
    return nodesThat(node -> node.owns(slot)).stream()
        .findFirst()
        .orElseThrow(() -> new IllegalStateException("No node that answers owns slot " + slot));
  }

  /** The primary that serves a key. */
  public RedisServer ownerOf(String key) {
    return ownerOf(slotOf(key));
  }

  /** Adds a primary that owns no slot yet. */
  public RedisServer addPrimary() {
    RedisServer node = join(fleet.answering());
    awaitReady();
    return node;
  }

  /** Stops a node, dead or alive, that has no slots or replicas, and makes the others forget it. */
  public void remove(RedisServer node) {
    // Which client port a node is listed with depends on the version; its bus port does not.
    String address = "@" + Objects.requireNonNull(busPorts.get(node)).number();
    fleet.remove(node);
    for (RedisServer other : fleet.answering()) {
      other
          .command("CLUSTER", "NODES")
          .lines()
          .filter(line -> line.contains(address))
          .forEach(
              line -> other.command("CLUSTER", "FORGET", line.substring(0, line.indexOf(' '))));
    }
    awaitReady();
  }

  /** Swaps a replica with its live primary, losing no write, and waits until all nodes agree. */
  public void promote(RedisServer replica) {
    replica.command("CLUSTER", "FAILOVER");
    fleet.await(() -> check(ClusterNode.of(replica).isPrimary(), replica + " is still a replica"));
    awaitReady();
  }

  /** Opens the migration of a slot, to be taken step by step. */
  public SlotMigration beginMigration(int slot, RedisServer target) {
    return new SlotMigration(fleet, slot, ownerOf(slot), target, password);
  }

  /** Moves a slot with its keys. {@link #awaitReady()} waits until every node has heard. */
  public void migrate(int slot, RedisServer target) {
    beginMigration(slot, target).finish();
  }

  /**
   * Waits until the nodes that answer agree on the layout and serve every slot between them, and
   * their replicas are in step. After a crash, that is when a replica has taken over.
   */
  public void awaitReady() {
    awaitReady(fleet.answering());
  }

  @Override
  public void close() {
    fleet.close();
    busPorts.values().forEach(ReservedPort::close);
  }

  private void launch(int primaries, int replicasEach) {
    for (int i = 0; i < primaries; i++) {
      RedisServer node = startNode();
      node.command("CLUSTER", "SET-CONFIG-EPOCH", "" + (i + 1));
      int first = SLOTS * i / primaries;
      int last = SLOTS * (i + 1) / primaries - 1;
      node.command("CLUSTER", "ADDSLOTSRANGE", "" + first, "" + last);
      introduce(node, nodes().subList(0, i));
    }
    for (int i = 0; i < primaries * replicasEach; i++) {
      join(nodes());
    }
    for (int i = primaries; i < nodes().size(); i++) {
      replicate(nodes().get(i), nodes().get(i % primaries));
    }
    awaitReady(nodes());
  }

  private RedisServer join(List<RedisServer> members) {
    RedisServer node = startNode();
    introduce(node, members);
    return node;
  }

  private RedisServer startNode() {
    ReservedPort bus = ReservedPort.reserve();
    List<String> all = new ArrayList<>(arguments);
    all.addAll(List.of("--cluster-port", "" + bus.number()));
    try {
      RedisServer node = fleet.add(all);
      busPorts.put(node, bus);
      return node;
    } catch (RuntimeException e) {
      bus.close();
      throw e;
    }
  }

  /** Meeting every member is much quicker than meeting one and waiting for gossip. */
  private void introduce(RedisServer node, List<RedisServer> members) {
    busPorts.forEach((member, bus) -> {
      if (members.contains(member)) {
        node.command("CLUSTER", "MEET", member.host(), "" + member.port(), "" + bus.number());
      }
    });
  }

  private void replicate(RedisServer replica, RedisServer primary) {
    String id = ClusterNode.of(primary).id();
    // It is refused until the replica has met the primary.
    fleet.await(() -> replica.command("CLUSTER", "REPLICATE", id));
  }

  private void awaitReady(List<RedisServer> live) {
    fleet.await(() -> {
      List<ClusterNode> selves = live.stream().map(ClusterNode::of).toList();
      List<ClusterNode> layout = ClusterNode.knownTo(live.get(0));
      check(layout.containsAll(selves), "Nodes say " + selves + " but one sees " + layout);
      List<ClusterNode> owners = layout.stream().filter(n -> !n.slots().isEmpty()).toList();
      check(selves.containsAll(owners), "A node that owns slots does not answer");
      List<String> serving =
          selves.stream()
              .filter(n -> owners.stream().anyMatch(o -> o.id().equals(n.primaryId())))
              .map(ClusterNode::id)
              .toList();
      live.forEach(node -> checkNode(node, layout, serving));
    });
  }

  private static void checkNode(RedisServer node, List<ClusterNode> layout, List<String> replicas) {
    check(ClusterNode.knownTo(node).equals(layout), node + " disagrees with " + layout);
    check(node.command("CLUSTER", "INFO").contains("cluster_state:ok"), node + " is not serving");
    String slots = node.command("CLUSTER", "SLOTS");
    check(replicas.stream().allMatch(slots::contains), node + " does not list every replica");
    check(
        !node.command("INFO", "replication").contains("master_link_status:down"),
        node + " is not in step with its primary");
  }

  private List<RedisServer> nodesThat(Predicate<ClusterNode> test) {
    return fleet.answering().stream().filter(node -> test.test(ClusterNode.of(node))).toList();
  }

  /** The settings of a cluster. */
  public static final class Builder {
    private final List<String> arguments = new ArrayList<>();
    private int primaries = 3;
    private int replicasEach = 1;
    private Duration nodeTimeout = Duration.ofMillis(1500);
    private @Nullable String password;
    private @Nullable Identity tls;

    private Builder() {}

    public Builder primaries(int count) {
      primaries = count;
      return this;
    }

    /** Replicas for each primary; 0 starts primaries only. */
    public Builder replicas(int each) {
      replicasEach = each;
      return this;
    }

    /** How long a node may be silent before it counts as failed; 1.5 s unless set. */
    public Builder nodeTimeout(Duration silence) {
      nodeTimeout = silence;
      return this;
    }

    public Builder password(String password) {
      this.password = password;
      return this;
    }

    public Builder tls(Identity identity) {
      tls = identity;
      return this;
    }

    /** More arguments for every node, such as {@code "--cluster-require-full-coverage", "no"}. */
    public Builder arguments(String... more) {
      arguments.addAll(List.of(more));
      return this;
    }

    /** Starts the nodes and waits until the cluster is ready. */
    public RedisCluster start() {
      var cluster = new RedisCluster(this);
      try {
        cluster.launch(primaries, replicasEach);
        return cluster;
      } catch (RuntimeException e) {
        cluster.close();
        throw e;
      }
    }
  }
}
