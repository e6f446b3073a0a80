package dev.carpool.jedis;

import dev.carpool.jedis.internal.cluster.ClusterExecutor;
import dev.carpool.jedis.internal.cluster.ClusterProvider;
import dev.carpool.jedis.internal.cluster.RetryLimits;
import dev.carpool.jedis.internal.node.Fleet;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandFlagsRegistry;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisCluster;
import redis.clients.jedis.RedisClusterClient;
import redis.clients.jedis.StaticCommandFlagsRegistry;
import redis.clients.jedis.builders.ClusterClientBuilder;
import redis.clients.jedis.exceptions.JedisClusterOperationException;

/** Builds a client for a cluster, with a pool for each node. */
public final class ClusterBuilder extends JedisCarpoolBuilder<ClusterBuilder> {
  private final Set<HostAndPort> seeds;
  private int maxRedirects = 5;
  private @Nullable Duration retryTime;
  private CommandFlagsRegistry commandFlags = StaticCommandFlagsRegistry.registry();
  private Duration refreshPeriod = Duration.ofSeconds(30);

  ClusterBuilder(Set<HostAndPort> seeds) {
    this.seeds = seeds;
  }

  /**
   * Sets how many nodes in a row may redirect a command. Default: 5. Other retries are bounded by
   * {@link #maxTotalRetriesDuration}.
   */
  public ClusterBuilder maxRedirects(int maxRedirects) {
    if (maxRedirects < 0) {
      throw new IllegalArgumentException("maxRedirects must not be negative: " + maxRedirects);
    }
    this.maxRedirects = maxRedirects;
    return this;
  }

  /**
   * Sets for how long a command is tried again after connection failures. Default: as in Jedis,
   * five socket timeouts, or one for each of {@link #maxRedirects} if that is more. For a command
   * that finds no connection, a {@code maxWait} set with {@code PoolConfig.Builder} takes its
   * place.
   */
  public ClusterBuilder maxTotalRetriesDuration(Duration duration) {
    if (duration.isNegative()) {
      throw new IllegalArgumentException(
          "maxTotalRetriesDuration must not be negative: " + duration);
    }
    this.retryTime = duration;
    return this;
  }

  /**
   * Sets how often the slot map is read when no redirect or failure calls for it, which is how
   * replicas that join or leave are noticed. Default: 30 seconds.
   */
  public ClusterBuilder topologyRefreshPeriod(Duration period) {
    if (period.isNegative() || period.isZero()) {
      throw new IllegalArgumentException("topologyRefreshPeriod must be positive: " + period);
    }
    this.refreshPeriod = period;
    return this;
  }

  /** Sets what tells Jedis which commands go to all nodes, and how to join their replies. */
  public ClusterBuilder commandFlags(CommandFlagsRegistry commandFlags) {
    this.commandFlags = Objects.requireNonNull(commandFlags, "commandFlags");
    return this;
  }

  /**
   * Reads the slot map from a seed, and returns a {@code RedisClusterClient}.
   *
   * @throws JedisClusterOperationException if no seed is a reachable node of a working cluster
   * @throws IllegalArgumentException if the settings contradict each other
   */
  public RedisClusterClient client() {
    Fleet fleet = clientFleet(UnaryOperator.identity());
    return build(fleet, () -> client(fleet, RedisClusterClient.builder()));
  }

  /** As {@link #client}, for code that needs the older {@code JedisCluster}. */
  @SuppressWarnings("deprecation") // Jedis has deprecated the type, and programs still use it.
  public JedisCluster jedisCluster() {
    Fleet fleet = clientFleet(UnaryOperator.identity());
    return build(fleet, () -> client(fleet, JedisCluster.builder()));
  }

  private <C> C client(Fleet fleet, ClusterClientBuilder<C> jedis) {
    long period = TimeUnit.NANOSECONDS.convert(refreshPeriod);
    RetryLimits limits = RetryLimits.of(maxRedirects, retryTime, fleet.client().socketTimeout());
    ClusterProvider provider = ClusterProvider.open(fleet, seeds, limits, period);
    return jedis
        .nodes(seeds)
        .clientConfig(settled(fleet))
        .connectionProvider(provider)
        .commandFlags(commandFlags)
        .commandExecutor(new ClusterExecutor(provider, commandFlags))
        .build();
  }

  @Override
  ClusterBuilder self() {
    return this;
  }
}
