package dev.carpool.lettuce;

import static java.util.Objects.requireNonNull;

import dev.carpool.Carpool;
import dev.carpool.PoolConfig;
import dev.carpool.Sharing;
import dev.carpool.lettuce.internal.client.GuardedClient;
import dev.carpool.lettuce.internal.client.GuardedClusterClient;
import dev.carpool.lettuce.internal.client.Supervisor;
import dev.carpool.lettuce.internal.pool.ConnectionPool;
import dev.carpool.redis.CommandCatalog;
import dev.carpool.redis.time.Nanos;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.resource.ClientResources;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A Lettuce client whose every connection has Carpool's deadlines and watchdog. It is for what
 * {@link LettuceCarpool} does not build: pub/sub, primary/replica, listeners, and frameworks that
 * open connections themselves.
 *
 * <p>Each factory takes the resources whose threads to use, which are left running at the end, or
 * null for threads of the client's own.
 *
 * @param <L> the kind of Lettuce client
 */
public final class CarpoolClient<L extends AbstractRedisClient> implements AutoCloseable {
  /** The command timeout of a {@link RedisURI} that was given none. */
  public static final Duration DEFAULT_TIMEOUT = RedisURI.DEFAULT_TIMEOUT_DURATION;

  private final L lettuce;
  private final Supervisor supervisor;

  private CarpoolClient(L lettuce, Supervisor supervisor) {
    this.lettuce = lettuce;
    this.supervisor = supervisor;
  }

  /** Returns a client for one server, or for the primary that the URI's Sentinels name. */
  public static CarpoolClient<RedisClient> of(
      RedisURI uri, ClientOptions options, @Nullable ClientResources resources) {
    return builder().options(options).resources(resources).of(uri);
  }

  /** Returns a client for {@code MasterReplica.connect}, given the Sentinels or any one node. */
  public static CarpoolClient<RedisClient> primaryReplica(
      RedisURI node, ClientOptions options, @Nullable ClientResources resources) {
    return builder().options(options).resources(resources).primaryReplica(node);
  }

  /** Returns a client for a cluster. */
  public static CarpoolClient<RedisClusterClient> cluster(
      List<RedisURI> seeds, ClientOptions options, @Nullable ClientResources resources) {
    return builder().options(options).resources(resources).cluster(seeds);
  }

  /** Starts a builder, for a client that needs more settings than the factories take. */
  public static Builder builder() {
    return new Builder();
  }

  /** Returns the client. Its options are settled, and must not be set again. */
  public L lettuce() {
    return lettuce;
  }

  /**
   * Opens a pool. Closing it leaves the client open.
   *
   * @param connect opens one connection from {@link #lettuce}; it runs on a thread of the pool
   * @param <C> {@code StatefulRedisConnection}, {@code StatefulRedisMasterReplicaConnection} or
   *     {@code StatefulRedisClusterConnection}
   */
  public <C extends StatefulConnection<?, ?>> Carpool<C> pool(
      Supplier<? extends CompletionStage<? extends C>> connect, PoolConfig config) {
    return new ConnectionPool<>(supervisor, connect, config, null);
  }

  /** As {@link #pool}, for a pool that shuts the client down after its last connection. */
  <C extends StatefulConnection<?, ?>> Carpool<C> owningPool(
      Supplier<? extends CompletionStage<? extends C>> connect, PoolConfig config) {
    return new ConnectionPool<>(supervisor, connect, config, lettuce::shutdownAsync);
  }

  /** Returns the traffic of all the client's connections; a round trip is one flush. */
  public Sharing sharing() {
    return supervisor.sharing();
  }

  /**
   * Sets what else to do when a write has met a replica, beside reconnecting. It runs on an event
   * loop, a few times a second at most.
   */
  public void whenDemoted(Runnable listener) {
    supervisor.roster().whenDemoted(listener);
  }

  /** Shuts the client down, with all its connections. */
  @Override
  public void close() {
    lettuce.shutdown();
  }

  /** The settings of a client. A builder can build any number of times. */
  public static final class Builder {
    private ClientOptions options = ClientOptions.create();
    private @Nullable ClientResources resources;
    private List<String> reads = List.of();
    private List<String> writes = List.of();

    private Builder() {}

    /** Sets Lettuce's options. */
    public Builder options(ClientOptions options) {
      this.options = requireNonNull(options, "options");
      return this;
    }

    /** Sets whose threads to use, or null for threads of the client's own. */
    public Builder resources(@Nullable ClientResources resources) {
      this.resources = resources;
      return this;
    }

    /** As {@link LettuceCarpool#readCommands}. */
    public Builder readCommands(String... names) {
      this.reads = Stream.of(names).map(CommandCatalog::declarable).toList();
      return this;
    }

    /** As {@link LettuceCarpool#writeCommands}. */
    public Builder writeCommands(String... names) {
      this.writes = Stream.of(names).map(CommandCatalog::declarable).toList();
      return this;
    }

    /** Returns a client for one server, or for the primary that the URI's Sentinels name. */
    public CarpoolClient<RedisClient> of(RedisURI uri) {
      GuardedClient client = GuardedClient.create(resources, options, uri, false, newCatalog());
      return new CarpoolClient<>(client, client.supervisor());
    }

    /** Returns a client for {@code MasterReplica.connect}, given the Sentinels or any one node. */
    public CarpoolClient<RedisClient> primaryReplica(RedisURI node) {
      GuardedClient client = GuardedClient.create(resources, options, node, true, newCatalog());
      return new CarpoolClient<>(client, client.supervisor());
    }

    /** Returns a client for a cluster. */
    public CarpoolClient<RedisClusterClient> cluster(List<RedisURI> seeds) {
      if (seeds.isEmpty()) {
        throw new IllegalArgumentException("A cluster needs the address of at least one node");
      }
      GuardedClusterClient client =
          GuardedClusterClient.create(resources, options, seeds, newCatalog());
      return new CarpoolClient<>(client, client.supervisor());
    }

    private CommandCatalog newCatalog() {
      return new CommandCatalog(reads, writes, Nanos::now);
    }
  }
}
