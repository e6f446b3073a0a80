package dev.carpool.bench.load;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.carpool.testing.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.DoubleAdder;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import org.HdrHistogram.AtomicHistogram;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * One burst: the callers get going, then a window of their steady traffic is measured. A turn runs
 * once, and throws if any caller failed.
 *
 * <p>Per operation a caller reads the clock once and writes only its own memory, so the loop adds
 * no contention of its own.
 */
public final class Turn {

  private static final Duration RAMP = Duration.ofMillis(60);
  private static final Duration LONGEST_START = Duration.ofMillis(400);
  private static final Duration PATIENCE = Duration.ofSeconds(20);

  /** A process's CPU time advances in ticks of 10 ms; a few of them make no figure. */
  private static final long LEAST_CPU_NANOS = 50_000_000;

  private static final long NOT_YET = Long.MAX_VALUE;
  private static final int BUFFERED_LATENCIES = 64;

  private enum Phase {
    STARTING,
    RUNNING,
    OVER
  }

  private interface Window {
    void pass() throws InterruptedException;
  }

  private final Operation operation;
  private final Callers callers;
  private final double meanGapNanos;
  private final long origin = System.nanoTime();
  private final Histogram latencies = new AtomicHistogram(10 * PATIENCE.toNanos(), 2);
  private final DoubleAdder inWindow = new DoubleAdder();
  private final LongAdder inAll = new LongAdder();
  private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
  private final CountDownLatch running;
  private final CountDownLatch finished;
  private volatile Phase phase = Phase.STARTING;
  private volatile long releasedAt;
  private volatile long windowStart = NOT_YET;
  private volatile long windowEnd = NOT_YET;

  /** Prepares an open loop of {@code perSecond} operations in all, or a closed loop if it is 0. */
  public Turn(Operation operation, Callers callers, double perSecond) {
    this.operation = operation;
    this.callers = callers;
    meanGapNanos = perSecond == 0 ? 0 : 1e9 * callers.count() / perSecond;
    running = new CountDownLatch(callers.count());
    finished = new CountDownLatch(callers.count());
  }

  /**
   * Times a window of that length. Costs are taken over the whole turn, while the callers stand
   * still at either end, so that they cover whole operations.
   */
  public Map<Metric, Double> measure(Duration window, int commandsEach, List<Long> serverPids)
      throws InterruptedException {
    return figures(run(() -> NANOSECONDS.sleep(window.toNanos()), serverPids), commandsEach);
  }

  /** Runs it for that long, and measures nothing. */
  public void rehearse(Duration window) throws InterruptedException {
    run(() -> NANOSECONDS.sleep(window.toNanos()), List.of());
  }

  /** Returns the most bytes that were seen live in the heap, given an operation's length. */
  public long weigh(Duration operationTime) throws InterruptedException {
    AtomicLong peak = new AtomicLong();
    run(() -> peak.set(LiveHeap.peak(operationTime)), List.of());
    return peak.get();
  }

  private Usage run(Window window, List<Long> serverPids) throws InterruptedException {
    List<Thread> threads = startCallers();
    try {
      Usage before = Usage.now(serverPids);
      releasedAt = now();
      enter(Phase.RUNNING, threads);
      // Virtual threads whose replies are always ready keep their carriers, and the rest never
      // start. That is the client's behaviour under this load, and shows as their latency.
      if (running.await(LONGEST_START.toMillis(), TimeUnit.MILLISECONDS)) {
        Thread.sleep(RAMP.toMillis());
      }
      windowStart = now();
      window.pass();
      windowEnd = now();
      if (!finished.await(PATIENCE.toSeconds(), TimeUnit.SECONDS)) {
        throw new IllegalStateException(finished.getCount() + " callers are stuck");
      }
      Throwable cause = failure.get();
      if (cause != null) {
        throw new IllegalStateException(cause.toString(), cause);
      }
      return Usage.now(serverPids).since(before);
    } finally {
      windowEnd = Math.min(windowEnd, now());
      enter(Phase.OVER, threads);
    }
  }

