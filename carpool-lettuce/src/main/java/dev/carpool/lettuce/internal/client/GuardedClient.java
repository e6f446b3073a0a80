package dev.carpool.lettuce.internal.client;

import dev.carpool.lettuce.internal.topology.SentinelRoute;
import dev.carpool.redis.CommandCatalog;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.ConnectionBuilder;
import io.lettuce.core.ConnectionFuture;
import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisChannelWriter;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.StatefulRedisConnectionImpl;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.protocol.PushHandler;
import io.lettuce.core.pubsub.PubSubEndpoint;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnectionImpl;
import io.lettuce.core.resource.ClientResources;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** The client for one server, for a primary that Sentinels name, or for a fixed set of nodes. */
public final class GuardedClient extends RedisClient {
  private final Supervisor supervisor;

  private GuardedClient(Supervisor supervisor, RedisURI uri, boolean byNode) {
    super(supervisor.resources(), uri);
    this.supervisor = supervisor;
    supervisor.takeCommandListenersFrom(this::getCommandListeners);
    setOptions(supervisor.options());
    if (uri.getSentinelMasterId() != null && !uri.getSentinels().isEmpty()) {
      supervisor.follow(new SentinelRoute(supervisor, uri, byNode));
    }
  }

  /**
   * Makes a client, with threads of its own if it is given none. With {@code byNode}, it is to
   * connect to several servers, and the URI is any one of them.
   */
  public static GuardedClient create(
      @Nullable ClientResources resources,
      ClientOptions options,
      RedisURI usersUri,
      boolean byNode,
      CommandCatalog catalog) {
    RedisURI uri = Uris.copy(usersUri);
    return new GuardedClient(new Supervisor(resources, options, uri, byNode, catalog), uri, byNode);
  }

  /** Returns what the client's connections have in common. */
  public Supervisor supervisor() {
    return supervisor;
  }

  @Override
  protected <K, V> StatefulRedisConnectionImpl<K, V> newStatefulRedisConnection(
      RedisChannelWriter writer, PushHandler endpoint, RedisCodec<K, V> codec, Duration timeout) {
    return new GuardedConnection<>(supervisor, writer, endpoint, codec, timeout);
  }

  @Override
  protected <K, V> StatefulRedisPubSubConnectionImpl<K, V> newStatefulRedisPubSubConnection(
      PubSubEndpoint<K, V> endpoint,
      RedisChannelWriter writer,
      RedisCodec<K, V> codec,
      Duration timeout) {
    return new GuardedPubSubConnection<>(supervisor, endpoint, codec, timeout);
  }

  @Override
  protected <K, V, T extends RedisChannelHandler<K, V>> ConnectionFuture<T> initializeChannelAsync(
      ConnectionBuilder builder) {
    return Connects.open(builder, () -> super.<K, V, T>initializeChannelAsync(builder));
  }

  /** Lettuce subscribes to this for each connect and reconnect. */
  @Override
  protected Mono<SocketAddress> getSocketAddress(RedisURI settings) {
    SentinelRoute sentinels = supervisor.sentinels();
    Mono<SocketAddress> lettuces = super.getSocketAddress(settings);
    return sentinels == null
        ? lettuces
        : Mono.defer(() -> Mono.fromCompletionStage(sentinels.addressFor(settings)))
            .flatMap(Mono::justOrEmpty)
            .switchIfEmpty(lettuces);
  }

  @Override
  public CompletableFuture<Void> shutdownAsync(long quietPeriod, long timeout, TimeUnit unit) {
    SentinelRoute sentinels = supervisor.sentinels();
    if (sentinels != null) {
      sentinels.close();
    }
    return supervisor.shutdownAfter(super.shutdownAsync(quietPeriod, timeout, unit));
  }
}
