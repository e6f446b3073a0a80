package dev.carpool.lettuce.internal.pool;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/**
 * Closes what is still borrowed from a closed pool that owns its client, once it has gone unused
 * for a second. Nobody else could shut that client down, so a loan that is never returned would
 * keep its socket and threads for good. A command that blocks without an end is no use.
 */
final class IdleLoanCloser implements Runnable {
  // Counted in ticks, so that a pause of this JVM is not the borrower's idleness.
  private static final Duration TICK = Duration.ofMillis(250);
  private static final int MOST_UNUSED_TICKS = 4;

  private record Use(long commands, int unusedTicks) {}

  private final OpenConnections open;
  private final Map<Pooled, Use> uses = new HashMap<>();

  private IdleLoanCloser(OpenConnections open) {
    this.open = open;
  }

  /** Starts a thread that ends with the last connection. */
  static void start(OpenConnections open, String poolName) {
    Thread.ofPlatform()
        .name("carpool-" + poolName + "-closer")
        .daemon()
        .start(new IdleLoanCloser(open));
  }

  @Override
  public void run() {
    for (List<Pooled> left = open.all(); !left.isEmpty(); left = open.all()) {
      left.forEach(this::tick);
      LockSupport.parkNanos(TICK.toNanos());
    }
  }

  private void tick(Pooled pooled) {
    long commands = pooled.loans().mapToLong(Loan::commands).sum();
    Use before = uses.get(pooled);
    int ticks =
        before == null
                || before.commands() != commands
                || pooled.loans().anyMatch(Loan::expectsReply)
            ? 0
            : before.unusedTicks() + 1;
    uses.put(pooled, new Use(commands, ticks));
    if (ticks >= MOST_UNUSED_TICKS) {
      pooled.close();
    }
  }
}
