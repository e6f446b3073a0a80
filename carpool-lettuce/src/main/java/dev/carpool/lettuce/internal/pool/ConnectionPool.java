package dev.carpool.lettuce.internal.pool;

import dev.carpool.Carpool;
import dev.carpool.Holder;
import dev.carpool.Lease;
import dev.carpool.PoolConfig;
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
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The engine's pool, lending a fresh handle each time in place of the connection itself. */
public final class ConnectionPool<C extends StatefulConnection<?, ?>> implements Carpool<C> {
  private final Supervisor supervisor;
  private final ConnectionLifecycle lifecycle;
  private final Carpool<Pooled> engine;
  private final Supplier<CompletableFuture<Void>> afterLastConnection;

  /** Opens a pool, which runs the given clean-up once it and all its connections are closed. */
  public ConnectionPool(
      Supervisor supervisor,
      Supplier<? extends CompletionStage<? extends C>> connect,
      PoolConfig config,
      Supplier<CompletableFuture<Void>> afterLastConnection) {
    this.supervisor = supervisor;
    this.afterLastConnection = afterLastConnection;
    this.lifecycle = new ConnectionLifecycle(supervisor, connect, this::retireAll);
    this.engine = Carpool.create(lifecycle, config);
  }

  private Lease<C> lend(Lease<Pooled> lease) {
    return new ConnectionLease<>(lease, new Loan(lease, supervisor, config().testOnReturn()));
  }

  private CompletableFuture<Lease<C>> lendWhenReady(CompletableFuture<Lease<Pooled>> borrowing) {
    CompletableFuture<Lease<C>> lent = new CompletableFuture<>();
    var unusedHandOver =
        borrowing.whenComplete((lease, failure) -> {
          if (failure != null) {
            lent.completeExceptionally(failure);
            return;
          }
          Lease<C> handle = lend(lease);
          if (!lent.complete(handle)) {
            handle.close();
          }
        });
    var unusedWithdrawal = lent.whenComplete((lease, failure) -> borrowing.cancel(false));
    return lent;
  }

  @Override
  public Lease<C> borrow() {
    return lend(engine.borrow());
  }

  @Override
  public Lease<C> borrow(Duration maxWait) {
    return lend(engine.borrow(maxWait));
  }

  @Override
  public @Nullable Lease<C> tryBorrow() {
    Lease<Pooled> lease = engine.tryBorrow();
    return lease == null ? null : lend(lease);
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
    if (connection instanceof LentConnection<?, ?> lent) {
      engine.retire(lent.loan().pooled());
    } else if (connection instanceof LentClusterConnection<?, ?> lent) {
      engine.retire(lent.loan().pooled());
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
    return engine.lastCreateFailure();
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
    engine.close();
    CompletableFuture<Void> drained = lifecycle.finish();
    boolean nothingLent = drained.isDone();
    CompletableFuture<Void> cleanUp = drained.thenCompose(done -> afterLastConnection.get());
    if (nothingLent) {
      EventLoops.awaitElsewhere(cleanUp);
    }
  }

  @Override
  public String toString() {
    return describe();
  }
}
