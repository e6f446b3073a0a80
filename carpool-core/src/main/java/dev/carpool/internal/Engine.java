package dev.carpool.internal;

import dev.carpool.Carpool;
import dev.carpool.Lease;
import dev.carpool.Lifecycle;
import dev.carpool.PoolConfig;
import dev.carpool.PoolStats;
import dev.carpool.Sharing;
import dev.carpool.SizingAdvice;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A plain pool's public face; its parts do the work.
 *
 * @param <T> the pooled type
 */
public final class Engine<T> extends AbstractEngine<T> implements Carpool<T> {
  private static final int HINT_SLOTS = 256;

  final Stock<T> stock;
  private final Lender<T> lender;
  private final Advisor advisor;
  private final Routine sizingWindows;
  private volatile List<Carpool<?>> spares = List.of();
  private volatile Supplier<Sharing> sharing = () -> Sharing.NONE;

  Engine(String name, Lifecycle<T> lifecycle, PoolConfig config, Scheduler scheduler) {
    super(name, config, scheduler);
    stock =
        new Stock<>(shared, lifecycle, Calls.Traits.of(lifecycle), new KeyHooks<>() {}, HINT_SLOTS);
    shared.stocks.add(stock);
    lender = stock.lender;
    advisor = new Advisor(stock);
    stock.advisor = advisor;
    sizingWindows = new Routine(scheduler, this::nextSizingWindow);
  }

  /** See {@link Carpool#create}. */
  public static <T> Carpool<T> open(Lifecycle<T> lifecycle, PoolConfig config) {
    Objects.requireNonNull(lifecycle, "lifecycle");
    Engine<T> engine =
        Registry.add(
            config.name(),
            name -> new Engine<>(name, lifecycle, config, new ThreadScheduler(name)));
    engine.start("Pool", () -> new PlainPoolBean(engine));
    return engine;
  }

  // Each borrow makes its Loan in one place, so that the compiler can keep it off the heap.

  @Override
  public Lease<T> borrow() {
    Entry<T> entry = lender.lendExpress();
    if (entry == null) {
      entry = lender.lend();
    }
    return new Loan<>(lender, entry);
  }

  @Override
  public Lease<T> borrow(Duration maxWait) {
    Entry<T> entry = lender.lendExpress();
    if (entry == null) {
      entry = lender.lend(maxWait);
    }
    return new Loan<>(lender, entry);
  }

  @Override
  public @Nullable Lease<T> tryBorrow() {
    return lender.tryBorrow();
  }

  @Override
  public @Nullable Lease<T> tryBorrow(T object) {
    Entry<T> entry = lender.lendObject(object);
    return entry == null ? null : new Loan<>(lender, entry);
  }

  @Override
  public CompletableFuture<Lease<T>> borrowAsync() {
    return AsyncBorrow.start(stock);
  }

  @Override
  public CompletableFuture<Lease<T>> borrowAsync(Duration maxWait) {
    return AsyncBorrow.start(stock, maxWait);
  }

  @Override
  public CompletableFuture<Lease<T>> borrowAsyncInLine() {
    return AsyncBorrow.startInLine(stock);
  }

  @Override
  public void failWaiters(Duration waitedAtLeast, Throwable cause) {
    Objects.requireNonNull(cause, "cause");
    stock.locked(() -> stock.failWaiters(Waiter.nanos(waitedAtLeast), cause));
  }

  @Override
  public void addObject() {
    new Filler<>(stock).addObject();
  }

  @Override
  public void prepare() {
    new Filler<>(stock).fill(_ -> stock.creator.fill());
  }

  @Override
  public void retire(T object) {
    stock.locked(() -> stock.retireObject(object));
  }

  @Override
  public void reconfigure(PoolConfig config) {
    Sharing figures = sharing.get();
    reconfigure(
        config,
        old -> {
          if (config.maxTotal() != old.maxTotal()) {
            advisor.restart(figures);
          }
          sizingWindows.repeatEvery(Advisor.WINDOW);
        });
    spares.forEach(this::configureSpare);
  }

  private void nextSizingWindow() {
    Sharing figures = sharing.get();
    stock.locked(() -> advisor.nextWindow(figures));
  }

  @Override
  public PoolStats stats() {
    Sharing figures = sharing.get();
    return shared.computeLocked(() -> shared.ledger.snapshot(figures));
  }

  @Override
  public SizingAdvice sizingAdvice() {
    Sharing figures = sharing.get();
    return advisor.advise(stock.computeLocked(() -> advisor.windows(figures)));
  }

  @Override
  public String describe() {
    return stock.explainer.describe();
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
  public void attachSpare(Carpool<?> spare) {
    spares = List.of(spare);
    configureSpare(spare);
  }

  private void configureSpare(Carpool<?> spare) {
    spare.reconfigure(
        config().toBuilder()
            .name(spare.config().name())
            .jmxEnabled(spare.config().jmxEnabled())
            .maxTotal(1)
            .maxIdle(1)
            .minIdle(0)
            .build());
  }

  @Override
  public void clear() {
    super.clear();
    spares.forEach(Carpool::clear);
  }

  @Override
  public void retireAll() {
    super.retireAll();
    spares.forEach(Carpool::retireAll);
  }

  @Override
  public void suspectAll() {
    super.suspectAll();
    spares.forEach(Carpool::suspectAll);
  }

  @Override
  public void evict() {
    super.evict();
    spares.forEach(Carpool::evict);
  }
}
