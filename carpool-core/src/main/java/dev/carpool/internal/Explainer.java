package dev.carpool.internal;

import dev.carpool.PoolConfig;
import dev.carpool.PoolException;
import dev.carpool.PoolException.Reason;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Puts a pool's state into words. Methods take the pool's lock, and format outside it. */
final class Explainer {
  private record State(Census.Result own, Census.@Nullable Result allKeys) {}

  private final Stock<?> stock;

  /** Guarded by the pool's lock. */
  private @Nullable Census census;

  Explainer(Stock<?> stock) {
    this.stock = stock;
  }

  /** Names the pool, and the key if the life cycle gives it a name. Takes no lock. */
  String subject() {
    String key = stock.hooks.keyName();
    return "pool '" + stock.shared.name + "'" + (key == null ? "" : ", key '" + key + "'");
  }

  String describe() {
    State state = stock.shared.computeLocked(this::read);
    PoolConfig config = stock.config();
    StringBuilder text = new StringBuilder(subject()).append(' ');
    text.append(state.own().describe("maxTotal", config.maxTotal()));
    Census.Result holding = state.own();
    if (state.allKeys() != null) {
      text.append("; all keys ");
      text.append(state.allKeys().describe("maxTotalAcrossKeys", config.maxTotalAcrossKeys()));
      holding = holding.oldest().isEmpty() ? state.allKeys() : holding;
    }
    Throwable failure = stock.creator.lastFailure;
    if (failure != null) {
      text.append("; last create failure: ").append(failure);
    }
    return text.append(holding.describeHolders()).toString();
  }

  PoolException timeout(Waiter<?> waiter, @Nullable Throwable cause) {
    String object = stock.traits.objectName();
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
    String object = stock.traits.objectName();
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

  private State read() {
    if (census == null) {
      census = new Census(List.of(stock));
    }
    long now = stock.clock.peek();
    boolean limited = stock.hooks.isKeyed() && stock.config().maxTotalAcrossKeys() > 0;
    return new State(census.take(now), limited ? stock.shared.census.take(now) : null);
  }

  private PoolException exception(Reason reason, String what, @Nullable Throwable cause) {
    return new PoolException(reason, what + ": " + describe(), cause);
  }
}
