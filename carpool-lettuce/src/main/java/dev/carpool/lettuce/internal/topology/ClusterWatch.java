package dev.carpool.lettuce.internal.topology;

import static java.util.stream.Collectors.toMap;

import dev.carpool.lettuce.internal.client.Supervisor;
import dev.carpool.lettuce.internal.client.Uris;
import dev.carpool.lettuce.internal.outbox.Outbox;
import dev.carpool.redis.spi.Reply;
import dev.carpool.redis.time.Nanos;
import dev.carpool.redis.time.SchedulerThread;
import dev.carpool.redis.topology.Address;
import dev.carpool.redis.topology.ClusterIdentity;
import dev.carpool.redis.topology.ClusterQuery;
import dev.carpool.redis.topology.ClusterView;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.ClusterTopologyRefreshOptions;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.cluster.models.partitions.Partitions;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.RedisCommand;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Knows a client's cluster, and asks one node whether it has changed while commands cannot leave.
 * Lettuce's own refresh waits for five failed reconnects and then for every node, which a frozen
 * one makes slow. It is run only after a change, and on the nodes that are live.
 */
public final class ClusterWatch {
  /** The client whose topology this keeps. */
  public interface Client {
    /** Returns the topology in use, or null if none has been loaded. */
    @Nullable Partitions loadedPartitions();

    /** Has Lettuce read the topology from these nodes and no others. */
    CompletionStage<?> refreshFrom(List<RedisURI> sources);
  }

  private static final long SHORTEST_GAP = Nanos.ofMillis(1000);

  private final Supervisor supervisor;
  private final Client client;
  private final List<RedisURI> seeds;
  private final boolean asksOnlySeeds;
  private final long gap;
  private final ClusterIdentity identity;
  private final SchedulerThread scheduler = new SchedulerThread("carpool-lettuce-topology");
  // Former members stay for as long as Lettuce may connect to them.
  private final Map<Address, SocketAddress> members = new ConcurrentHashMap<>();
  private final AtomicLong nextLook = new AtomicLong();

  private final CompletableFuture<@Nullable Void> closed = new CompletableFuture<>();

  // Guarded by this.
  private CompletableFuture<?> query = CompletableFuture.completedFuture(null);
  private long queriedAt = Long.MIN_VALUE;
  private Set<Address> adopted = Set.of();
  // Of the scheduler alone.
  private CompletableFuture<?> refresh = CompletableFuture.completedFuture(null);

  /** Starts no thread until there is a doubt. */
  public ClusterWatch(Supervisor supervisor, Client client, List<RedisURI> seeds) {
    ClusterTopologyRefreshOptions options =
        ((ClusterClientOptions) supervisor.options()).getTopologyRefreshOptions();
    this.supervisor = supervisor;
    this.client = client;
    this.seeds = seeds;
    this.asksOnlySeeds = !options.useDynamicRefreshSources();
    this.gap = gapOf(options);
    this.identity = new ClusterIdentity(seeds.stream().map(ClusterNodes::addressOf).toList());
  }

  /** A user who has limited Lettuce's refreshes has limited these questions too. */
  private static long gapOf(ClusterTopologyRefreshOptions options) {
    ClusterTopologyRefreshOptions defaults = ClusterTopologyRefreshOptions.create();
    Duration users = options.getAdaptiveRefreshTimeout();
    return users.equals(defaults.getAdaptiveRefreshTimeout())
            && options.getAdaptiveRefreshTriggers().equals(defaults.getAdaptiveRefreshTriggers())
        ? SHORTEST_GAP
        : Math.max(SHORTEST_GAP, TimeUnit.NANOSECONDS.convert(users));
  }

  /** Takes the topology that Lettuce has chosen. */
  public void adopt(Partitions loaded) {
    ClusterView<?> view = ClusterNodes.view(loaded, ClusterNodes.addressOf(seeds.getFirst()));
    identity.adopt(view);
    replaceMembers(view.nodes().stream().collect(toMap(node -> node, this::resolve)));
  }

  /** Lettuce goes on using the last topology for a moment, and may keep its connections after. */
  private synchronized void replaceMembers(Map<Address, SocketAddress> present) {
    members.putAll(present);
    members
        .entrySet()
        .removeIf(member ->
            !present.containsKey(member.getKey())
                && !adopted.contains(member.getKey())
                && supervisor.roster().outboxes().stream()
                    .noneMatch(outbox -> outbox.leadsTo(member.getValue())));
    adopted = present.keySet();
  }

