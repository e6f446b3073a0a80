package dev.carpool.testing;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.sun.management.UnixOperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;

/**
 * Faults that follow each other in a seeded order, under callers that a test supplies. Each fault
 * comes at least once. The system properties {@code carpool.chaos.seconds}, {@code
 * carpool.chaos.seed} and {@code carpool.chaos.pauseMillis} give a longer, another or a lighter
 * run.
 */
public final class ChaosRun implements AutoCloseable {
  public static final long SEED = Long.getLong("carpool.chaos.seed", 1);

  private static final long RUN_SECONDS = Long.getLong("carpool.chaos.seconds", 0);
  private static final long PAUSE_MILLIS = Long.getLong("carpool.chaos.pauseMillis", 10);

  /** What the process holds. The proxy's descriptors count too: two for each socket. */
  private record Usage(long heapKilobytes, int threads, long descriptors) {
    static Usage now() {
      System.gc();
      var system = (UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
      return new Usage(
          ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() >> 10,
          ManagementFactory.getThreadMXBean().getThreadCount(),
          system.getOpenFileDescriptorCount());
    }
  }

  private final Random random = new Random(SEED);
  private final ChaosSite site = new ChaosSite(random);
  private final List<Thread> callers = new CopyOnWriteArrayList<>();
  private final List<Usage> usage = new ArrayList<>();
  private volatile boolean stopped;

  public ChaosSite site() {
    return site;
  }

  /** A seed for one caller's own choices. */
  public long nextSeed() {
    return random.nextLong();
  }

  /** A task that repeats the call until the faults are over. One fault interrupts its thread. */
  public Callable<Boolean> repeating(Runnable call) {
    return () -> {
      callers.add(Thread.currentThread());
      while (!stopped) {
        call.run();
        Thread.interrupted();
        LockSupport.parkNanos(MILLISECONDS.toNanos(PAUSE_MILLIS));
      }
      return true;
    };
  }

  /** Runs the rounds of faults, and then lets the callers end. */
  public void inflictFaults() {
    List<Runnable> faults = new ArrayList<>(site.faults());
    faults.add(this::interruptCallers);
    usage.add(Usage.now());
    long start = System.nanoTime();
    try {
      long seconds;
      do {
        Collections.shuffle(faults, random);
        for (Runnable fault : faults) {
          ChaosSite.pause(random.nextInt(100, 500));
          fault.run();
        }
        seconds = NANOSECONDS.toSeconds(System.nanoTime() - start);
        usage.add(Usage.now());
        System.out.printf("After %d s: %s%n", seconds, usage.getLast());
      } while (seconds < RUN_SECONDS);
    } finally {
      stopped = true;
    }
  }

  /**
   * Throws an AssertionError if the process held more after the faults than before. The margins are
   * what so many pools may hold at one moment and not at another.
   */
  public void assertNoGrowth(int pools) {
    Usage first = usage.getFirst();
    Usage last = usage.getLast();
    if (last.heapKilobytes >= first.heapKilobytes + 16_000
        || last.threads >= first.threads + 10 * pools
        || last.descriptors >= first.descriptors + 15L * pools) {
      throw new AssertionError("The process grew from " + first + " to " + last);
    }
  }

  private void interruptCallers() {
    for (int i = 0; i < 100; i++) {
      callers.get(Math.floorMod(random.nextInt(), callers.size())).interrupt();
      ChaosSite.pause(2);
    }
  }

  @Override
  public void close() {
    stopped = true;
    site.close();
  }
}
