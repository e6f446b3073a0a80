package dev.carpool.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.carpool.Holder;
import dev.carpool.PoolException;
import dev.carpool.PoolException.Reason;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Puts a pool's state into words. Methods take the stock's lock, and format outside it. */
final class Explainer {
  private static final int HOLDERS_DESCRIBED = 3;

  /** A pool larger than this reuses its census for a moment, when many callers fail at once. */
  private static final int LARGE = 64;

  private static final long CENSUS_LIFE = MILLISECONDS.toNanos(100);

  private record Census(long takenAt, int active, int idle, List<Holder> oldest) {}

  private record State(Census census, int waiters, int creating) {}

  private final Stock<?> stock;

  /** Guarded by the stock's lock. */
  private @Nullable Census latest;

  Explainer(Stock<?> stock) {
    this.stock = stock;
  }

  String describe() {
    State state =
        stock.computeLocked(
            () -> new State(census(), stock.waiters.size(), stock.creator.running()));
    StringBuilder text = new StringBuilder("pool '").append(stock.name).append("' (");
    text.append("active=").append(state.census().active());
    text.append(", idle=").append(state.census().idle());
    text.append(", waiters=").append(state.waiters());
    text.append(", creating=").append(state.creating());
    text.append(", maxTotal=").append(stock.config.maxTotal()).append(')');
    Throwable failure = stock.creator.lastFailure;
    if (failure != null) {
      text.append("; last create failure: ").append(failure);
    }
    if (!state.census().oldest().isEmpty()) {
      text.append("; oldest holders: ").append(state.census().oldest());
    }
    return text.toString();
  }

  PoolException timeout(Waiter<?> waiter, @Nullable Throwable cause) {
    String object = stock.calls.objectName;
    Duration limit = Duration.ofNanos(waiter.maxWait);
    String what =
        waiter.limit == WaitLimit.STALL
            ? "Every "
                + object
                + " is in use, and none was returned for "
                + limit.toSeconds()
                + " s"
            : "No " + object + " was available within " + limit.toMillis() + " ms (maxWait)";
    return exception(Reason.TIMEOUT, what, cause);
  }

  PoolException failure(Reason reason, @Nullable Throwable cause) {
    String object = stock.calls.objectName;
    String what =
        switch (reason) {
          case TIMEOUT -> "No new " + object + " was ready within maxWait";
          case EXHAUSTED -> "Every " + object + " is in use";
          case CREATE_FAILED -> "Could not create a new " + object;
          case UNFIT -> "A new " + object + " failed activation, validation or passivation";
          case INTERRUPTED -> "Interrupted while waiting for a free " + object;
          case CLOSED -> "The pool is closed";
        };
    return exception(
        reason, what, cause instanceof Creator.UnfitException ? cause.getCause() : cause);
  }

  private Census census() {
    long now = stock.scheduler.nanoTime();
    if (latest == null || stock.entries.size() <= LARGE || now - latest.takenAt() >= CENSUS_LIFE) {
      int idle = stock.ledger.idleCount();
      List<Holder> oldest = stock.ledger.holders().stream().limit(HOLDERS_DESCRIBED).toList();
      latest = new Census(now, stock.entries.size() - idle, idle, oldest);
    }
    return latest;
  }

  private PoolException exception(Reason reason, String what, @Nullable Throwable cause) {
    return new PoolException(reason, what + ": " + describe(), cause);
  }
}
