package dev.carpool.lettuce.internal.pool;

import dev.carpool.Lifecycle;
import dev.carpool.PoolConfig;
import dev.carpool.lettuce.internal.client.Connects;
import dev.carpool.lettuce.internal.client.Supervisor;
import dev.carpool.redis.ErrorReply;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.api.StatefulConnection;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens, validates and closes the pool's connections. Only opening and validating ever block.
 *
 * <p>In an outage, stock Lettuce's pool lends a connection that is reconnecting, and the command
 * waits for that. Here no such connection is lent, so it is the borrower that waits, and as long.
 */
final class ConnectionLifecycle implements Lifecycle<Pooled> {
  private static final Logger LOG = LoggerFactory.getLogger(ConnectionLifecycle.class);
  private static final long LEAST_RETRY_MILLIS = 50;
  private static final long MOST_RETRY_MILLIS = 300;
  private static final long LEAST_SILENCE_MILLIS = 1000;

  private final Supervisor supervisor;
  private final Supplier<? extends CompletionStage<? extends StatefulConnection<?, ?>>> connect;
  private final OpenConnections open;
  private final Pings pings;
  private final BiConsumer<Duration, Throwable> failWaiters;

  private volatile PoolConfig config;
  // Null until the first connection has been opened.
  private volatile @Nullable Duration commandTimeout;
  private volatile @Nullable Throwable retriedFailure;
  // Whether a connection has lost its socket since the last connect that succeeded.
  private volatile boolean lostOne;

  ConnectionLifecycle(
      Supervisor supervisor,
      Supplier<? extends CompletionStage<? extends StatefulConnection<?, ?>>> connect,
      OpenConnections open,
      PoolConfig config,
      BiConsumer<Duration, Throwable> failWaiters) {
    this.failWaiters = failWaiters;
    this.supervisor = supervisor;
    this.connect = connect;
    this.open = open;
    this.pings = new Pings(supervisor);
    this.config = config;
  }

  void reconfigure(PoolConfig changed) {
    config = changed;
  }

  /** Returns why connects fail while they are being tried again, which the engine does not see. */
  @Nullable Throwable retriedFailure() {
    return retriedFailure;
  }

  @Override
  public String objectName() {
    return "connection";
  }

  @Override
  public boolean hasOwnTimeouts() {
    return true;
  }

  @Override
  public boolean keepsUntilReplaceable() {
    return true;
  }

  @Override
  public Pooled create() throws Exception {
    long start = System.nanoTime();
    while (true) {
      try {
        Pooled pooled = connectOnce();
        retriedFailure = null;
        lostOne = false;
        return pooled;
      } catch (InterruptedException e) {
        throw e;
      } catch (Exception e) {
        // A server that has just restarted may not have its users yet.
        if (System.nanoTime() - start >= reconnectWaitNanos() || (isRefusedLogin(e) && !lostOne)) {
          retriedFailure = null;
          failOthersIfSilent(Duration.ofNanos(System.nanoTime() - start), e);
          throw e;
        }
        if (retriedFailure == null) {
          LOG.warn("Pool '{}' cannot connect, and keeps trying: {}", config.name(), e.toString());
        }
        retriedFailure = e;
      }
      Thread.sleep(ThreadLocalRandom.current().nextLong(LEAST_RETRY_MILLIS, MOST_RETRY_MILLIS));
    }
  }

  /**
   * Without a size limit, borrowers queue only because the engine limits the connects in progress.
   * With failFast, each turn of that queue would take another timeout.
   */
  private void failOthersIfSilent(Duration spent, Exception failure) {
    if (config.failFast() && config.maxTotal() < 0 && spent.toMillis() >= LEAST_SILENCE_MILLIS) {
      failWaiters.accept(spent, failure);
    }
  }

  /** Returns 0 where stock's pool would have no reconnecting connection to lend, or to wait on. */
  private long reconnectWaitNanos() {
    Duration timeout = commandTimeout;
    boolean failsAtOnce =
        config.failFast()
            || config.testOnBorrow()
            || !supervisor.options().isAutoReconnect()
            || supervisor.rejectsWhileDisconnected()
            || open.isFinished();
    return timeout == null || failsAtOnce ? 0 : pings.timeoutNanos(timeout);
  }

  private static boolean isRefusedLogin(Throwable failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof RedisCommandExecutionException) {
        ErrorReply reply = ErrorReply.of(cause.getMessage());
        return reply == ErrorReply.WRONG_PASSWORD || reply == ErrorReply.NOT_AUTHENTICATED;
      }
    }
    return false;
  }

  private Pooled connectOnce() throws Exception {
    CompletableFuture<? extends StatefulConnection<?, ?>> opening =
        connect.get().toCompletableFuture();
    try {
      Pooled pooled = new Pooled(opening.get(), open);
      pings.greet(pooled);
      commandTimeout = pooled.connection().getTimeout();
      open.add(pooled);
      return pooled;
    } catch (Exception e) {
      var _ = opening.thenCompose(StatefulConnection::closeAsync);
      throw e instanceof ExecutionException ? Connects.explain(e) : e;
    }
  }

  @Override
  public void activate(Pooled pooled) {
    if (!pooled.isLendable()) {
      lostOne = true;
      throw new RedisConnectionException("The connection was lost while it was idle");
    }
  }

  @Override
  public boolean validate(Pooled pooled) throws Exception {
    return pings.isAnswered(pooled);
  }

  @Override
  public void destroy(Pooled pooled) {
    if (!pooled.isIntact()) {
      lostOne = true;
    }
    pooled.destroy();
  }
}
