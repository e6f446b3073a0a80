package dev.carpool.bench.objects;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.concurrent.atomic.LongAdder;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.profile.InternalProfiler;
import org.openjdk.jmh.results.AggregationPolicy;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.ScalarResult;

/** Adds the worst wait, and the process's CPU time for each loan, to an iteration's results. */
public final class WaitProfiler implements InternalProfiler {
  static final String WORST_WAIT = "worst wait";
  static final String CPU = "cpu";
  private static final LongAccumulator WORST = new LongAccumulator(Math::max, 0);
  private static final LongAdder LOANS = new LongAdder();

  private final OperatingSystemMXBean system =
      ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
  private long cpuBefore;

  static void waited(long nanos) {
    WORST.accumulate(nanos);
    LOANS.increment();
  }

  @Override
  public String getDescription() {
    return "Worst wait and CPU time";
  }

  @Override
  public void beforeIteration(BenchmarkParams benchmark, IterationParams iteration) {
    WORST.reset();
    LOANS.reset();
    cpuBefore = system.getProcessCpuTime();
  }

  @Override
  public Collection<ScalarResult> afterIteration(
      BenchmarkParams benchmark, IterationParams iteration, IterationResult result) {
    double cpuMicros = (system.getProcessCpuTime() - cpuBefore) / 1e3;
    return List.of(
        new ScalarResult(WORST_WAIT, (double) WORST.get() / 1e6, "ms", AggregationPolicy.MAX),
        new ScalarResult(CPU, cpuMicros / (double) LOANS.sum(), "us/op", AggregationPolicy.AVG));
  }
}
