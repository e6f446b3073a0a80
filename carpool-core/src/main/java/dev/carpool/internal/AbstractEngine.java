package dev.carpool.internal;

import dev.carpool.CloseReason;
import dev.carpool.Holder;
import dev.carpool.ManagedPool;
import dev.carpool.PoolConfig;
import dev.carpool.PoolException;
import dev.carpool.PoolException.Reason;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The operations on a whole pool, which are the same for one stock and for many. */
abstract class AbstractEngine<T> implements ManagedPool {
  final SharedState<T> shared;
  private final Evictor<T> evictor;
  private final Upkeep upkeep;
  private volatile Runnable unregister = () -> {};

  AbstractEngine(String name, PoolConfig config, Scheduler scheduler) {
    shared = new SharedState<>(name, config, scheduler);
    evictor = new Evictor<>(shared);
    upkeep = new Upkeep(shared, evictor);
  }

  /** Registers the MBean, if the settings ask for one, and starts maintenance. */
  final void start(String mbeanType, Supplier<Object> mbean) {
    if (shared.config.jmxEnabled()) {
      unregister = Jmx.register(mbeanType, name(), mbean.get());
    }
    reconfigure(shared.config);
  }

  /**
   * Puts settings into force. The {@code adjustment} is given the old ones, under the lock and
   * before waiters are served.
   */
  final void reconfigure(PoolConfig config, Consumer<PoolConfig> adjustment) {
    if (!config.name().equals(shared.config.name())
        || config.jmxEnabled() != shared.config.jmxEnabled()) {
      throw new IllegalArgumentException("The name and jmxEnabled of a live pool cannot change");
    }
    shared.locked(() -> {
      PoolConfig old = shared.config;
      shared.config = config;
      upkeep.configure(config);
      shared.forEachStock(Stock::applyConfig);
      adjustment.accept(old);
      shared.forEachStock(Stock::dispatch);
    });
  }

  @Override
  public void clear() {
    List<CompletableFuture<?>> destructions = new ArrayList<>();
    shared.locked(() -> shared.forEachStock(stock -> destructions.addAll(stock.clear())));
    awaitDestructions(destructions);
  }

  final void awaitDestructions(List<CompletableFuture<?>> destructions) {
    Futures.awaitQuietly(destructions, shared.config.lifecycleTimeout().toNanos());
  }

  @Override
  public void retireAll() {
    shared.locked(() -> shared.forEachStock(stock -> stock.retireAll(CloseReason.RETIRED)));
  }

  @Override
  public void suspectAll() {
    shared.locked(() -> shared.forEachStock(stock -> stock.checker.suspectAll()));
  }

  @Override
  public void evict() {
    if (shared.closed) {
      throw new PoolException(Reason.CLOSED, "The pool is closed: " + describe(), null);
    }
    evictor.run(/* requested= */ true);
  }

  @Override
  public final PoolConfig config() {
    return shared.config;
  }

  @Override
  public final String name() {
    return shared.name;
  }

  @Override
  public final List<Holder> holders() {
    return shared.computeLocked(() -> shared.census.holders(shared.clock.peek()));
  }

  @Override
  public final boolean isClosed() {
    return shared.closed;
  }

  @Override
  public final void close() {
    boolean first =
        shared.computeLocked(() -> {
          if (shared.closed) {
            return false;
          }
          shared.closed = true;
          shared.forEachStock(Stock::close);
          return true;
        });
    if (first) {
      shared.scheduler.close();
      unregister.run();
      Registry.remove(this);
    }
  }

  @Override
  public final String toString() {
    return describe();
  }
}
