package dev.carpool;

/**
 * What only a driver that shares sockets between callers knows.
 *
 * @param commands the commands sent so far
 * @param roundTrips the round trips that carried them
 * @param queued the commands waiting for a socket now
 * @param pinned the sockets pinned to one caller now
 * @param spare the sockets open outside the pool now
 * @param timeouts the commands that have timed out in the queue
 * @param leaks the leaked handles found, other than those that the pool itself reports
 */
public record Sharing(
    long commands, long roundTrips, int queued, int pinned, int spare, long timeouts, long leaks) {
  /** The figures of a pool that shares nothing. */
  public static final Sharing NONE = new Sharing(0, 0, 0, 0, 0, 0, 0);

  /** Returns the mean number of commands in a round trip, or 0 before the first. */
  public double commandsPerRoundTrip() {
    return roundTrips == 0 ? 0 : (double) commands / roundTrips;
  }
}
