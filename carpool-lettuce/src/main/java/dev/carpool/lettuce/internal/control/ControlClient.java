package dev.carpool.lettuce.internal.control;

import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.spi.EventConnection;
import dev.carpool.redis.spi.Reply;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.MaintNotificationsConfig;
import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.ProtocolKeyword;
import io.lettuce.core.protocol.ProtocolVersion;
import io.lettuce.core.resource.ClientResources;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Opens {@link ControlConnection}s. Their handshake is AUTH alone, if there are credentials: a
 * proxy may close the connection on anything else, and a busy server refuses SELECT.
 */
public final class ControlClient {
  /** How long a connection waits for a reply, unless it is given a timeout. */
  public static final Duration LONGEST_SILENCE = Duration.ofSeconds(5);

  private final RedisClient client;
  // Lettuce logs a warning for each connection that its shutdown finds still closing.
  private final Map<Connection, CompletableFuture<?>> closing = new ConcurrentHashMap<>();

  /** Takes the threads, and the TLS and socket options. */
  public ControlClient(ClientResources resources, ClientOptions users) {
    this.client = RedisClient.create(resources);
    this.client.setOptions(
        ClientOptions.builder()
            .sslOptions(users.getSslOptions())
            .socketOptions(users.getSocketOptions())
            .protocolVersion(ProtocolVersion.RESP2)
            .pingBeforeActivateConnection(false)
            .maintNotificationsConfig(MaintNotificationsConfig.disabled())
            .autoReconnect(false)
            .timeoutOptions(TimeoutOptions.enabled())
            .build());
  }

  /** Returns the way to the URI's host or Unix socket. Its Sentinels are not asked. */
  public ControlConnection.Connector connector(RedisURI server) {
    return connector(server, LONGEST_SILENCE);
  }

  /** As {@link #connector(RedisURI)}, with the given time for each reply. */
  public ControlConnection.Connector connector(RedisURI server, Duration timeout) {
    return () ->
        open(server, timeout, bare -> client.connectAsync(ByteArrayCodec.INSTANCE, bare))
            .thenApply(Connection::new);
  }

  /** Returns the way to an address, with the credentials and TLS settings of the URI. */
  public ControlConnection.Connector connector(RedisURI settings, String host, int port) {
    return connector(at(settings, host, port));
  }

  /** Returns the URI of an address, with the credentials, TLS settings and timeout of another. */
  public static RedisURI at(RedisURI settings, String host, int port) {
    return RedisURI.Builder.redis(host, port)
        .withSsl(settings)
        .withAuthentication(settings)
        .withTimeout(settings.getTimeout())
        .build();
  }

  /** Opens a connection that can subscribe. */
  public CompletionStage<EventConnection> listen(
      RedisURI server, Duration timeout, EventConnection.Listener listener) {
    return open(server, timeout, bare -> client.connectPubSubAsync(ByteArrayCodec.INSTANCE, bare))
        .thenApply(link -> new EventLink(link, new Connection(link), listener));
  }

  /** A server without a password refuses one in AUTH, but not in the HELLO that Lettuce prefers. */
  private static <C> CompletionStage<C> open(
      RedisURI server, Duration timeout, Function<RedisURI, CompletionStage<C>> connect) {
    return CompletableFuture.completedFuture(server)
        .thenCompose(_ -> connect.apply(bare(server, timeout)))
        .exceptionallyCompose(failure -> {
          if (!wantsNoPassword(failure)) {
            return CompletableFuture.failedFuture(failure);
          }
          RedisURI.Builder anonymous =
              server.getSocket() != null
                  ? RedisURI.Builder.socket(server.getSocket())
                  : RedisURI.Builder.redis(server.getHost(), server.getPort()).withSsl(server);
          return connect.apply(bare(anonymous.build(), timeout));
        });
  }

  private static boolean wantsNoPassword(@Nullable Throwable failure) {
    return failure != null
        && (String.valueOf(failure.getMessage()).contains("without any password configured")
            || wantsNoPassword(failure.getCause()));
  }

  private static RedisURI bare(RedisURI server, Duration timeout) {
    RedisURI bare = RedisURI.builder(server).withTimeout(timeout).withDatabase(0).build();
    bare.setClientName(null);
    bare.setLibraryName("");
    bare.setLibraryVersion("");
    return bare;
  }

  /** Closes the connections that are still open. */
  public CompletableFuture<Void> shutdown() {
    return CompletableFuture.allOf(closing.values().toArray(CompletableFuture<?>[]::new))
        .handle((_, _) -> client)
        .thenCompose(RedisClient::shutdownAsync);
  }

  private final class Connection implements ControlConnection {
    private final StatefulRedisConnection<byte[], byte[]> connection;
    private final AtomicBoolean closed = new AtomicBoolean();

    Connection(StatefulRedisConnection<byte[], byte[]> connection) {
      this.connection = connection;
    }

    @Override
    public CompletionStage<Reply> ask(List<byte[]> command) {
      CommandArgs<byte[], byte[]> arguments = new CommandArgs<>(ByteArrayCodec.INSTANCE);
      command.subList(1, command.size()).forEach(arguments::add);
      AsyncCommand<byte[], byte[], Reply> reply =
          new AsyncCommand<>(new Command<>(new Name(command.get(0)), new ReplyOutput(), arguments));
      try {
        connection.dispatch(reply);
      } catch (RuntimeException shutDown) {
        reply.completeExceptionally(shutDown);
      }
      return reply;
    }

    @Override
    public void close() {
      if (closed.compareAndSet(false, true)
          && !(connection instanceof RedisChannelHandler<?, ?> handler && handler.isClosed())) {
        CompletableFuture<?> done = connection.closeAsync();
        closing.put(this, done);
        var _ = done.whenComplete((_, _) -> closing.remove(this));
      }
    }
  }

  private static final class Name implements ProtocolKeyword {
    private final byte[] bytes;

    Name(byte[] bytes) {
      this.bytes = bytes;
    }

    @Override
    public byte[] getBytes() {
      return bytes;
    }

    @Override
    public String toString() {
      return new String(bytes, StandardCharsets.US_ASCII);
    }
  }
}
