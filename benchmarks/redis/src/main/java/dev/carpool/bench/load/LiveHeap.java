package dev.carpool.bench.load;

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** The bytes that survive a full collection. Reading them stops the JVM, so nothing is timed. */
public final class LiveHeap {

  private static final int SAMPLES = 16;
  private static final Duration SHORTEST_GAP = Duration.ofMillis(2);

  private LiveHeap() {}

  public static long now() {
    System.gc();
    return ManagementFactory.getMemoryPoolMXBeans().stream()
        .filter(pool -> pool.getType() == MemoryType.HEAP)
        .map(MemoryPoolMXBean::getCollectionUsage)
        .mapToLong(afterCollection -> afterCollection.getUsed())
        .sum();
  }

  /** The largest of some samples, which are spread over the time that one operation takes. */
  static long peak(Duration operation) throws InterruptedException {
    long gap = Math.max(operation.toNanos() / SAMPLES, SHORTEST_GAP.toNanos());
    long peak = 0;
    for (int sample = 0; sample < SAMPLES; sample++) {
      TimeUnit.NANOSECONDS.sleep(gap);
      peak = Math.max(peak, now());
    }
    return peak;
  }
}
