package dev.carpool.internal;

import static dev.carpool.internal.Race.require;

import dev.carpool.KeyedLifecycle;
import dev.carpool.Lease;
import dev.carpool.PoolConfig;
import dev.carpool.PoolException;
import dev.carpool.PoolStats;
import dev.carpool.internal.Race.Thing;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jetbrains.lincheck.datastructures.Validate;
import org.jspecify.annotations.Nullable;

/** As {@link Race}, for two keys of one object each, which share one place. */
@SuppressWarnings("NullAway.Init") // The steps set them.
public final class KeyedRace implements KeyedLifecycle<Integer, Thing> {
  private static final int A = 0;
  private static final int B = 1;
  private static final PoolConfig ONE_PLACE =
      PoolConfig.builder().maxTotal(1).maxTotalAcrossKeys(1).build();
  private static final PoolConfig TWO_PLACES = ONE_PLACE.toBuilder().maxTotalAcrossKeys(2).build();

  public enum Step {
    ALLOW_TWO(race -> race.pool.shared.config = TWO_PLACES),
    BORROW_A(KeyedRace::borrow),
    RETURN_A(race -> race.lease.close()),
    INVALIDATE_A(race -> race.lease.invalidate()),
    USE_A(race -> race.use(A)),
    USE_B(race -> race.use(B)),
    USE_B_UNLESS_CLOSED(KeyedRace::useUnlessClosed),
    WAIT_FOR_B(race -> race.waiter = race.pool.borrowAsync(B)),
    CANCEL_B(KeyedRace::cancelWait),
    CREATE_WITHOUT_A_PLACE(race -> race.destroy(B, race.create(B))),
    CLOSE_ALL(race -> race.pool.close());

    @SuppressWarnings("ImmutableEnumChecker") // The lambdas capture nothing.
    private final Consumer<KeyedRace> action;

    Step(Consumer<KeyedRace> action) {
      this.action = action;
    }
  }

  private final AtomicInteger alive = new AtomicInteger();
  private final AtomicInteger[] aliveByKey = {new AtomicInteger(), new AtomicInteger()};
  private final KeyedEngine<Integer, Thing> pool =
      new KeyedEngine<>("race", this, ONE_PLACE, new TimelessScheduler());
  private Lease<Thing> lease;
  private @Nullable Entry<Thing> borrowed;
  private CompletableFuture<Lease<Thing>> waiter;
  private volatile @Nullable Throwable failure;

  public KeyedRace() {
    pool.shared.clock.tick(0, 1);
    Race.built.incrementAndGet();
  }

  /** Each step starts with a hint for the borrowed object, so that it tries the express lane. */
  public void take(Step step) {
    if (borrowed != null) {
      borrowed.stock.hints.set(Thread.currentThread(), borrowed);
    }
    try {
      step.action.accept(this);
    } catch (AssertionError | RuntimeException e) {
      failure = e; // Lincheck would take it for the step's result.
    }
  }

  @Validate
  public void audit() {
    require(failure == null, String.valueOf(failure));
    PoolStats stats = pool.stats();
    require(stats.active() == 0 && stats.waiters() == 0, "a loan or a waiter is left");
    require(stats.idle() == alive.get(), "an object is unaccounted for");
    require(pool.keys.size() == stats.idle(), "a key outlived its object");
    require(!pool.isClosed() || stats.idle() == 0, "an object outlived the pool");
  }

  @Override
  public Thing create(Integer key) {
    if (alive.incrementAndGet() > pool.config().maxTotalAcrossKeys()) {
      failure = new AssertionError("exceeded maxTotalAcrossKeys");
    }
    if (aliveByKey[key].incrementAndGet() > 1) {
      failure = new AssertionError("exceeded maxTotal");
    }
    return new Thing();
  }

  @Override
  public void destroy(Integer key, Thing thing) {
    if (!thing.destroy()) {
      failure = new AssertionError("destroyed an object twice, or in use");
    }
    aliveByKey[key].decrementAndGet();
    alive.decrementAndGet();
  }

  /** The second loan is by the express lane, so that its return tries it too. */
  private void borrow() {
    use(A);
    lease = pool.borrow(A);
    borrowed = pool.shared.stocks.iterator().next().entries.iterator().next();
    require(borrowed.has(Entry.LISTED), "the express lane is closed");
  }

  private void use(int key) {
    try (Lease<Thing> own = pool.borrow(key)) {
      own.get().use();
    }
  }

  private void useUnlessClosed() {
    try {
      use(B);
    } catch (PoolException e) {
      require(e.reason() == PoolException.Reason.CLOSED, "refused for another reason");
    }
  }

  private void cancelWait() {
    if (!waiter.cancel(false)) {
      waiter.join().close();
    }
  }
}
