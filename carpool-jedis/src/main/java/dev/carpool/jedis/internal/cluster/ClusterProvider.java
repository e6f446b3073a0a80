package dev.carpool.jedis.internal.cluster;

import dev.carpool.jedis.internal.facade.PoolControls;
import dev.carpool.jedis.internal.node.Fleet;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Connection;
import redis.clients.jedis.ConnectionPool;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.RedisClusterClient;
import redis.clients.jedis.exceptions.JedisClusterOperationException;
import redis.clients.jedis.exceptions.JedisException;
import redis.clients.jedis.providers.ClusterConnectionProvider;

/** Gives a {@code RedisClusterClient} its handles. The inherited slot map stays empty. */
public final class ClusterProvider extends ClusterConnectionProvider {
  // The most threads that run parts of pipelines for their callers.
  private static final int PIPELINE_HELPERS = 64;

  private final Refresher refresher;
  private final Topology topology;
  private final RetryLimits limits;
  private final Semaphore helpers = new Semaphore(PIPELINE_HELPERS);

  // Never connected. They only tell the executor where to start, and it picks the node itself.
  private final Connection primaryOfSlot;
  private final Connection replicaOfSlot;

  private ClusterProvider(Refresher refresher, HostAndPort seed, RetryLimits limits) {
    // The superclass insists on reading the slot map once.
    super(
        Set.of(seed),
        withoutTokenHooks(refresher.topology().fleet().client().config()),
        PoolControls.shellConfig(refresher.topology().fleet().config()));
    cache.close();
    this.refresher = refresher;
    this.topology = refresher.topology();
    this.limits = limits;
    this.primaryOfSlot = new Connection(seed);
    this.replicaOfSlot = new Connection(seed);
  }

  /**
   * Reads the slot map from a seed, and keeps it up to date until the fleet closes.
   *
   * @throws JedisClusterOperationException if no seed gives one that covers every slot
   */
  public static ClusterProvider open(
      Fleet fleet, Set<HostAndPort> seeds, RetryLimits limits, long refreshPeriod) {
    Refresher refresher = new Refresher(fleet, seeds, refreshPeriod);
    HostAndPort seed = seeds.iterator().next();
    try {
      seed = refresher.discover();
    } catch (JedisClusterOperationException failure) {
      if (System.getProperty(RedisClusterClient.INIT_NO_ERROR_PROPERTY) == null) {
        throw failure;
      }
      refresher.topology().markStale();
    }
    try {
      ClusterProvider provider = new ClusterProvider(refresher, seed, limits);
      refresher.start();
      return provider;
    } catch (JedisClusterOperationException failure) {
      // Jedis keeps its reason, such as slots that no node serves, out of the message.
      Throwable reason = failure.getSuppressed().length > 0 ? failure.getSuppressed()[0] : failure;
      throw new JedisClusterOperationException(
          "The slot map from " + seed + " cannot be used: " + reason.getMessage(), failure);
    } catch (NullPointerException nodeWithoutHost) {
      // The superclass reads the slot map too, and cannot be kept from it.
      throw new JedisClusterOperationException(
          ("The slot map from %s names no hosts, and Jedis needs them: set the servers'"
                  + " cluster-preferred-endpoint-type to ip or hostname, not unknown-endpoint")
              .formatted(seed),
          nodeWithoutHost);
    }
  }

  /** Jedis's own pools would leave hooks in the token manager that fail once they are closed. */
  private static JedisClientConfig withoutTokenHooks(JedisClientConfig config) {
    return config.getAuthXManager() == null
        ? config
        : DefaultJedisClientConfig.builder()
            .from(config)
            .credentialsProvider(config.getAuthXManager())
            .authXManager(null)
            .build();
  }

  Topology topology() {
    return topology;
  }

  RetryLimits limits() {
    return limits;
  }

  boolean meansReplica(Connection connection) {
    return replicaOfSlot.equals(connection);
  }

  @Override
  public Connection getConnection(CommandArguments command) {
    return primaryOfSlot;
  }

  @Override
  public Connection getReplicaConnection(CommandArguments command) {
    if (!topology.readsFromReplicas()) {
      throw new JedisClusterOperationException(
          "Reading from replicas needs readOnlyForRedisClusterReplicas() in the client config");
    }
    return replicaOfSlot;
  }

  /** Jedis asks for this to subscribe. As there, it is a primary that has just answered. */
  @Override
  public Connection getConnection() {
    List<Member> primaries = new ArrayList<>(topology.primaries());
    Collections.shuffle(primaries);
    JedisException last = null;
    for (Member primary : primaries) {
      try {
        try (Connection probe = primary.pool().getResource()) {
          probe.ping();
        }
        return primary.pool().getResource();
      } catch (JedisException failure) {
        last = failure;
      }
    }
    topology.markStale();
    throw new JedisClusterOperationException("No reachable node in cluster.", last);
  }

  @Override
  public Connection getConnectionFromSlot(int slot) {
    return topology.owner(slot).pool().getResource();
  }

  /**
   * Only {@code ClusterPipeline} asks, to sort its commands by node. With no node named it gives
   * them all to one connection, which can then follow redirects and keep their order.
   */
  @Override
  public @Nullable HostAndPort getNode(int slot) {
    return null;
  }

  @Override
  public Connection getConnection(@Nullable HostAndPort noNode) {
    return new PipelineConnection(topology, limits, helpers);
  }

  @Override
  public Map<String, ConnectionPool> getNodes() {
    return pools(topology.listed());
  }

  @Override
  public Map<String, ConnectionPool> getPrimaryNodes() {
    return pools(topology.primaries());
  }

  private static Map<String, ConnectionPool> pools(Collection<Member> members) {
    Map<String, ConnectionPool> pools = new LinkedHashMap<>();
    members.forEach(member -> pools.put(member.address().toString(), member.pool()));
    return pools;
  }

  @Override
  public void renewSlotCache() {
    refresher.refreshAndWait();
  }

  @Override
  public void close() {
    topology.fleet().close();
  }
}
