package dev.carpool.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.carpool.PoolConfig;

/** What a pool does at intervals, for all its keys: eviction runs and leak sweeps. */
final class Upkeep {
  private static final long SHORTEST_SWEEP_PAUSE = MILLISECONDS.toNanos(10);
  private static final long LONGEST_SWEEP_PAUSE = SECONDS.toNanos(30);

  private final SharedState<?> shared;
  private final Routine evictionRuns;
  private final Routine leakSweeps;

  Upkeep(SharedState<?> shared, Evictor<?> evictor) {
    this.shared = shared;
    evictionRuns = new Routine(shared.scheduler, () -> evictor.run(/* requested= */ false));
    leakSweeps = new Routine(shared.scheduler, this::sweep);
  }

  /** Starts the routines, or changes their pauses. */
  void configure(PoolConfig config) {
    long halfTimeout = config.abandonedTimeout().toNanos() / 2;
    evictionRuns.repeatEvery(config.timeBetweenEvictionRuns().toNanos());
    leakSweeps.repeatEvery(Math.clamp(halfTimeout, SHORTEST_SWEEP_PAUSE, LONGEST_SWEEP_PAUSE));
  }

  /** Also sends the patrol after calls that hang while nobody waits. */
  private void sweep() {
    shared.leaks.sweep(/* remove= */ false);
    shared.locked(() -> shared.stocks.forEach(stock -> stock.patrol.arm()));
  }
}
