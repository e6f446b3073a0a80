package dev.carpool.lettuce.internal.client;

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
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.json.JsonParser;
import io.lettuce.core.protocol.PushHandler;
import io.lettuce.core.resource.ClientResources;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The client for a cluster. It reads the topology again while a node's commands cannot leave. */
public final class GuardedClusterClient extends RedisClusterClient {
  private static final long REFRESH_GAP_MILLIS = 500;

  private final Supervisor supervisor;
  private final AtomicBoolean refreshing = new AtomicBoolean();

  private GuardedClusterClient(Supervisor supervisor, List<RedisURI> seeds) {
    super(supervisor.resources(), seeds);
    this.supervisor = supervisor;
    supervisor.takeCommandListenersFrom(this::getCommandListeners);
    setOptions((ClusterClientOptions) supervisor.options());
    supervisor.whenTopologySuspect(this::refreshSoon);
  }

  /** Makes a client, with threads of its own if it is given none. */
  public static GuardedClusterClient create(
      @Nullable ClientResources resources,
      ClientOptions usersOptions,
      List<RedisURI> usersSeeds,
      CommandCatalog catalog) {
    ClientOptions options = GuardedSetup.forCluster(usersOptions);
    List<RedisURI> seeds = usersSeeds.stream().map(Uris::withDefaultTimeout).toList();
    return new GuardedClusterClient(
        new Supervisor(resources, options, seeds.get(0), true, catalog), seeds);
  }

  /** Returns what the client's connections have in common. */
  public Supervisor supervisor() {
    return supervisor;
  }

  /** Lettuce's own refresh waits for five failed reconnects, which a frozen node makes slow. */
  @SuppressWarnings("FutureReturnValueIgnored") // A failed refresh is tried again on the next sign.
  private void refreshSoon() {
    if (!refreshing.get() && refreshing.compareAndSet(false, true)) {
      CompletableFuture.completedFuture(null)
          .thenComposeAsync(start -> refreshPartitionsAsync(), getResources().eventExecutorGroup())
          .thenRun(this::abandonFailedNodes)
          .whenComplete((done, failure) ->
              getResources()
                  .timer()
                  .newTimeout(
                      due -> refreshing.set(false), REFRESH_GAP_MILLIS, TimeUnit.MILLISECONDS));
    }
  }

  /**
   * A failed node stays in the topology, so Lettuce would wait for it after its slots have moved.
   */
  private void abandonFailedNodes() {
    for (RedisClusterNode node : getPartitions()) {
      if (node.is(RedisClusterNode.NodeFlag.FAIL) && node.hasNoSlots()) {
        supervisor.roster().abandon(node.getUri());
      }
    }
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
    supervisor.whenTopologySuspect(() -> {});
    return supervisor.shutdownAfter(super.shutdownAsync(quietPeriod, timeout, unit));
  }
}
