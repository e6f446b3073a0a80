package dev.carpool.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.carpool.PoolConfig;
import dev.carpool.Sharing;
import java.util.function.Supplier;

/** What a pool does at intervals: eviction runs, leak sweeps and sizing windows. */
final class Upkeep {
  private static final long SHORTEST_SWEEP_PAUSE = MILLISECONDS.toNanos(10);
  private static final long LONGEST_SWEEP_PAUSE = SECONDS.toNanos(30);

  private final Stock<?> stock;
  private final Routine evictionRuns;
  private final Routine leakSweeps;
  private final Routine sizingWindows;

  Upkeep(Stock<?> stock, Evictor<?> evictor, Supplier<Sharing> sharing) {
    this.stock = stock;
    evictionRuns = new Routine(stock.scheduler, () -> evictor.run(/* requested= */ false));
    leakSweeps = new Routine(stock.scheduler, this::sweep);
    sizingWindows = new Routine(stock.scheduler, () -> nextWindow(sharing.get()));
  }

  /** Starts the routines, or changes their pauses. */
  void configure(PoolConfig config) {
    long halfTimeout = config.abandonedTimeout().toNanos() / 2;
    evictionRuns.repeatEvery(config.timeBetweenEvictionRuns().toNanos());
    leakSweeps.repeatEvery(
        Math.max(SHORTEST_SWEEP_PAUSE, Math.min(LONGEST_SWEEP_PAUSE, halfTimeout)));
    sizingWindows.repeatEvery(Advisor.WINDOW);
  }

  /** Also sends the patrol after calls that hang while nobody waits. */
  private void sweep() {
    stock.leaks.sweep(/* remove= */ false);
    stock.locked(stock.patrol::arm);
  }

  private void nextWindow(Sharing sharing) {
    stock.locked(() -> stock.advisor.nextWindow(sharing));
  }
}
