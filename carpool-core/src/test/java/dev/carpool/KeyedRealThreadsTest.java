package dev.carpool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A keyed pool on its own threads and the system's clock. */
@Timeout(120)
class KeyedRealThreadsTest {
  private static final int KEYS = 6;
  private static final int PER_KEY = 2;
  private static final int TOTAL = 5;

  private record Thing(int key, AtomicInteger users) {}

  /**
   * Counts each broken limit, and each use of an object that is shared, destroyed or another key's.
   */
  private static final class Counted implements KeyedLifecycle<Integer, Thing> {
    final AtomicInteger alive = new AtomicInteger();
    final AtomicInteger faults = new AtomicInteger();
    private final AtomicIntegerArray aliveByKey = new AtomicIntegerArray(KEYS);
    private final boolean onCaller;

    Counted(boolean onCaller) {
      this.onCaller = onCaller;
    }

    @Override
    public boolean runsOnCaller() {
      return onCaller;
    }

    @Override
    public Thing create(Integer key) {
      require(alive.incrementAndGet() <= TOTAL);
      require(aliveByKey.incrementAndGet(key) <= PER_KEY);
      return new Thing(key, new AtomicInteger());
    }

    @Override
    public void destroy(Integer key, Thing thing) {
      require(thing.key() == key && thing.users().getAndSet(-1000) == 0);
      aliveByKey.decrementAndGet(key);
      alive.decrementAndGet();
    }

    void use(int key, Thing thing) {
      require(thing.key() == key && thing.users().incrementAndGet() == 1);
      thing.users().decrementAndGet();
    }

    private void require(boolean condition) {
      faults.addAndGet(condition ? 0 : 1);
    }
  }

  @ParameterizedTest
  @CsvSource({"false,false,0", "false,true,1", "true,true,0", "true,false,1"})
  void everythingAtOnceKeepsBothLimits(boolean onCaller, boolean virtual, int minIdle)
      throws Exception {
    Counted lifecycle = new Counted(onCaller);
    PoolConfig config =
        PoolConfig.builder()
            .maxTotal(PER_KEY)
            .maxTotalAcrossKeys(TOTAL)
            .minIdle(minIdle)
            .lifecycleTimeout(Duration.ofSeconds(60))
            .maxLifetime(Duration.ofMillis(200))
            .timeBetweenEvictionRuns(Duration.ofMillis(5))
            .build();
    KeyedCarpool<Integer, Thing> pool = KeyedCarpool.create(lifecycle, config);
    try (ExecutorService threads =
        virtual ? Executors.newVirtualThreadPerTaskExecutor() : Executors.newCachedThreadPool()) {
      List<Callable<Boolean>> callers =
          IntStream.range(0, 16)
              .mapToObj(
                  seed -> Executors.callable(() -> misuse(pool, lifecycle, new Random(seed)), true))
              .toList();
      for (Future<Boolean> caller : threads.invokeAll(callers)) {
        caller.get();
      }
    }
    await().until(() -> pool.stats().active() == 0);
    pool.close();
    assertThat(lifecycle.faults).hasValue(0);
    assertThat(lifecycle.alive).hasValue(0);
    assertThat(pool.countsByKey()).isEmpty();
    assertThat(pool.stats().borrowed()).isEqualTo(pool.stats().ended());
    assertThat(pool.stats().destroyed(CloseReason.DISPLACED)).isPositive();
    assertThat(RealThreadsTest.threadsOf(pool)).isEmpty();
  }

  private static void misuse(KeyedCarpool<Integer, Thing> pool, Counted lifecycle, Random random) {
    for (int step = 0; step < 3000; step++) {
      int key = random.nextInt(KEYS);
      int choice = random.nextInt(1000);
      switch (choice) {
        case 0 -> pool.retireAll(key);
        case 1 -> pool.suspectAll();
        case 2 -> pool.clear(key);
        case 3 -> pool.prepare(key);
        case 4 -> pool.addObject(key);
        case 5, 6, 7, 8 -> {
          CompletableFuture<Lease<Thing>> future = pool.borrowAsync(key);
          if (!future.cancel(false)) {
            future.join().close();
          }
        }
        default -> {
          try (Lease<Thing> lease = choice < 30 ? pool.borrowAsync(key).join() : pool.borrow(key)) {
            lifecycle.use(key, lease.get());
            if (choice > 990) {
              lease.invalidate();
            } else if (choice > 970) {
              LockSupport.parkNanos(1000);
            }
          }
        }
      }
    }
  }

  @Test
  void aMillionKeysLeaveHeapAndThreadsFlat() {
    PoolConfig config = PoolConfig.builder().name("million").maxTotalAcrossKeys(100).build();
    try (KeyedCarpool<Integer, Object> pool = KeyedCarpool.create(_ -> new Object(), config)) {
      long before = liveHeap();
      for (int key = 0; key < 1_000_000; key++) {
        pool.borrow(key).close();
      }
      assertThat(pool.countsByKey()).hasSizeLessThanOrEqualTo(100);
      assertThat(RealThreadsTest.threadsOf(pool)).hasSizeLessThan(20);
      // The smallest object left for each key would take 16 MB.
      await().until(() -> liveHeap() - before < 4_000_000);
    }
  }

  private static long liveHeap() {
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }
}
