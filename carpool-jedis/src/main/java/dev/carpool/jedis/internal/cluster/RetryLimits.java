package dev.carpool.jedis.internal.cluster;

import dev.carpool.redis.time.Nanos;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Protocol;

/**
 * What bounds the attempts at a command.
 *
 * @param maxRedirects how many nodes in a row may redirect it
 * @param retryTime for how many nanoseconds it is tried again after connection failures
 */
public record RetryLimits(int maxRedirects, long retryTime) {
  /** Without a retry time, takes Jedis's: a socket timeout for each attempt. */
  public static RetryLimits of(int maxRedirects, @Nullable Duration retryTime, long socketTimeout) {
    Duration each =
        socketTimeout == Nanos.NEVER
            ? Duration.ofMillis(Protocol.DEFAULT_TIMEOUT)
            : Duration.ofNanos(socketTimeout);
    Duration total = retryTime != null ? retryTime : each.multipliedBy(attempts(maxRedirects));
    return new RetryLimits(maxRedirects, TimeUnit.NANOSECONDS.convert(total));
  }

  /** As in Jedis: how often a command without a key, or a read whose reply is lost, is tried. */
  int attempts() {
    return attempts(maxRedirects);
  }

  private static int attempts(int maxRedirects) {
    return Math.max(5, maxRedirects);
  }
}
