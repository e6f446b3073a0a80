package dev.carpool;

import java.time.Duration;

/**
 * The pool sizes that a load calls for.
 *
 * @param load the mean number of objects in use: rate times time per use
 * @param minimum the load rounded up; with fewer objects, the line grows without end
 * @param withHeadroom the size at which at most 1% of borrowers wait, if they arrive at random
 * @param withBatching the sockets needed when waiting commands share round trips
 */
public record Sizing(double load, int minimum, int withHeadroom, int withBatching) {
  /** The largest load that can be sized. */
  public static final int MAX_LOAD = 1_000_000;

  private static final double WAITING_SHARE = 0.01;

  /** The batch to plan for; a round trip can carry many more. */
  private static final int COMMANDS_PER_ROUND_TRIP = 32;

  /** Keeps a product such as 10.000000000000002 from being rounded up. */
  private static final double ROUNDING = 1e-9;

  /**
   * Sizes a pool for a rate and the time that each use holds an object.
   *
   * @throws IllegalArgumentException if either is negative, or the load is over {@link #MAX_LOAD}
   */
  public static Sizing of(double perSecond, Duration timePerUse) {
    if (perSecond < 0 || timePerUse.isNegative()) {
      throw new IllegalArgumentException("The rate and the time per use must not be negative");
    }
    return ofLoad(perSecond * timePerUse.getSeconds() + perSecond * timePerUse.getNano() / 1e9);
  }

  /**
   * Sizes a pool for a mean number of objects in use.
   *
   * @throws IllegalArgumentException unless the load is from 0 to {@link #MAX_LOAD}
   */
  public static Sizing ofLoad(double load) {
    if (!(load >= 0 && load <= MAX_LOAD)) {
      throw new IllegalArgumentException(
          "Rate x time must be from 0 to " + MAX_LOAD + ", but is " + load);
    }
    int withHeadroom = erlangSize(load);
    // One more, so that a slow reply does not hold up every command.
    int withBatching = roundUp(load / COMMANDS_PER_ROUND_TRIP) + 1;
    return new Sizing(load, roundUp(load), withHeadroom, Math.min(withBatching, withHeadroom));
  }

  private static int roundUp(double objects) {
    return Math.max(1, (int) Math.ceil(objects - ROUNDING));
  }

  /** Erlang's C formula, by the recurrence for B, which neither overflows nor loses precision. */
  private static int erlangSize(double load) {
    double blocked = 1;
    for (int size = 1; ; size++) {
      blocked = load * blocked / (size + load * blocked);
      if (size > load && size * blocked / (size - load * (1 - blocked)) <= WAITING_SHARE) {
        return size;
      }
    }
  }
}
