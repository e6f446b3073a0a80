package dev.carpool.lettuce;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Threads;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** A steady load in which each caller increments a key of its own and counts what succeeded. */
final class Writers implements AutoCloseable {
  private static final Duration LONGEST_RUN = Duration.ofSeconds(90);

  private final AtomicLongArray acknowledged;
  private final AtomicLongArray failed;
  private final Queue<RuntimeException> failures = new ConcurrentLinkedQueue<>();
  private final long end = System.nanoTime() + LONGEST_RUN.toNanos();
  private final List<Future<Integer>> callers;
  private volatile boolean stopped;

  /** Starts one caller for each way to increment, and returns once each has had a success. */
  Writers(List<Consumer<String>> ways) {
    acknowledged = new AtomicLongArray(ways.size());
    failed = new AtomicLongArray(ways.size());
    callers = numbers().mapToObj(i -> Threads.PLATFORM.submit(() -> run(i, ways.get(i)))).toList();
    awaitProgress();
  }

  private int run(int caller, Consumer<String> increment) throws InterruptedException {
    while (!stopped && System.nanoTime() - end < 0) {
      try {
        increment.accept("counter:" + caller);
        acknowledged.incrementAndGet(caller);
      } catch (RuntimeException failure) {
        failures.add(failure);
        failed.incrementAndGet(caller);
        Thread.sleep(20);
      }
      Thread.sleep(2);
    }
    return caller;
  }

  /** Waits until every caller has had a success that began after this call did. */
  void awaitProgress() {
    long[] before = numbers().mapToLong(acknowledged::get).toArray();
    await()
        .atMost(Duration.ofSeconds(30))
        .pollInterval(Duration.ofMillis(10))
        .until(() -> numbers().allMatch(i -> acknowledged.get(i) > before[i] + 1));
  }

  /** Stops the callers, and checks that the server has each acknowledged write exactly once. */
  void assertAllCountedOn(RedisServer server) {
    close();
    List<Long> surplus =
        numbers()
            .mapToObj(
                i -> Long.parseLong(server.command("GET", "counter:" + i)) - acknowledged.get(i))
            .toList();
    assertThat(surplus).as("a counter below its acknowledged count").allMatch(n -> n >= 0);
    assertThat(surplus.stream().mapToLong(n -> n).sum())
        .isLessThanOrEqualTo(failures.stream().filter(Writers::isUnknownOutcome).count());
  }

  static boolean isUnknownOutcome(Throwable failure) {
    return failure instanceof OutcomeUnknownException
        || failure.getCause() instanceof OutcomeUnknownException;
  }

  List<RuntimeException> failures() {
    return List.copyOf(failures);
  }

  long mostFailuresOfOne() {
    return numbers().mapToLong(failed::get).max().orElseThrow();
  }

  private IntStream numbers() {
    return IntStream.range(0, acknowledged.length());
  }

  @Override
  public void close() {
    stopped = true;
    callers.forEach(caller -> assertThat(caller).succeedsWithin(LONGEST_RUN));
  }
}
