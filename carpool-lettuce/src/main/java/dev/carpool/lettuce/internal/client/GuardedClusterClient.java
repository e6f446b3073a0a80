package dev.carpool.lettuce.internal.client;

import dev.carpool.lettuce.internal.topology.ClusterWatch;
import dev.carpool.redis.CommandCatalog;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.ConnectionBuilder;
import io.lettuce.core.ConnectionFuture;
import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisChannelWriter;
import io.lettuce.core.RedisURI;
import io.lettuce.core.StatefulRedisConnectionImpl;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.ClusterPushHandler;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.StatefulRedisClusterConnectionImpl;
import io.lettuce.core.cluster.models.partitions.Partitions;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.json.JsonParser;
import io.lettuce.core.protocol.PushHandler;
import io.lettuce.core.resource.ClientResources;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The client for a cluster. It reads the topology again while a node's commands cannot leave. */
public final class GuardedClusterClient extends RedisClusterClient implements ClusterWatch.Client {
  // Bound while Lettuce begins a refresh that is to ask these nodes alone.
  private static final ScopedValue<List<RedisURI>> SOURCES = ScopedValue.newInstance();

  private final Supervisor supervisor;
  private final ClusterWatch watch;
  private volatile boolean loaded;

  private GuardedClusterClient(Supervisor supervisor, List<RedisURI> seeds) {
    super(supervisor.resources(), seeds);
    this.supervisor = supervisor;
    supervisor.takeCommandListenersFrom(this::getCommandListeners);
    setOptions((ClusterClientOptions) supervisor.options());
    this.watch = new ClusterWatch(supervisor, this, seeds);
    supervisor.follow(watch);
  }

  /** Makes a client, with threads of its own if it is given none. */
  public static GuardedClusterClient create(
      @Nullable ClientResources resources,
      ClientOptions usersOptions,
      List<RedisURI> usersSeeds,
      CommandCatalog catalog) {
    ClientOptions options = GuardedSetup.forCluster(usersOptions);
    List<RedisURI> seeds = usersSeeds.stream().map(Uris::copy).toList();
    return new GuardedClusterClient(
        new Supervisor(resources, options, seeds.get(0), true, catalog), seeds);
  }

  /** Returns what the client's connections have in common. */
  public Supervisor supervisor() {
    return supervisor;
  }

  @Override
  public @Nullable Partitions loadedPartitions() {
    return loaded ? getPartitions() : null;
  }

  @Override
  public CompletionStage<?> refreshFrom(List<RedisURI> sources) {
    return ScopedValue.where(SOURCES, sources).call(this::refreshPartitionsAsync);
  }

  @Override
  protected Iterable<RedisURI> getTopologyRefreshSource() {
    return SOURCES.isBound() ? SOURCES.get() : super.getTopologyRefreshSource();
  }

  @Override
  protected boolean useDynamicRefreshSources() {
    return !SOURCES.isBound() && super.useDynamicRefreshSources();
  }

  @Override
  protected CompletableFuture<Partitions> initializePartitions() {
    return super.initializePartitions()
        .thenApply(partitions -> {
          loaded = true;
          return partitions;
        });
  }

  @Override
  protected Partitions determinePartitions(Partitions current, Map<RedisURI, Partitions> views) {
    Partitions chosen = super.determinePartitions(current, views);
    watch.adopt(chosen);
    return chosen;
  }

  @Override
  protected void updatePartitionsInConnections() {
    super.updatePartitionsInConnections();
    watch.reroute(getPartitions());
  }

  @Override
  protected <K, V> StatefulRedisConnectionImpl<K, V> newStatefulRedisConnection(
      RedisChannelWriter writer,
      PushHandler endpoint,
      RedisCodec<K, V> codec,
      Duration timeout,
      Supplier<JsonParser> parser) {
    return new GuardedConnection<>(supervisor, writer, endpoint, codec, timeout);
  }

  @Override
  protected <V, K> StatefulRedisClusterConnectionImpl<K, V> newStatefulRedisClusterConnection(
      RedisChannelWriter writer,
      ClusterPushHandler pushHandler,
      RedisCodec<K, V> codec,
      Duration timeout,
      Supplier<JsonParser> parser) {
    return new GuardedClusterConnection<>(supervisor, writer, pushHandler, codec, timeout);
  }

  @Override
  protected <K, V, T extends RedisChannelHandler<K, V>> ConnectionFuture<T> initializeChannelAsync(
      ConnectionBuilder builder) {
    return Connects.open(builder, () -> super.<K, V, T>initializeChannelAsync(builder));
  }

  @Override
  public CompletableFuture<Void> shutdownAsync(long quietPeriod, long timeout, TimeUnit unit) {
    watch.close();
    return supervisor.shutdownAfter(super.shutdownAsync(quietPeriod, timeout, unit));
  }
}
