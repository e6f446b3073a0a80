package dev.carpool.comparison.run;

import static dev.carpool.launcher.ReservedPort.HOST;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.ClusterTopologyRefreshOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.Delay;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Another service on the same servers. It sends the messages that the applications listen for, and
 * reads what they wrote. It runs on stock Lettuce, past any proxy.
 */
public final class Peer implements AutoCloseable {
  private static final Duration RETRY = Duration.ofMillis(250);

  private final ClientResources resources =
      ClientResources.builder().reconnectDelay(Delay.constant(RETRY)).build();
  private @Nullable AbstractRedisClient client;
  private volatile @Nullable RedisClusterAsyncCommands<String, String> redis;

  /** Connects to one server. */
  public void connect(RedisURI server) {
    var standalone = RedisClient.create(resources, server);
    client = standalone;
    redis = standalone.connect().async();
  }

  public void connectToCluster(List<Integer> ports) {
    List<RedisURI> seeds = ports.stream().map(port -> RedisURI.create(HOST, port)).toList();
    var cluster = RedisClusterClient.create(resources, seeds);
    var refresh = ClusterTopologyRefreshOptions.builder().adaptiveRefreshTriggersTimeout(RETRY);
    cluster.setOptions(
        ClusterClientOptions.builder().topologyRefreshOptions(refresh.build()).build());
    client = cluster;
    redis = cluster.connect().async();
  }

  /** Sends nothing until the next connect. */
  public void disconnect() {
    redis = null;
    if (client != null) {
      // Lettuce's shutdown can hang after the loss of a cluster's node.
      client.shutdownAsync().completeOnTimeout(null, 2, TimeUnit.SECONDS).join();
    }
  }

  <T> CompletableFuture<T> send(
      Function<RedisClusterAsyncCommands<String, String>, CompletionStage<T>> command) {
    RedisClusterAsyncCommands<String, String> connected = redis;
    return connected == null
        ? CompletableFuture.failedFuture(new IllegalStateException("The peer is disconnected"))
        : command.apply(connected).toCompletableFuture();
  }

  <T> T ask(Function<RedisClusterAsyncCommands<String, String>, CompletionStage<T>> command) {
    return send(command).orTimeout(30, TimeUnit.SECONDS).join();
  }

  @Override
  public void close() {
    disconnect();
    resources.shutdown(0, 2, TimeUnit.SECONDS).syncUninterruptibly();
  }
}
