package dev.carpool.lettuce.internal.pool;

import dev.carpool.Carpool;
import dev.carpool.Holder;
import dev.carpool.Lease;
import dev.carpool.PoolConfig;
import dev.carpool.PoolException;
import dev.carpool.PoolException.Reason;
import dev.carpool.PoolStats;
import dev.carpool.Sharing;
import dev.carpool.SizingAdvice;
import dev.carpool.lettuce.internal.client.Supervisor;
import dev.carpool.lettuce.internal.time.EventLoops;
import io.lettuce.core.api.StatefulConnection;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The engine's pool, lending a fresh handle each time in place of the connection itself. */
public final class ConnectionPool<C extends StatefulConnection<?, ?>> implements Carpool<C> {
  // How long close() waits for the replies to connections that have been returned.
  private static final long LAST_REPLIES_MILLIS = 1000;

  private final Supervisor supervisor;
  private final OpenConnections open = new OpenConnections();
  private final AtomicBoolean closed = new AtomicBoolean();
  private final ConnectionLifecycle lifecycle;
  private final Carpool<Pooled> engine;
  private final @Nullable Supplier<CompletableFuture<Void>> shutDownClient;

  /**
   * Opens a pool.
   *
   * @param shutDownClient runs once the pool and all its connections are closed; null if the client
   *     is not the pool's own, and borrowed connections may go on until it is shut down
   */
  public ConnectionPool(
      Supervisor supervisor,
      Supplier<? extends CompletionStage<? extends C>> connect,
      PoolConfig config,
      @Nullable Supplier<CompletableFuture<Void>> shutDownClient) {
    this.supervisor = supervisor;
    this.shutDownClient = shutDownClient;
    this.lifecycle = new ConnectionLifecycle(supervisor, connect, open, config, this::failWaiters);
    this.engine = Carpool.create(lifecycle, config);
  }

  private Lease<C> lend(Lease<Pooled> lease) {
    Loan loan = new Loan(lease, supervisor, config().testOnReturn());
    loan.pooled().lentTo(loan);
    return new ConnectionLease<>(lease, loan);
  }

  private Lease<C> lendOrExplain(Supplier<Lease<Pooled>> waiting) {
    try {
      Lease<Pooled> idle = Pings.mayAwait() ? null : borrowWithoutValidation();
      return lend(idle != null ? idle : waiting.get());
    } catch (PoolException e) {
      throw withCause(e);
    }
  }

  /** An event loop would wait for a PONG that it has to read itself, so its commands wait. */
  private @Nullable Lease<Pooled> borrowWithoutValidation() {
    Lease<Pooled> trusted = engine.tryBorrow();
    if (trusted != null) {
      return trusted;
    }
    for (Pooled pooled : open.all()) {
      Lease<Pooled> lease = engine.tryBorrow(pooled);
      if (lease != null) {
        Pings.holdCommandsUntilAnswered(pooled);
        return lease;
      }
    }
    return null;
  }

  /** A borrower that gives up during an outage is told of the outage. */
  private PoolException withCause(PoolException refusal) {
    Throwable cause = lifecycle.retriedFailure();
    return cause == null || refusal.getCause() != null || refusal.reason() != Reason.TIMEOUT
        ? refusal
        : new PoolException(
            Reason.TIMEOUT, refusal.getMessage() + "; connects fail: " + cause.getMessage(), cause);
  }

  private CompletableFuture<Lease<C>> lendWhenReady(CompletableFuture<Lease<Pooled>> borrowing) {
    CompletableFuture<Lease<C>> lent = new CompletableFuture<>();
    var _ =
        borrowing.whenComplete((lease, failure) -> {
          if (failure != null) {
            lent.completeExceptionally(failure instanceof PoolException e ? withCause(e) : failure);
            return;
          }
          Lease<C> handle = lend(lease);
          if (!lent.complete(handle)) {
            handle.close();
          }
        });
    var _ = lent.whenComplete((lease, failure) -> borrowing.cancel(false));
    return lent;
  }

  @Override
  public Lease<C> borrow() {
    return lendOrExplain(engine::borrow);
  }

