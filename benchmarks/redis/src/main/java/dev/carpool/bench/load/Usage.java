package dev.carpool.bench.load;

import com.sun.management.OperatingSystemMXBean;
import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.List;

/** What this JVM and the servers have used so far. */
record Usage(long clientNanos, long serverNanos, long allocatedBytes, long compilingMillis) {

  static final ThreadMXBean THREADS = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
  private static final OperatingSystemMXBean SYSTEM =
      ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);

  static Usage now(List<Long> serverPids) {
    return new Usage(
        SYSTEM.getProcessCpuTime(),
        serverPids.stream().mapToLong(Usage::cpuNanos).sum(),
        // A virtual thread's allocations are counted on its carrier.
        Arrays.stream(THREADS.getThreadAllocatedBytes(THREADS.getAllThreadIds())).sum(),
        ManagementFactory.getCompilationMXBean().getTotalCompilationTime());
  }

  Usage since(Usage earlier) {
    return new Usage(
        clientNanos - earlier.clientNanos,
        serverNanos - earlier.serverNanos,
        allocatedBytes - earlier.allocatedBytes,
        compilingMillis - earlier.compilingMillis);
  }

  private static long cpuNanos(long pid) {
    return ProcessHandle.of(pid)
        .flatMap(process -> process.info().totalCpuDuration())
        .orElseThrow(() -> new IllegalStateException("Server process " + pid + " is gone"))
        .toNanos();
  }
}
