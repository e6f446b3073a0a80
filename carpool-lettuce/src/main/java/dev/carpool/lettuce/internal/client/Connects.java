package dev.carpool.lettuce.internal.client;

import dev.carpool.lettuce.internal.socket.AddressFallback;
import dev.carpool.redis.ErrorReply;
import io.lettuce.core.ConnectionBuilder;
import io.lettuce.core.ConnectionFuture;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.StatefulRedisConnectionImpl;
import io.lettuce.core.internal.Exceptions;
import io.netty.channel.Channel;
import io.netty.util.AttributeKey;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/** What Carpool adds to a connection's first connect. */
public final class Connects {
  private static final AttributeKey<Supplier<RedisURI>> SETTINGS =
      AttributeKey.valueOf(Connects.class, "settings");

  private static final AttributeKey<AtomicBoolean> REPEAT =
      AttributeKey.valueOf(Connects.class, "repeat");

  // Each may land on the one busy thread of a server that has several.
  private static final int MOST_REPEATS = 5;

  private Connects() {}

  /** Connects, and does so again if the server answers elsewhere than on this socket. */
  static <T> ConnectionFuture<T> open(
      ConnectionBuilder builder, Supplier<ConnectionFuture<T>> connect) {
    if (builder.getRedisURI() != null) {
      builder.bootstrap().attr(SETTINGS, () -> withPresentCredentials(builder));
    }
    AtomicBoolean repeat = new AtomicBoolean();
    builder.bootstrap().attr(REPEAT, repeat);
    ConnectionFuture<T> first = connect.get();
    CompletableFuture<T> outcome = repeated(first, connect, repeat, MOST_REPEATS);
    // Only a future that is derived from Lettuce's knows the address, once that is resolved.
    return first.handle((_, _) -> true).thenCompose(_ -> outcome);
  }

  private static <T> CompletableFuture<T> repeated(
      ConnectionFuture<T> attempt,
      Supplier<ConnectionFuture<T>> connect,
      AtomicBoolean repeat,
      int left) {
    return attempt
        .toCompletableFuture()
        .exceptionallyCompose(failure ->
            left > 0
                    && (repeat.getAndSet(false)
                        || Exceptions.unwrap(failure) instanceof AddressFallback.Superseded)
                ? repeated(connect.get(), connect, repeat, left - 1)
                : CompletableFuture.failedFuture(failure));
  }

  /** Says that the socket is about to be closed in its handshake, though the server answers. */
  public static void worthRepeating(Channel socket) {
    AtomicBoolean repeat = socket.attr(REPEAT).get();
    if (repeat != null) {
      repeat.set(true);
    }
  }

  /** Returns the TLS settings and the credentials of a socket's connection. */
  static RedisURI settingsOf(Channel socket, RedisURI otherwise) {
    Supplier<RedisURI> settings = socket.attr(SETTINGS).get();
    return settings == null ? otherwise : settings.get();
  }

  /** They are no longer the URI's once the user has called {@code auth}. */
  @SuppressWarnings("deprecation") // The one kind of provider that both 7.8 and 7.9 have.
  private static RedisURI withPresentCredentials(ConnectionBuilder builder) {
    RedisURI settings = Uris.copy(builder.getRedisURI());
    if (builder.connection() instanceof StatefulRedisConnectionImpl<?, ?> connection
        && connection.getConnectionState().getCredentialsProvider() != null) {
      settings.setCredentialsProvider(connection.getConnectionState().getCredentialsProvider());
    }
    return settings;
  }

  /** Returns a connect's failure as Lettuce throws it, but quotes a server that refused. */
  public static RuntimeException explain(Exception failure) {
    RuntimeException thrown = Exceptions.bubble(failure);
    // Lettuce hides the failure to find an address, as through Sentinels, in one without a message.
    if (thrown.getMessage() == null
        && thrown.getCause() != null
        && Exceptions.unwrap(thrown.getCause()) instanceof RedisConnectionException hidden) {
      return hidden;
    }
    Throwable root = thrown;
    while (root.getCause() != null) {
      root = root.getCause();
    }
    return thrown instanceof RedisConnectionException
            && root instanceof RedisCommandExecutionException
        ? new RedisConnectionException(
            thrown.getMessage()
                + ": the server refused the handshake: "
                + ErrorReply.withoutArguments(root.getMessage()),
            thrown.getCause())
        : thrown;
  }
}