  @Override
  public Lease<C> borrow(Duration maxWait) {
    return lendOrExplain(() -> engine.borrow(maxWait));
  }

  @Override
  public @Nullable Lease<C> tryBorrow() {
    Lease<Pooled> lease = engine.tryBorrow();
    return lease == null ? null : lend(lease);
  }

  @Override
  public @Nullable Lease<C> tryBorrow(C connection) {
    Pooled pooled = behind(connection);
    Lease<Pooled> lease = pooled == null ? null : engine.tryBorrow(pooled);
    return lease == null ? null : lend(lease);
  }

  /** Returns what a connection that was once lent stands for, or null for any other. */
  private static @Nullable Pooled behind(StatefulConnection<?, ?> connection) {
    if (connection instanceof LentConnection<?, ?> lent) {
      return lent.loan().pooled();
    }
    return connection instanceof LentClusterConnection<?, ?> lent ? lent.loan().pooled() : null;
  }

  @Override
  public CompletableFuture<Lease<C>> borrowAsyncInLine() {
    return lendWhenReady(engine.borrowAsyncInLine());
  }

  @Override
  public void failWaiters(Duration waitedAtLeast, Throwable cause) {
    engine.failWaiters(waitedAtLeast, cause);
  }

  @Override
  public CompletableFuture<Lease<C>> borrowAsync() {
    return lendWhenReady(engine.borrowAsync());
  }

  @Override
  public CompletableFuture<Lease<C>> borrowAsync(Duration maxWait) {
    return lendWhenReady(engine.borrowAsync(maxWait));
  }

  @Override
  public void addObject() {
    engine.addObject();
  }

  @Override
  public void prepare() {
    engine.prepare();
  }

  @Override
  public void clear() {
    engine.clear();
  }

  @Override
  public void retireAll() {
    engine.retireAll();
  }

  @Override
  public void retire(C connection) {
    Pooled pooled = behind(connection);
    if (pooled != null) {
      engine.retire(pooled);
    }
  }

  @Override
  public void suspectAll() {
    engine.suspectAll();
  }

  @Override
  public void evict() {
    engine.evict();
  }

  @Override
  public PoolConfig config() {
    return engine.config();
  }

  @Override
  public void reconfigure(PoolConfig config) {
    engine.reconfigure(config);
    lifecycle.reconfigure(config);
  }

  @Override
  public String name() {
    return engine.name();
  }

  @Override
  public PoolStats stats() {
    return engine.stats();
  }

  @Override
  public SizingAdvice sizingAdvice() {
    return engine.sizingAdvice();
  }

  @Override
  public List<Holder> holders() {
    return engine.holders();
  }

  @Override
  public String describe() {
    return engine.describe();
  }

  @Override
  public @Nullable Throwable lastCreateFailure() {
    Throwable retried = lifecycle.retriedFailure();
    return retried != null ? retried : engine.lastCreateFailure();
  }

  @Override
  public void reportSharing(Supplier<Sharing> source) {
    engine.reportSharing(source);
  }

  @Override
  public boolean isClosed() {
    return engine.isClosed();
  }

  @Override
  public void close() {
    boolean first = closed.compareAndSet(false, true);
    engine.close();
    CompletableFuture<Void> drained = open.finish();
    if (!open.isAnyBorrowed()) {
      awaitLastReplies(drained);
    }
    Supplier<CompletableFuture<Void>> shutDown = shutDownClient;
    if (shutDown == null) {
      return;
    }
    if (drained.isDone()) {
      EventLoops.awaitElsewhere(shutDown.get());
    } else if (first) {
      var _ = drained.thenCompose(done -> shutDown.get());
      IdleLoanCloser.start(open, name());
    }
  }

  /** The JVM may exit next, and commands that were issued last may not even have left. */
  private static void awaitLastReplies(CompletableFuture<Void> drained) {
    try {
      if (!EventLoops.isCurrent()) {
        drained.get(LAST_REPLIES_MILLIS, TimeUnit.MILLISECONDS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (ExecutionException | TimeoutException _) {
      // They are awaited in the background.
    }
  }

  @Override
  public String toString() {
    return describe();
  }
}
