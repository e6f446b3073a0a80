package dev.carpool.spring.internal;

import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisException;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.netty.util.concurrent.FastThreadLocalThread;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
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
  private static final long RETRY_GAP_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  // Callers that took a connection just before it was replaced get this long to finish with it.
  private static final long GRACE_SECONDS = 10;
  // The connect timeout is for one step of a connect. A first one also loads classes and logs in.
  private static final long LEAST_EVENT_LOOP_WAIT_MILLIS = 5000;

  private final Supplier<CompletionStage<StatefulConnection<?, ?>>> connect;
  private final Duration connectTimeout;
  private final AtomicReference<@Nullable CompletableFuture<StatefulConnection<?, ?>>> current =
      new AtomicReference<>();
  private final AtomicBoolean renewing = new AtomicBoolean();
  private volatile long lastAttempt = System.nanoTime() - 2 * RETRY_GAP_NANOS;

  SharedSlot(Supplier<CompletionStage<StatefulConnection<?, ?>>> connect, Duration connectTimeout) {
    this.connect = connect;
    this.connectTimeout = connectTimeout;
  }

  /** Returns the connection, opening it if there is none. */
  public StatefulConnection<?, ?> get() {
    return await(attempt());
  }

  /** As {@link #get}, after a PING. One that fails it is left to its watchdog, if that can help. */
  public StatefulConnection<?, ?> validated() {
    CompletableFuture<StatefulConnection<?, ?>> attempt = attempt();
    StatefulConnection<?, ?> connection = await(attempt);
    if (isEventLoop()) {
      // An event loop must not wait, least of all for a reply that it would have to read itself.
      return connection;
    }
    try {
      if (connection instanceof StatefulRedisClusterConnection<?, ?> cluster) {
        cluster.sync().ping();
      } else {
        ((StatefulRedisConnection<?, ?>) connection).sync().ping();
      }
    } catch (RedisException e) {
      LOG.debug("The shared connection failed validation", e);
      if (((RedisChannelHandler<?, ?>) connection).isClosed()
          || !connection.getOptions().isAutoReconnect()) {
        if (current.compareAndSet(attempt, null)) {
          close(attempt);
        }
        return get();
      }
    }
    return connection;
  }

  /** Closes the connection; the next caller opens another. */
  public void reset() {
    CompletableFuture<StatefulConnection<?, ?>> old = current.getAndSet(null);
    if (old != null) {
      close(old);
    }
  }

  /**
   * Opens another connection in the background, so that no caller, which may be an event loop, has
   * to wait for it. It takes over only if it has found a primary.
   */
  void renew() {
    CompletableFuture<StatefulConnection<?, ?>> old = current.get();
    if (old == null || !old.isDone() || !renewing.compareAndSet(false, true)) {
      return;
    }
    CompletableFuture<StatefulConnection<?, ?>> fresh = open();
    var _ =
        fresh
            .thenCompose(connection -> ((StatefulRedisConnection<?, ?>) connection).async().ping())
            .whenComplete((pong, failure) -> {
              if (failure == null && current.compareAndSet(old, fresh)) {
                fresh
                    .join()
                    .getResources()
                    .timer()
                    .newTimeout(due -> close(old), GRACE_SECONDS, TimeUnit.SECONDS);
              } else {
                close(fresh);
              }
              renewing.set(false);
            });
  }

  /** Connects through a future, so that what the connect throws reaches everyone who waits. */
  private CompletableFuture<StatefulConnection<?, ?>> open() {
    return CompletableFuture.completedFuture(connect).thenCompose(Supplier::get);
  }

  private CompletableFuture<StatefulConnection<?, ?>> attempt() {
    while (true) {
      CompletableFuture<StatefulConnection<?, ?>> seen = current.get();
      if (seen != null && !seen.isCompletedExceptionally()) {
        return seen;
      }
      CompletableFuture<StatefulConnection<?, ?>> mine = new CompletableFuture<>();
      if (current.compareAndSet(seen, mine)) {
        if (seen != null) {
          long gap = RETRY_GAP_NANOS + ThreadLocalRandom.current().nextLong(RETRY_GAP_NANOS);
          LockSupport.parkNanos(lastAttempt + gap - System.nanoTime());
        }
        lastAttempt = System.nanoTime();
        var _ =
            open()
                .whenComplete((connection, failure) -> {
                  if (failure == null) {
                    mine.complete(connection);
                  } else {
                    mine.completeExceptionally(failure);
                  }
                });
        return mine;
      }
    }
  }

  private StatefulConnection<?, ?> await(CompletableFuture<StatefulConnection<?, ?>> open) {
    try {
      // The connect keeps its own time, unless this is the very event loop that it needs.
      return isEventLoop() && !connectTimeout.isZero()
          ? open.get(
              Math.max(connectTimeout.toMillis(), LEAST_EVENT_LOOP_WAIT_MILLIS),
              TimeUnit.MILLISECONDS)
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

  private static void close(CompletableFuture<StatefulConnection<?, ?>> attempt) {
    var _ = attempt.thenCompose(StatefulConnection::closeAsync);
  }
}
