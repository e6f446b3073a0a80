package dev.carpool.lettuce.internal.socket;

import dev.carpool.lettuce.internal.client.Uris;
import dev.carpool.lettuce.internal.time.Timeouts;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.async.RedisAsyncCommands;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.resource.ClientResources;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** Finds out, on a plain connection of its own, whether a reconnect would reach a live server. */
public final class Prober {
  private final RedisClient client;
  private final RedisURI uri;
  private final boolean byNode;

  /** With {@code byNode}, the URI gives only the settings and each probe brings its address. */
  public Prober(ClientResources resources, ClientOptions options, RedisURI uri, boolean byNode) {
    this.client = RedisClient.create(resources);
    this.client.setOptions(
        options.mutate().autoReconnect(false).timeoutOptions(TimeoutOptions.enabled()).build());
    this.uri = Uris.withTimeout(uri, Timeouts.DEFAULT_CONNECT);
    this.byNode = byNode;
  }

  public CompletionStage<Boolean> isServing(@Nullable SocketAddress peer) {
    RedisURI target =
        byNode && peer instanceof InetSocketAddress node
            ? RedisURI.builder(uri).withHost(node.getHostString()).withPort(node.getPort()).build()
            : uri;
    return client
        .connectAsync(StringCodec.ASCII, target)
        .thenCompose(
            connection ->
                serves(connection.async())
                    .thenCompose(serving -> connection.closeAsync().thenApply(closed -> serving)))
        .exceptionally(unreachable -> false);
  }

  /**
   * CLIENT PAUSE WRITE, as in a managed failover, lets PING through and holds a script like a
   * write; any reply to that will do. A server in a long script answers BUSY to the PING.
   */
  private static CompletionStage<Boolean> serves(RedisAsyncCommands<String, String> server) {
    return server
        .eval("return 0", ScriptOutputType.INTEGER)
        .handle((zero, error) -> error == null || error instanceof RedisCommandExecutionException)
        .thenCompose(
            answered ->
                answered
                    ? server
                        .ping()
                        .handle(
                            (pong, error) -> error == null || Ping.showsService(error.getMessage()))
                    : CompletableFuture.completedFuture(false));
  }

  public CompletableFuture<Void> shutdown() {
    return client.shutdownAsync();
  }
}