  private SocketAddress resolve(Address node) {
    return supervisor.resources().socketAddressResolver().resolve(uriOf(node));
  }

  private RedisURI uriOf(Address node) {
    RedisURI first = seeds.getFirst();
    RedisURI uri = Uris.withTimeout(first, first.getTimeout());
    uri.setHost(node.host());
    uri.setPort(node.port());
    return uri;
  }

  /** Returns the member, past or present, that a socket is meant for; null for any other server. */
  @Nullable Address memberAt(@Nullable SocketAddress peer) {
    return members.entrySet().stream()
        .filter(member -> Uris.isSameServer(member.getValue(), peer))
        .map(Map.Entry::getKey)
        .findAny()
        .orElse(null);
  }

  CompletionStage<Void> check(Reply nodes, Address member) {
    // A question that the close cuts off never ends, and would keep the socket open.
    return identity.check(
        nodes, member, ClusterNodes.FORMAT, () -> CompletableFuture.anyOf(query(), closed));
  }

  /** Takes a sign that a node is out of reach. It is cheap, and never blocks. */
  public void onSuspicion() {
    long next = nextLook.get();
    long now = Nanos.now();
    if (now >= next && !members.isEmpty() && nextLook.compareAndSet(next, Nanos.plus(now, gap))) {
      var _ = query();
    }
  }

  /** One question serves all who doubt within a moment of it. */
  private synchronized CompletableFuture<?> query() {
    long now = Nanos.now();
    if (query.isDone() && now - SHORTEST_GAP / 2 >= queriedAt) {
      queriedAt = now;
      query =
          ClusterQuery.run(
                  identity,
                  ClusterNodes.FORMAT,
                  node ->
                      supervisor.control().connector(seeds.getFirst(), node.host(), node.port()),
                  scheduler)
              .thenAcceptAsync(this::refreshIfChanged, scheduler)
              .toCompletableFuture();
    }
    return query;
  }

  private void refreshIfChanged(ClusterView<List<RedisClusterNode>> view) {
    Partitions inUse = client.loadedPartitions();
    List<RedisClusterNode> nodes =
        view.layout().stream()
            .filter(((ClusterClientOptions) supervisor.options()).getNodeFilter())
            .toList();
    if (inUse == null) {
      return;
    }
    if (!ClusterNodes.hasChanged(inUse, nodes)) {
      // A command may have been routed just before the last change.
      reroute(inUse);
      return;
    }
    List<Address> live =
        nodes.stream()
            .filter(ClusterNodes::isLive)
            .map(node -> ClusterNodes.addressOf(node.getUri()))
            .toList();
    // A refresh that is still running waits for a node that nobody has yet reported as failed.
    List<Address> sources =
        asksOnlySeeds || !refresh.isDone() || live.isEmpty() ? List.of(view.from()) : live;
    refresh = client.refreshFrom(sources.stream().map(this::uriOf).toList()).toCompletableFuture();
  }

  /**
   * Lettuce would have commands wait for a node that is out of reach after their slot has moved.
   */
  public void reroute(Partitions inUse) {
    for (RedisClusterNode node : inUse) {
      SocketAddress address = members.get(ClusterNodes.addressOf(node.getUri()));
      if (address != null) {
        boolean replaced = node.hasNoSlots() && node.is(RedisClusterNode.NodeFlag.FAIL);
        for (Outbox outbox : supervisor.roster().outboxes()) {
          outbox.reroute(address, replaced, entry -> replaced || hasMoved(entry, node));
        }
      }
    }
  }

  /** A command behind ASKING is meant for a node that does not have its slot. */
  private static boolean hasMoved(List<RedisCommand<?, ?, ?>> entry, RedisClusterNode from) {
    CommandArgs<?, ?> arguments = entry.getLast().getArgs();
    ByteBuffer key = arguments == null ? null : arguments.getFirstEncodedKey();
    return entry.size() == 1 && key != null && !from.hasSlot(SlotHash.getSlot(key));
  }

  /** The client's shutdown closes the connections. */
  public void close() {
    scheduler.close();
    closed.complete(null);
  }
}
