package dev.carpool.spring.internal;

import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.api.StatefulConnection;
import io.netty.util.concurrent.FastThreadLocalThread;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.data.redis.RedisConnectionFailureException;
import reactor.core.scheduler.Schedulers;

/**
 * Holds the connection that all threads share. Those who arrive while it is being opened wait for
 * that one attempt together, where under a lock each would make its own in turn.
 */
public final class SharedSlot {
  private static final Logger LOG = LoggerFactory.getLogger(SharedSlot.class);

  // Beyond its timeouts, a first connect takes time to load classes.
  private static final Duration SET_UP_ALLOWANCE = Duration.ofSeconds(5);

  private final Supplier<CompletionStage<StatefulConnection<?, ?>>> connect;
  private final @Nullable Duration longestConnect;
  private final AtomicReference<@Nullable CompletableFuture<StatefulConnection<?, ?>>> current =
      new AtomicReference<>();
  // The last one to be replaced stays open, for the callers that took it before.
  private final AtomicReference<@Nullable CompletableFuture<StatefulConnection<?, ?>>> replaced =
      new AtomicReference<>();
  private final AtomicReference<@Nullable CompletableFuture<Boolean>> replacing =
      new AtomicReference<>();

  SharedSlot(
      Supplier<CompletionStage<StatefulConnection<?, ?>>> connect,
      Duration connectTimeout,
      Duration commandTimeout) {
    this.connect = connect;
    this.longestConnect =
        connectTimeout.isZero() || commandTimeout.isZero()
            ? null
            : connectTimeout.plus(commandTimeout).plus(SET_UP_ALLOWANCE);
  }

  /** Returns the connection, opening it if there is none. */
  public StatefulConnection<?, ?> get() {
    return await(attemptSinceNow());
  }

  /** As {@link #get}, after a PING. A connection that does not answer it is replaced. */
  public StatefulConnection<?, ?> validated() {
    CompletableFuture<StatefulConnection<?, ?>> attempt = attemptSinceNow();
    StatefulConnection<?, ?> connection = await(attempt);
    // An event loop must not wait, least of all for a reply that it would have to read itself.
    if (isEventLoop() || Thread.currentThread().isInterrupted()) {
      return connection;
    }
    boolean silent = false;
    if (connection.isOpen()) {
      Optional<Throwable> failure =
          await(LettuceConnections.ping(connection).handle((_, e) -> Optional.ofNullable(e)));
      if (failure.isEmpty()) {
        return connection;
      }
      LOG.debug("The shared connection failed validation", failure.get());
      Throwable cause = failure.get().getCause();
      silent = cause instanceof RedisCommandTimeoutException || cause instanceof TimeoutException;
    }
    try {
      await(replace(attempt));
    } catch (RedisConnectionFailureException e) {
      if (silent || !reconnects(connection)) {
        throw e;
      }
      // The caller's command waits for the reconnect, as it does on Spring's pool.
    }
    return get();
  }

  private static boolean reconnects(StatefulConnection<?, ?> connection) {
    return !((RedisChannelHandler<?, ?>) connection).isClosed()
        && connection.getOptions().isAutoReconnect();
  }

  /** Has the next caller open another connection. */
  public void reset() {
    keepAsReplaced(current.getAndSet(null));
  }

  private void keepAsReplaced(@Nullable CompletableFuture<StatefulConnection<?, ?>> old) {
    var older = old == null ? null : replaced.getAndSet(old);
    if (older != null) {
      var _ = older.thenAccept(LettuceConnections::closeAfterReplies);
    }
  }

  void close() {
    close(current.getAndSet(null));
    close(replaced.getAndSet(null));
  }

  /** Replaces the connection in the background, since a caller may be an event loop. */
  void renew() {
    CompletableFuture<StatefulConnection<?, ?>> old = current.get();
    if (old != null && old.isDone()) {
      var _ = replace(old);
    }
  }

  /** Opens one successor at a time, which takes over only if it reaches a primary. */
  private CompletableFuture<Boolean> replace(CompletableFuture<StatefulConnection<?, ?>> old) {
    CompletableFuture<Boolean> mine = new CompletableFuture<>();
    CompletableFuture<Boolean> running = replacing.compareAndExchange(null, mine);
    if (running != null) {
      return running;
    }
    CompletableFuture<StatefulConnection<?, ?>> fresh = open();
    var _ =
        fresh
            .thenCompose(LettuceConnections::ping)
            .whenComplete((_, failure) -> {
              if (failure == null && current.compareAndSet(old, fresh)) {
                keepAsReplaced(old);
              } else {
                close(fresh);
              }
              replacing.set(null);
              settle(mine, true, failure);
            });
    return mine;
  }

  private static <T> void settle(
      CompletableFuture<T> future, T value, @Nullable Throwable failure) {
    if (failure == null) {
      future.complete(value);
    } else {
      future.completeExceptionally(failure);
    }
  }

  /** Connects through a future, so that what the connect throws reaches everyone who waits. */
  private CompletableFuture<StatefulConnection<?, ?>> open() {
    return CompletableFuture.completedFuture(connect).thenCompose(Supplier::get);
  }

  /** An attempt that began before the caller came may serve it, but does not fail it. */
  private CompletableFuture<StatefulConnection<?, ?>> attemptSinceNow() {
    CompletableFuture<StatefulConnection<?, ?>> earlier = current.get();
    if (earlier != null && !earlier.isDone()) {
      await(earlier.handle((_, _) -> true));
    }
    return attempt();
  }

  private CompletableFuture<StatefulConnection<?, ?>> attempt() {
    while (true) {
      CompletableFuture<StatefulConnection<?, ?>> seen = current.get();
      if (seen != null && !seen.isCompletedExceptionally()) {
        return seen;
      }
      CompletableFuture<StatefulConnection<?, ?>> mine = new CompletableFuture<>();
      if (current.compareAndSet(seen, mine)) {
        var _ = open().whenComplete((connection, failure) -> settle(mine, connection, failure));
        return mine;
      }
    }
  }

  private <T> T await(CompletableFuture<T> open) {
    try {
      // The connect keeps its own time, unless this is the very event loop that it needs.
      return longestConnect != null && Thread.currentThread() instanceof FastThreadLocalThread
          ? open.get(TimeUnit.NANOSECONDS.convert(longestConnect), TimeUnit.NANOSECONDS)
          : open.get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new RedisConnectionFailureException("Interrupted while connecting to Redis", e);
    } catch (ExecutionException e) {
      throw new RedisConnectionFailureException("Unable to connect to Redis", e.getCause());
    } catch (TimeoutException e) {
      throw new RedisConnectionFailureException("Unable to connect to Redis from an event loop", e);
    }
  }

  private static boolean isEventLoop() {
    return Thread.currentThread() instanceof FastThreadLocalThread
        || Schedulers.isInNonBlockingThread();
  }

  private static void close(@Nullable CompletableFuture<StatefulConnection<?, ?>> attempt) {
    if (attempt != null) {
      var _ = attempt.thenCompose(StatefulConnection::closeAsync);
    }
  }
}