  /**
   * The part of an operation that lies in the window. Counting parts keeps throughput exact when an
   * operation is about as long as the window.
   */
  static double share(long start, long end, long windowStart, long windowEnd) {
    if (start >= windowStart && end <= windowEnd) {
      return 1;
    }
    long inside = Math.min(end, windowEnd) - Math.max(start, windowStart);
    return inside <= 0 ? 0 : (double) inside / (end - start);
  }

  private List<Thread> startCallers() {
    // Starting a thread takes very long while others keep every core busy, so all start parked.
    List<Thread> threads = new ArrayList<>();
    ThreadFactory platform = Threads.PLATFORM.factory();
    ThreadFactory virtual = callers.virtual() > 0 ? Threads.VIRTUAL.factory() : platform;
    for (int i = 0; i < callers.count(); i++) {
      int caller = i;
      Runnable task = () -> call(caller);
      Thread thread = (i < callers.platform() ? platform : virtual).newThread(task);
      thread.start();
      threads.add(thread);
    }
    return threads;
  }

  private void enter(Phase next, List<Thread> threads) {
    phase = next;
    threads.forEach(LockSupport::unpark);
  }

  private void waitOut(Phase present) {
    while (phase == present) {
      LockSupport.park();
    }
  }

  private void call(int caller) {
    waitOut(Phase.STARTING);
    running.countDown();
    try {
      loop(caller);
    } catch (Throwable e) {
      failure.compareAndSet(null, e);
    } finally {
      finished.countDown();
    }
    // The count of a thread's allocations goes with it.
    waitOut(Phase.RUNNING);
  }

  /**
   * Latency runs from when an operation was due. An open loop keeps to its Poisson schedule however
   * late it is, and works off its backlog after the window, so a stall is never omitted.
   */
  private void loop(int caller) throws InterruptedException {
    SplittableRandom random = new SplittableRandom(origin + caller);
    long[] buffer = new long[BUFFERED_LATENCIES];
    int buffered = 0;
    double shares = 0;
    long done = 0;
    long end = releasedAt;
    long due = end;
    while (true) {
      long start = end;
      if (meanGapNanos == 0) {
        due = end;
      } else {
        due += (long) (meanGapNanos * random.nextExponential());
        for (start = now(); start < due && due < windowEnd; start = now()) {
          LockSupport.parkNanos(due - start);
        }
      }
      if (due >= windowEnd) {
        break;
      }
      operation.run(caller, random);
      end = now();
      done++;
      if (end >= windowStart) {
        shares += share(start, end, windowStart, windowEnd);
        buffer[buffered++] = end - due;
        if (buffered == buffer.length) {
          record(buffer, buffered);
          buffered = 0;
        }
      }
    }
    record(buffer, buffered);
    inWindow.add(shares);
    inAll.add(done);
  }

  private void record(long[] buffer, int count) {
    for (int i = 0; i < count; i++) {
      latencies.recordValue(buffer[i]);
    }
  }

  private Map<Metric, Double> figures(Usage used, int commandsEach) {
    if (inWindow.sum() == 0) {
      throw new IllegalStateException("No operation fell in the window; make it longer");
    }
    double commands = (double) inAll.sum() * commandsEach;
    Map<Metric, Double> figures = new EnumMap<>(Metric.class);
    figures.put(Metric.THROUGHPUT, inWindow.sum() * commandsEach * 1e9 / (windowEnd - windowStart));
    figures.put(Metric.P50, latencies.getValueAtPercentile(50) / 1e3);
    figures.put(Metric.P99, latencies.getValueAtPercentile(99) / 1e3);
    figures.put(Metric.P999, latencies.getValueAtPercentile(99.9) / 1e3);
    if (used.clientNanos() >= LEAST_CPU_NANOS) {
      figures.put(Metric.CLIENT_CPU, used.clientNanos() / 1e3 / commands);
    }
    figures.put(Metric.ALLOCATED, used.allocatedBytes() / commands);
    if (used.serverNanos() >= LEAST_CPU_NANOS) {
      figures.put(Metric.SERVER_CPU, used.serverNanos() / 1e3 / commands);
    }
    figures.put(Metric.COMPILING, 100 * used.compilingMillis() * 1e6 / now());
    return figures;
  }

  private long now() {
    return System.nanoTime() - origin;
  }
}
