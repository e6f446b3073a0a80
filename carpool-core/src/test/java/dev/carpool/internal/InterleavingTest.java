package dev.carpool.internal;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.carpool.Lease;
import dev.carpool.Lifecycle;
import dev.carpool.PoolConfig;
import dev.carpool.PoolException;
import dev.carpool.PoolStats;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jetbrains.lincheck.Lincheck;
import org.junit.jupiter.api.Test;

/**
 * Model-checks races on a hot pool of one object. No timer ever fires, so a lost waiter shows as a
 * hang. The system property {@code interleavings} sets how many are tried for each race.
 */
class InterleavingTest {
  private static final int INTERLEAVINGS = Integer.getInteger("interleavings", 100);

  /** A long loop in the set-up is enough to keep Lincheck from finding any race. */
  @Test
  void theHarnessFindsAPlantedRace() {
    assertThatThrownBy(
            () ->
                check(
                    race -> {
                      Runnable increment = () -> race.made.set(race.made.get() + 1);
                      race.run(increment, increment);
                      require(race.made.get() == 3, "lost an update");
                    }))
        .hasMessageContaining("lost an update");
  }

  @Test
  void borrowersNeitherShareNorStrand() {
    check(race -> race.run(race::use, race::use));
  }

  @Test
  void onlyTheFirstEndingOfALeaseCounts() {
    check(
        race -> {
          Lease<Thing> lease = race.pool.borrow();
          race.run(lease::close, lease::invalidate);
          race.use();
        });
  }

  @Test
  void aSecondCloseDoesNotEndTheNextLoan() {
    check(
        race -> {
          Lease<Thing> lease = race.pool.borrow();
          race.run(
              lease::close,
              () -> {
                lease.close();
                race.use();
              });
        });
  }

  @Test
  void aCancelledBorrowLosesNoObject() {
    check(
        race -> {
          Lease<Thing> lease = race.pool.borrow();
          CompletableFuture<Lease<Thing>> waiter = race.pool.borrowAsync();
          race.run(
              lease::close,
              () -> {
                if (!waiter.cancel(false)) {
                  waiter.join().close();
                }
              });
        });
  }

  @Test
  void theExpressLaneDoesNotOvertakeAWaiterWhoseTurnItIs() {
    check(
        race -> {
          Lease<Thing> lease = race.pool.borrow();
          CompletableFuture<Lease<Thing>> waiter = race.pool.borrowAsync();
          race.run(
              lease::close, () -> require(race.pool.tryBorrow() == null, "overtook the waiter"));
          waiter.join().close();
        });
  }

  @Test
  void aRetiredObjectIsNotLentAgain() {
    check(
        race ->
            race.run(
                race::use,
                () -> {
                  race.pool.retireAll();
                  require(race.use() > 1, "lent a retired object");
                }));
  }

  @Test
  void closeLeavesNoObjectBehind() {
    check(
        race ->
            race.run(
                () -> {
                  try {
                    race.use();
                  } catch (PoolException e) {
                    require(
                        e.reason() == PoolException.Reason.CLOSED, "refused for another reason");
                  }
                },
                race.pool::close));
  }

  private static void check(Consumer<Race> scenario) {
    Lincheck.runConcurrentTest(
        INTERLEAVINGS,
        () -> {
          Race race = new Race();
          scenario.accept(race);
          PoolStats stats = race.pool.stats();
          require(stats.active() == 0 && stats.waiters() == 0, "a loan or a waiter is left");
          require(stats.idle() == race.alive.get(), "an object is unaccounted for");
          require(!race.pool.isClosed() || stats.idle() == 0, "an object outlived the pool");
          require(stats.borrowed() == stats.ended(), "a loan was miscounted");
        });
  }

  private static void require(boolean condition, String fault) {
    if (!condition) {
      throw new AssertionError(fault);
    }
  }

  private static final class Thing {
    final AtomicInteger users = new AtomicInteger();
    final int number;

    Thing(int number) {
      this.number = number;
    }
  }

  private static final class Race implements Lifecycle<Thing> {
    private static final PoolConfig CONFIG = PoolConfig.builder().maxTotal(1).build();

    final AtomicInteger made = new AtomicInteger();
    final AtomicInteger alive = new AtomicInteger();
    final Engine<Thing> pool = new Engine<>("race", this, CONFIG, new Timeless());
    private volatile Throwable failure;

    Race() {
      pool.stock.clock.tick(0, 1);
      use();
    }

    @Override
    public Thing create() {
      if (alive.incrementAndGet() > 1) {
        failure = new AssertionError("exceeded maxTotal");
      }
      return new Thing(made.incrementAndGet());
    }

    @Override
    public void destroy(Thing thing) {
      if (thing.users.getAndSet(-100) != 0) {
        failure = new AssertionError("destroyed an object twice, or in use");
      }
      alive.decrementAndGet();
    }

    int use() {
      try (Lease<Thing> lease = pool.borrow()) {
        Thing thing = lease.get();
        require(thing.users.incrementAndGet() == 1, "lent an object twice, or destroyed");
        thing.users.decrementAndGet();
        return thing.number;
      }
    }

    void run(Runnable first, Runnable second) {

      Thread[] threads = {racer(first), racer(second)};
      for (Thread thread : threads) {
        thread.start();
      }
      try {
        for (Thread thread : threads) {
          thread.join();
        }
      } catch (InterruptedException e) {
        throw new AssertionError(e);
      }
      if (failure != null) {
        throw new AssertionError(failure);
      }
    }

    /** Each racer starts with a hint for the object, so that it tries the express lane. */
    private Thread racer(Runnable body) {
      Thread thread =
          new Thread(
              () -> {
                try {
                  body.run();
                } catch (Throwable e) {
                  failure = e;
                }
              }) {
            @Override
            public long getId() {
              return 0; // A real id would differ from one replay to the next.
            }
          };
      pool.stock.hints.set(thread, pool.stock.entries.iterator().next());
      return thread;
    }
  }

  private static final class Timeless implements Scheduler {
    @Override
    public long nanoTime() {
      return 0;
    }

    @Override
    public void park(long nanos) {
      LockSupport.park();
    }

    @Override
    public void execute(Runnable task) {
      task.run();
    }

    @Override
    public Timer schedule(long delayNanos, Runnable task) {
      return Timer.NONE;
    }

    @Override
    public void close() {}
  }
}
