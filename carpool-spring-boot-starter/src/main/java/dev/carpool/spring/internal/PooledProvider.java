package dev.carpool.spring.internal;

import dev.carpool.Carpool;
import dev.carpool.Lease;
import dev.carpool.PoolConfig;
import dev.carpool.lettuce.CarpoolClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionProvider;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionProvider.TargetAware;

/**
 * Gives Spring its connections for one codec, from start to stop. Spring asks for a plain {@code
 * StatefulConnection} when it wants one for a moment, and those are pooled. It names a more exact
 * type for those that it keeps (subscribers, Sentinels, the way to a cluster's nodes), which would
 * drain a pool and are opened apart.
 */
public final class PooledProvider
    implements LettuceConnectionProvider, TargetAware, DisposableBean {
  private final LettuceConnectionProvider direct;
  private final CarpoolClient<?> client;
  private final PoolConfig config;
  private final SharedSlot shared;

  // Written under the monitor.
  private volatile @Nullable Carpool<StatefulConnection<?, ?>> pool;
  private boolean destroyed;

  /** Wraps Spring's own provider, which opens a new connection each time. */
  public PooledProvider(
      LettuceConnectionProvider direct,
      CarpoolClient<?> client,
      PoolConfig config,
      Duration commandTimeout) {
    this.direct = direct;
    this.client = client;
    this.config = config;
    Duration connectTimeout = client.lettuce().getOptions().getSocketOptions().getConnectTimeout();
    this.shared = new SharedSlot(this::connect, connectTimeout, commandTimeout);
  }

  private CompletionStage<StatefulConnection<?, ?>> connect() {
    return direct.getConnectionAsync(StatefulConnection.class).thenApply(connection -> connection);
  }

  /** Returns the place of the connection that all threads share. */
  public SharedSlot shared() {
    return shared;
  }

  /** Returns the pool, which is opened on the first call. */
  public Carpool<StatefulConnection<?, ?>> pool() {
    Carpool<StatefulConnection<?, ?>> open = pool;
    return open != null ? open : open();
  }

  private synchronized Carpool<StatefulConnection<?, ?>> open() {
    if (destroyed) {
      throw new IllegalStateException("The connection factory has been stopped");
    }
    if (pool == null) {
      pool = client.pool(this::connect, config);
    }
    return pool;
  }

  /** Returns the pool if it is open. */
  public Optional<Carpool<?>> openPool() {
    return Optional.<Carpool<?>>ofNullable(pool).filter(open -> !open.isClosed());
  }

  /** Replaces every connection, without blocking. */
  public void renew() {
    openPool().ifPresent(Carpool::retireAll);
    shared.renew();
  }

  @Override
  public <T extends StatefulConnection<?, ?>> T getConnection(Class<T> type) {
    return isPooled(type) ? type.cast(pool().borrow().get()) : direct.getConnection(type);
  }

  @Override
  public <T extends StatefulConnection<?, ?>> CompletionStage<T> getConnectionAsync(Class<T> type) {
    return isPooled(type)
        ? pool().borrowAsync().thenApply(Lease::get).thenApply(type::cast)
        : direct.getConnectionAsync(type);
  }

  @Override
  public <T extends StatefulConnection<?, ?>> CompletionStage<T> getConnectionAsync(
      Class<T> type, RedisURI target) {
    return ((TargetAware) direct).getConnectionAsync(type, target);
  }

  private static boolean isPooled(Class<?> type) {
    return type == StatefulConnection.class;
  }

  /**
   * Unlike the default, never waits for replies. A subscriber is released right behind its
   * UNSUBSCRIBE, and its listeners are still to hear the confirmation.
   */
  @Override
  public void release(StatefulConnection<?, ?> connection) {
    if (connection instanceof StatefulRedisPubSubConnection) {
      LettuceConnections.closeAfterReplies(connection);
    } else {
      connection.close();
    }
  }

  @Override
  public CompletableFuture<Void> releaseAsync(StatefulConnection<?, ?> connection) {
    if (connection instanceof StatefulRedisPubSubConnection) {
      release(connection);
      return CompletableFuture.completedFuture(null);
    }
    return connection.closeAsync();
  }

  @Override
  public void destroy() {
    synchronized (this) {
      destroyed = true;
    }
    shared.close();
    openPool().ifPresent(Carpool::close);
  }
}
