package dev.carpool.bench.load;

import java.time.Duration;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Supplier;

/** Times a client from its construction to its first reply, then watches it do nothing. */
public final class ColdStart {

  private static final Duration SETTLING = Duration.ofSeconds(1);

  private ColdStart() {}

  /** Meaningful only in a JVM that has not yet loaded the client. */
  public static Map<Metric, Double> measure(Supplier<Operation> build, Duration idle)
      throws InterruptedException {
    long[] before = Usage.THREADS.getAllThreadIds();
    long start = System.nanoTime();
    build.get().run(0, new SplittableRandom(0));
    Map<Metric, Double> figures = new EnumMap<>(Metric.class);
    figures.put(Metric.FIRST_COMMAND, (System.nanoTime() - start) / 1e6);

    Thread.sleep(SETTLING.toMillis());
    long[] added =
        Arrays.stream(Usage.THREADS.getAllThreadIds())
            .filter(id -> Arrays.stream(before).noneMatch(old -> old == id))
            .toArray();
    long[] cpuBefore = Usage.THREADS.getThreadCpuTime(added);
    Thread.sleep(idle.toMillis());
    long[] cpuAfter = Usage.THREADS.getThreadCpuTime(added);
    long nanos = 0;
    int alive = 0;
    for (int i = 0; i < added.length; i++) {
      if (cpuAfter[i] >= 0) {
        nanos += cpuAfter[i] - cpuBefore[i];
        alive++;
      }
    }
    figures.put(Metric.IDLE_CPU, 1e6 * nanos / idle.toNanos());
    figures.put(Metric.THREADS, (double) alive);
    return figures;
  }
}
