package dev.carpool.internal;

import dev.carpool.Lease;
import dev.carpool.Lifecycle;
import dev.carpool.PoolConfig;
import dev.carpool.PoolException;
import dev.carpool.PoolStats;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jetbrains.lincheck.datastructures.Validate;

/**
 * A hot pool of one object, which Lincheck builds afresh for each interleaving. No timer ever
 * fires, so a lost waiter shows as a hang.
 */
public final class Race implements Lifecycle<Race.Thing> {
  private static final PoolConfig CONFIG = PoolConfig.builder().maxTotal(1).build();
  static final AtomicInteger built = new AtomicInteger();

  public enum Step {
    BEGIN(race -> race.pool.stock.entries.add(race.first)),
    BORROW(race -> race.lease = race.pool.borrow()),
    RETURN(race -> race.lease.close()),
    INVALIDATE(race -> race.lease.invalidate()),
    WAIT(race -> race.waiter = race.pool.borrowAsync()),
    END_WAIT(race -> race.waiter.join().close()),
    CANCEL_WAIT(Race::cancelWait),
    FIND_NONE_FREE(race -> require(race.pool.tryBorrow() == null, "overtook the waiter")),
    USE(Race::use),
    USE_IF_FREE(Race::useIfFree),
    USE_UNLESS_CLOSED(Race::useUnlessClosed),
    USE_WITHOUT_A_LEASE(race -> race.first.object.use()),
    RETIRE_AND_USE(Race::retireAndUse),
    CLOSE_POOL(race -> race.pool.close());

    @SuppressWarnings("ImmutableEnumChecker") // The lambdas capture nothing.
    private final Consumer<Race> action;

    Step(Consumer<Race> action) {
      this.action = action;
    }
  }

  static final class Thing {
    private final AtomicInteger users = new AtomicInteger();

    void use() {
      require(users.incrementAndGet() == 1, "lent an object twice, or destroyed");
      users.decrementAndGet();
    }

    /** Tells whether it was unused, and not yet destroyed. */
    boolean destroy() {
      return users.getAndSet(-100) == 0;
    }
  }

  private final AtomicInteger alive = new AtomicInteger();
  private final Engine<Thing> pool = new Engine<>("race", this, CONFIG, new TimelessScheduler());
  private final Entry<Thing> first;
  private Lease<Thing> lease;
  private CompletableFuture<Lease<Thing>> waiter;
  private volatile Throwable failure;

  /** Lincheck does not trace this, which makes it far cheaper than a step. */
  public Race() {
    pool.stock.clock.tick(0, 1);
    use();
    first = pool.stock.entries.iterator().next();
    // Its identity hash changes once Lincheck is in control, so BEGIN puts it back.
    pool.stock.entries.remove(first);
    built.incrementAndGet();
  }

  /** Each step starts with a hint for the first object, so that it tries the express lane. */
  public void take(Step step) {
    pool.stock.hints.set(Thread.currentThread(), first);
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
    require(!pool.isClosed() || stats.idle() == 0, "an object outlived the pool");
    require(stats.borrowed() == stats.ended(), "a loan was miscounted");
  }

  @Override
  public Thing create() {
    if (alive.incrementAndGet() > 1) {
      failure = new AssertionError("exceeded maxTotal");
    }
    return new Thing();
  }

  @Override
  public void destroy(Thing thing) {
    if (!thing.destroy()) {
      failure = new AssertionError("destroyed an object twice, or in use");
    }
    alive.decrementAndGet();
  }

  private Thing use() {
    try (Lease<Thing> own = pool.borrow()) {
      Thing thing = own.get();
      thing.use();
      return thing;
    }
  }

  private void useIfFree() {
    try (Lease<Thing> own = pool.tryBorrow()) {
      if (own != null) {
        own.get().use();
      }
    }
  }

  private void useUnlessClosed() {
    try {
      use();
    } catch (PoolException e) {
      require(e.reason() == PoolException.Reason.CLOSED, "refused for another reason");
    }
  }

  private void retireAndUse() {
    pool.retireAll();
    require(use() != first.object, "lent a retired object");
  }

  private void cancelWait() {
    if (!waiter.cancel(false)) {
      waiter.join().close();
    }
  }

  static void require(boolean condition, String fault) {
    if (!condition) {
      throw new AssertionError(fault);
    }
  }
}
