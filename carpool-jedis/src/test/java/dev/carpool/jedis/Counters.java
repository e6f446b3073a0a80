package dev.carpool.jedis;

import dev.carpool.testing.Threads;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;

/** A steady load in which each caller increments a key of its own and counts what succeeded. */
final class Counters implements AutoCloseable {
  private static final Duration LONGEST_RUN = Duration.ofSeconds(90);

  private final AtomicLongArray acknowledged;
  private final Queue<RuntimeException> failures = new ConcurrentLinkedQueue<>();
  private final long end = System.nanoTime() + LONGEST_RUN.toNanos();
  private final Consumer<String> increment;
  private final List<Future<Object>> callers;
  private volatile boolean stopped;

  /** Starts the callers, and returns once each has had a success. */
  Counters(Threads threads, int count, Consumer<String> increment) {
    this.acknowledged = new AtomicLongArray(count);
    this.increment = increment;
    this.callers = IntStream.range(0, count).mapToObj(i -> threads.submit(() -> call(i))).toList();
    awaitProgress();
  }

  static String key(int caller) {
    return "counter:" + caller;
  }

  private Object call(int caller) throws InterruptedException {
    while (!stopped && System.nanoTime() - end < 0) {
      try {
        increment.accept(key(caller));
        acknowledged.incrementAndGet(caller);
      } catch (RuntimeException failure) {
        failures.add(failure);
        Thread.sleep(20);
      }
      Thread.sleep(2);
    }
    return null;
  }

  /** Waits until every caller has had a success that began after this call did. */
  void awaitProgress() {
    long[] before = callerNumbers().mapToLong(acknowledged::get).toArray();
    Awaitility.await()
        .atMost(Duration.ofSeconds(30))
        .pollInterval(Duration.ofMillis(10))
        .until(() -> callerNumbers().allMatch(i -> acknowledged.get(i) > before[i] + 1));
  }

  /** Stops the callers, and returns by how much each counter exceeds its acknowledged count. */
  List<Long> surplus(UnaryOperator<String> get) {
    close();
    return callerNumbers()
        .mapToObj(i -> Long.parseLong(get.apply(key(i))) - acknowledged.get(i))
        .toList();
  }

  List<RuntimeException> failures() {
    return List.copyOf(failures);
  }

  /** Counts the calls that may have run although they failed. */
  long unknownOutcomes() {
    return failures.stream().filter(Counters::isUnknownOutcome).count();
  }

  static boolean isUnknownOutcome(Throwable failure) {
    return failure instanceof OutcomeUnknownException
        || failure.getCause() instanceof OutcomeUnknownException;
  }

  private IntStream callerNumbers() {
    return IntStream.range(0, acknowledged.length());
  }

  @Override
  public void close() {
    stopped = true;
    try {
      for (Future<Object> caller : callers) {
        caller.get();
      }
    } catch (InterruptedException | ExecutionException failure) {
      throw new AssertionError(failure);
    }
  }
}
