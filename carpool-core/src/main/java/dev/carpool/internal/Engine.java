package dev.carpool.internal;

import dev.carpool.Carpool;
import dev.carpool.CloseReason;
import dev.carpool.Holder;
import dev.carpool.Lease;
import dev.carpool.Lifecycle;
import dev.carpool.PoolConfig;
import dev.carpool.PoolException.Reason;
import dev.carpool.PoolStats;
import dev.carpool.Sharing;
import dev.carpool.SizingAdvice;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The pool's public face; its parts do the work.
 *
 * @param <T> the pooled type
 */
public final class Engine<T> implements Carpool<T> {
  final Stock<T> stock;
  private final Explainer explainer;
  private final Lender<T> lender;
  private final Evictor<T> evictor;
  private final Upkeep upkeep;
  private volatile Runnable unregister = () -> {};
  private volatile Supplier<Sharing> sharing = () -> Sharing.NONE;

  Engine(String name, Lifecycle<T> lifecycle, PoolConfig config, Scheduler scheduler) {
    stock = new Stock<>(name, lifecycle, config, scheduler);
    explainer = new Explainer(stock);
    lender = new Lender<>(stock, explainer);
    evictor = new Evictor<>(stock);
    upkeep = new Upkeep(stock, evictor, () -> sharing.get());
  }

  /** See {@link Carpool#create}. */
  public static <T> Carpool<T> open(Lifecycle<T> lifecycle, PoolConfig config) {
    Objects.requireNonNull(lifecycle, "lifecycle");
    Engine<T> engine =
        Registry.add(
            config.name(),
            name -> new Engine<>(name, lifecycle, config, new ThreadScheduler(name)));
    if (config.jmxEnabled()) {
      engine.unregister = Jmx.register(engine);
    }
    engine.reconfigure(config);
    return engine;
  }

  // Each borrow makes its Loan in one place, so that the compiler can keep it off the heap.

  @Override
  public Lease<T> borrow() {
    Entry<T> entry = lender.lendExpress();
    if (entry == null) {
      PoolConfig config = stock.config;
      entry = lender.lend(config.maxWaitNanos(), WaitLimit.of(config));
    }
    return new Loan<>(lender, entry);
  }

  @Override
  public Lease<T> borrow(Duration maxWait) {
    Entry<T> entry = lender.lendExpress();
    if (entry == null) {
      entry = lender.lend(nanos(maxWait), WaitLimit.DEADLINE);
    }
    return new Loan<>(lender, entry);
  }

  @Override
  public @Nullable Lease<T> tryBorrow() {
    Entry<T> entry = lender.lendExpress();
    if (entry == null) {
      entry = lender.lendIdle();
    }
    return entry == null ? null : new Loan<>(lender, entry);
  }

  @Override
  public @Nullable Lease<T> tryBorrow(T object) {
    Entry<T> entry = lender.lendObject(object);
    return entry == null ? null : new Loan<>(lender, entry);
  }

  @Override
  public CompletableFuture<Lease<T>> borrowAsync() {
    PoolConfig config = stock.config;
    return borrowAsync(config.maxWaitNanos(), WaitLimit.of(config), config.blockWhenExhausted());
  }

  @Override
  public CompletableFuture<Lease<T>> borrowAsync(Duration maxWait) {
    return borrowAsync(nanos(maxWait), WaitLimit.DEADLINE, true);
  }

  @Override
  public CompletableFuture<Lease<T>> borrowAsyncInLine() {
    PoolConfig config = stock.config;
    return config.maxWait().isZero()
        ? borrowAsync(StallDetector.LONGEST_STALL, WaitLimit.STALL, true)
        : borrowAsync(config.maxWaitNanos(), WaitLimit.of(config), true);
  }

  private CompletableFuture<Lease<T>> borrowAsync(long maxWait, WaitLimit limit, boolean patient) {
    if (stock.config.removeAbandonedOnBorrow()) {
      stock.scheduler.execute(stock.leaks::removeForBorrower);
    }
    Lease<T> ready = stock.calls.onBorrow ? null : tryBorrow();
    return ready != null
        ? CompletableFuture.completedFuture(ready)
        : new AsyncBorrow<>(stock, lender, maxWait, limit, patient).start();
  }

  @Override
  public void failWaiters(Duration waitedAtLeast, Throwable cause) {
    Objects.requireNonNull(cause, "cause");
    stock.locked(() -> stock.failWaiters(nanos(waitedAtLeast), cause));
  }

  @Override
  public void addObject() {
    awaitCreations(stock.creator::addOne, creationDeadline());
  }

  @Override
  public void prepare() {
    long deadline = creationDeadline();
    boolean waited;
    do {
      waited = awaitCreations(stock.creator::fill, deadline);
    } while (waited);
  }

  private long creationDeadline() {
    PoolConfig config = stock.config;
    boolean bounded = config.maxWaitCoversCreation() && !config.maxWait().isZero();
    return stock.scheduler.nanoTime() + (bounded ? config.maxWaitNanos() : Waiter.NO_DEADLINE);
  }

