package dev.carpool.jedis.faults;

import static dev.carpool.jedis.faults.Waiting.eventually;
import static dev.carpool.jedis.faults.Waiting.pause;
import static java.time.Duration.ofMillis;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.UnixOperatingSystemMXBean;
import dev.carpool.PoolConfig;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Mixed traffic in every mode while faults follow each other in a seeded order. Each fault comes at
 * least once. The system properties {@code carpool.chaos.seconds}, {@code carpool.chaos.seed} and
 * {@code carpool.chaos.pauseMillis} give a longer, another or a lighter run.
 */
class ChaosTest {
  private static final long RUN_SECONDS = Long.getLong("carpool.chaos.seconds", 0);
  private static final long SEED = Long.getLong("carpool.chaos.seed", 1);
  private static final long PAUSE_MILLIS = Long.getLong("carpool.chaos.pauseMillis", 10);

  // Short, so that the faults outlast them.
  private static final Duration TIMEOUT = ofMillis(300);
  private static final int CALLERS = 48;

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
  private final List<Subject> subjects = new ArrayList<>();
  private final List<ChaosCaller> callers = new ArrayList<>();
  private final List<Thread> threads = new CopyOnWriteArrayList<>();
  private volatile boolean stopped;

  @Test
  @Timeout(value = 1, unit = TimeUnit.DAYS)
  void everyGuaranteeHoldsUnderMixedFaults() {
    try (ChaosSite site = new ChaosSite(random)) {
      try {
        Mode.all().forEach(mode -> subjects.add(open(mode, site)));
        List<Future<?>> traffic =
            IntStream.range(0, CALLERS).<Future<?>>mapToObj(this::startCaller).toList();
        List<Usage> usage = inflictFaults(site);
        stopped = true;
        traffic.forEach(Waiting::resultOf);

        callers.forEach(caller -> caller.audit(site.servers()));
        summarise();
        for (Subject subject : subjects) {
          eventually(() -> subject.set("k", "v"));
          subject.assertAtRest();
        }
        assertFlat(usage.get(0), usage.get(usage.size() - 1));
      } finally {
        stopped = true;
        subjects.forEach(Subject::close);
      }
      subjects.forEach(subject -> assertThat(subject.threadNames()).isEmpty());
      eventually(() -> assertThat(site.proxy.openConnections()).isZero());
    }
  }

  private static Subject open(Mode mode, ChaosSite site) {
    return mode.open(
        site.proxy.url(),
        PoolConfig.builder().maxTotal(3).maxWait(TIMEOUT),
        Mode.socketTimeout((int) TIMEOUT.toMillis()).credentialsProvider(site::credentials));
  }

  private Future<?> startCaller(int number) {
    Subject subject = subjects.get(number % subjects.size());
    ChaosCaller caller = new ChaosCaller(subject, "caller" + number, random.nextLong());
    callers.add(caller);
    return subject.start(() -> {
      threads.add(Thread.currentThread());
      while (!stopped) {
        caller.call(TIMEOUT.multipliedBy(2));
        Thread.interrupted();
        LockSupport.parkNanos(MILLISECONDS.toNanos(PAUSE_MILLIS));
      }
      return null;
    });
  }

  /** Returns the usage before the faults, and after each round of them. */
  private List<Usage> inflictFaults(ChaosSite site) {
    subjects.forEach(subject -> eventually(() -> subject.set("k", "v")));
    List<Usage> usage = new ArrayList<>(List.of(Usage.now()));
    List<Runnable> faults = new ArrayList<>(site.faults());
    faults.add(this::interruptCallers);
    long start = System.nanoTime();
    long seconds;
    do {
      Collections.shuffle(faults, random);
      for (Runnable fault : faults) {
        pause(random.nextInt(100, 500));
        fault.run();
      }
      seconds = NANOSECONDS.toSeconds(System.nanoTime() - start);
      usage.add(Usage.now());
      System.out.printf("After %d s: %s%n", seconds, usage.get(usage.size() - 1));
    } while (seconds < RUN_SECONDS);
    return usage;
  }

  private void interruptCallers() {
    for (int i = 0; i < 100; i++) {
      threads.get(random.nextInt(CALLERS) % threads.size()).interrupt();
      pause(2);
    }
  }

  private void summarise() {
    int failures = callers.stream().mapToInt(ChaosCaller::failures).sum();
    int acknowledged = callers.stream().mapToInt(ChaosCaller::acknowledgedWrites).sum();
    System.out.printf(
        "Seed %d: %d calls, %d failed, %d writes acknowledged, slowest command %d ms%n",
        SEED,
        callers.stream().mapToInt(ChaosCaller::calls).sum(),
        failures,
        acknowledged,
        callers.stream().mapToLong(ChaosCaller::slowestCommandMillis).max().orElseThrow());
    assertThat(failures).as("calls that the faults hit").isPositive();
    assertThat(acknowledged).as("writes that got through").isPositive();
  }

  /** The margins are what the pools may hold at one moment and not at another. */
  private void assertFlat(Usage first, Usage last) {
    assertThat(last.heapKilobytes()).isLessThan(first.heapKilobytes() + 16_000);
    assertThat(last.threads()).isLessThan(first.threads() + 10 * subjects.size());
    assertThat(last.descriptors()).isLessThan(first.descriptors() + 15L * subjects.size());
  }
}
