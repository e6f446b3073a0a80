package dev.carpool.lettuce.internal.control;

import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.spi.Reply;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.MaintNotificationsConfig;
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
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Opens {@link ControlConnection}s. Their handshake is AUTH alone, if there are credentials: a
 * proxy may close the connection on anything else, and a busy server refuses SELECT.
 */
public final class ControlClient {
  private static final Duration LONGEST_SILENCE = Duration.ofSeconds(5);

  private final RedisClient client;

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
    RedisURI bare = RedisURI.builder(server).withTimeout(LONGEST_SILENCE).withDatabase(0).build();
    bare.setClientName(null);
    bare.setLibraryName("");
    bare.setLibraryVersion("");
    return () -> connect(bare);
  }

  /** Returns the way to an address, with the credentials and TLS settings of the URI. */
  public ControlConnection.Connector connector(RedisURI settings, String host, int port) {
    RedisURI.Builder server = RedisURI.Builder.redis(host, port).withSsl(settings);
    return connector(server.withAuthentication(settings).build());
  }

  private CompletionStage<ControlConnection> connect(RedisURI server) {
    try {
      return client.connectAsync(ByteArrayCodec.INSTANCE, server).thenApply(Connection::new);
    } catch (RuntimeException shutDown) {
      return CompletableFuture.failedFuture(shutDown);
    }
  }

  /** Closes the connections that are still open. */
  public CompletableFuture<Void> shutdown() {
    return client.shutdownAsync();
  }

  private static final class Connection implements ControlConnection {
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
      if (closed.compareAndSet(false, true)) {
        var _ = connection.closeAsync();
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