  /** Starts creations and waits for them; tells whether there were any. */
  private boolean awaitCreations(Supplier<List<CompletableFuture<?>>> start, long deadline) {
    List<CompletableFuture<?>> creations =
        stock.computeLocked(() -> stock.closed ? List.of() : start.get());
    try {
      Futures.await(creations, deadline - stock.scheduler.nanoTime());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw explainer.failure(Reason.INTERRUPTED, lastCreateFailure());
    } catch (TimeoutException e) {
      throw explainer.failure(Reason.TIMEOUT, lastCreateFailure());
    } catch (ExecutionException e) {
      requireOpen();
      throw explainer.failure(Creator.reasonFor(e.getCause()), e.getCause());
    }
    requireOpen();
    return !creations.isEmpty();
  }

  @Override
  public void clear() {
    List<CompletableFuture<?>> destructions =
        stock.computeLocked(() -> {
          stock.entries.stream()
              .filter(entry -> entry.is(Entry.CHECKING))
              .forEach(entry -> stock.retire(entry, CloseReason.CLEARED));
          return stock.destroyer.destroyIdle(Integer.MAX_VALUE, CloseReason.CLEARED);
        });
    Futures.awaitQuietly(destructions, stock.config.lifecycleTimeout().toNanos());
  }

  @Override
  public void retireAll() {
    stock.locked(() -> stock.retireAll(CloseReason.RETIRED));
  }

  @Override
  public void retire(T object) {
    stock.locked(() ->
        stock.entries.stream()
            .filter(entry -> entry.object == object)
            .findAny()
            .ifPresent(entry -> {
              if (stock.markRetired(entry, CloseReason.RETIRED)) {
                stock.destroyer.destroyOnCaller(entry, CloseReason.RETIRED);
              }
            }));
  }

  @Override
  public void suspectAll() {
    stock.locked(stock.checker::suspectAll);
  }

  @Override
  public void evict() {
    requireOpen();
    evictor.run(true);
  }

  @Override
  public PoolConfig config() {
    return stock.config;
  }

  @Override
  public void reconfigure(PoolConfig config) {
    if (!config.name().equals(stock.config.name())
        || config.jmxEnabled() != stock.config.jmxEnabled()) {
      throw new IllegalArgumentException("The name and jmxEnabled of a live pool cannot change");
    }
    Sharing shared = sharing.get();
    stock.locked(() -> {
      if (config.maxTotal() != stock.config.maxTotal()) {
        stock.advisor.restart(shared);
      }
      stock.config = config;
      stock.calls.configure(config);
      stock.hints.clear();
      stock.destroyer.destroyIdle(stock.entries.size() - stock.maxTotal(), CloseReason.SURPLUS);
      stock.entries.forEach(stock.creator::scheduleExpiry);
      upkeep.configure(config);
      if (stock.entries.size() > stock.maxIdle()) {
        stock.patrol.arm();
      }
      stock.dispatch();
    });
  }

  @Override
  public String name() {
    return stock.name;
  }

  @Override
  public PoolStats stats() {
    Sharing shared = sharing.get();
    return stock.computeLocked(() -> stock.ledger.snapshot(shared));
  }

  @Override
  public SizingAdvice sizingAdvice() {
    Sharing shared = sharing.get();
    return stock.advisor.advise(stock.computeLocked(() -> stock.advisor.windows(shared)));
  }

  @Override
  public List<Holder> holders() {
    return stock.computeLocked(stock.ledger::holders);
  }

  @Override
  public String describe() {
    return explainer.describe();
  }

  @Override
  public @Nullable Throwable lastCreateFailure() {
    return stock.creator.lastFailure;
  }

  @Override
  public void reportSharing(Supplier<Sharing> source) {
    sharing = Objects.requireNonNull(source, "source");
  }

  @Override
  public boolean isClosed() {
    return stock.closed;
  }

  @Override
  public void close() {
    boolean first =
        stock.computeLocked(() -> {
          if (stock.closed) {
            return false;
          }
          stock.closed = true;
          List.copyOf(stock.waiters).forEach(waiter -> stock.refuse(waiter, Reason.CLOSED, null));
          stock.asyncBorrows.forEach(AsyncBorrow::abort);
          stock.creator.abortRunning();
          stock.checker.abortRunning();
          stock.retireAll(CloseReason.POOL_CLOSED);
          return true;
        });
    if (first) {
      stock.scheduler.close();
      unregister.run();
      Registry.remove(this);
    }
  }

  @Override
  public String toString() {
    return describe();
  }

  private void requireOpen() {
    if (stock.closed) {
      throw explainer.failure(Reason.CLOSED, null);
    }
  }

  static long nanos(Duration wait) {
    if (wait.isNegative()) {
      return 0;
    }
    return (wait.compareTo(PoolConfig.FOREVER) < 0 ? wait : PoolConfig.FOREVER).toNanos();
  }
}
