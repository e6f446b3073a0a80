package dev.carpool.lettuce.internal.outbox;

import dev.carpool.lettuce.internal.call.Call;
import dev.carpool.lettuce.internal.time.Timeouts;
import dev.carpool.redis.Commands;
import java.util.concurrent.TimeUnit;

/**
 * How long the blocking commands on one connection may hold up the commands behind them. That wait
 * was asked for, so it does not count against their timeout. A block without an end earns nothing.
 */
final class BlockingLine {
  private volatile int blocking;
  private long clearAt;

  /** Puts a call at the back, and returns how long those before it may take to unblock. */
  long add(Call<?, ?, ?> call) {
    return blocking == 0 && !blocks(call) ? 0 : addBehindBlocking(call);
  }

  private synchronized long addBehindBlocking(Call<?, ?, ?> call) {
    long wait = nanosUntilClear();
    if (blocks(call)) {
      long own = TimeUnit.MILLISECONDS.toNanos(call.blockMillis());
      clearAt = System.nanoTime() + wait + Math.min(own, Timeouts.NONE - wait);
      blocking = blocking + 1;
    }
    return wait;
  }

  synchronized long nanosUntilClear() {
    return blocking == 0 ? 0 : Math.max(0, clearAt - System.nanoTime());
  }

  void remove(Call<?, ?, ?> call) {
    if (blocks(call)) {
      synchronized (this) {
        blocking = blocking - 1;
      }
    }
  }

  private static boolean blocks(Call<?, ?, ?> call) {
    return call.blockMillis() != 0 && call.blockMillis() != Commands.FOREVER;
  }
}
