package dev.carpool.jedis.internal.cluster;

/**
 * What bounds the attempts at a command.
 *
 * @param maxRedirects how many nodes in a row may redirect it
 * @param retryTime for how many nanoseconds it is tried again after connection failures
 */
public record RetryLimits(int maxRedirects, long retryTime) {
  /** As in Jedis: how often a command without a key, or a read whose reply is lost, is tried. */
  int attempts() {
    return Math.max(5, maxRedirects);
  }
}
