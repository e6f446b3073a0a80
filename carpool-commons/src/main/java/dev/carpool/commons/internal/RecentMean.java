package dev.carpool.commons.internal;

import java.time.Duration;
import org.apache.commons.pool2.impl.BaseGenericObjectPool;

/**
 * The mean of recent samples, from running totals. It remembers the totals of earlier readings, so
 * that the samples themselves write nothing that threads share.
 */
final class RecentMean {
  private record Reading(long count, Duration total) {}

  private Reading start = new Reading(0, Duration.ZERO);
  private Reading nextStart = start;

  synchronized Duration of(long count, Duration total) {
    if (count - nextStart.count() >= BaseGenericObjectPool.MEAN_TIMING_STATS_CACHE_SIZE) {
      start = nextStart;
      nextStart = new Reading(count, total);
    }
    long millis = total.minus(start.total()).toMillis();
    return Duration.ofMillis(Math.max(0, millis) / Math.max(1, count - start.count()));
  }
}
