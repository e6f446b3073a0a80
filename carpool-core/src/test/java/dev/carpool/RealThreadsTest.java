package dev.carpool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The pool on its own threads and the system's clock. */
class RealThreadsTest {
  static List<Thread> threadsOf(ManagedPool pool) {
    return threadsOf(pool.name());
  }

  private static List<Thread> threadsOf(String poolName) {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith("carpool-" + poolName + "-"))
        .toList();
  }

  private static ExecutorService manyThreads(boolean virtual) {
    return virtual ? Executors.newVirtualThreadPerTaskExecutor() : Executors.newCachedThreadPool();
  }

  /** Each object counts its users; a destroyed one is far below zero. */
  private static class Counted implements Lifecycle<AtomicInteger> {
    final AtomicInteger alive = new AtomicInteger();
    final AtomicInteger faults = new AtomicInteger();

    @Override
    public AtomicInteger create() {
      faults.addAndGet(alive.incrementAndGet() > 4 ? 1 : 0);
      return new AtomicInteger();
    }

    @Override
    public void destroy(AtomicInteger users) {
      faults.addAndGet(users.getAndSet(-1000) == 0 ? 0 : 1);
      alive.decrementAndGet();
    }

    void use(AtomicInteger users) {
      faults.addAndGet(users.incrementAndGet() == 1 ? 0 : 1);
      users.decrementAndGet();
    }
  }

  private static final class Hooked extends Counted {
    @Override
    public void activate(AtomicInteger users) {
      use(users);
    }

    @Override
    public void passivate(AtomicInteger users) {
      use(users);
    }
  }

  @ParameterizedTest
  @CsvSource({"false,false,false", "true,false,true", "false,true,true", "true,true,false"})
  void everythingAtOnceKeepsEveryInvariant(boolean hooks, boolean fair, boolean virtual)
      throws Exception {
    Counted lifecycle = hooks ? new Hooked() : new Counted();
    PoolConfig config =
        PoolConfig.builder()
            .maxTotal(4)
            .minIdle(1)
            .fairness(fair)
            .maxWait(Duration.ofSeconds(60))
            .lifecycleTimeout(Duration.ofSeconds(60))
            .maxLifetime(Duration.ofMillis(50))
            .timeBetweenEvictionRuns(Duration.ofMillis(5))
            .build();
    Carpool<AtomicInteger> pool = Carpool.create(lifecycle, config);
    ExecutorService threads = manyThreads(virtual);
    List<Callable<Integer>> callers =
        IntStream.range(0, 24)
            .<Callable<Integer>>mapToObj(
                seed -> () -> misuse(pool, lifecycle, new Random(seed), fair ? 1500 : 15_000))
            .toList();
    long loans = 0;
    for (Future<Integer> caller : threads.invokeAll(callers)) {
      loans += caller.get();
    }
    threads.shutdown();
    await().until(() -> pool.stats().active() == 0);
    pool.close();
    assertThat(lifecycle.faults).hasValue(0);
    assertThat(lifecycle.alive).hasValue(0);
    assertThat(pool.stats().borrowed())
        .isGreaterThanOrEqualTo(loans)
        .isEqualTo(pool.stats().ended());
    assertThat(threadsOf(pool)).isEmpty();
  }

  private static int misuse(
      Carpool<AtomicInteger> pool, Counted lifecycle, Random random, int steps) {
    int loans = 0;
    for (int step = 0; step < steps; step++) {
      int choice = random.nextInt(2000);
      switch (choice) {
        case 0 -> pool.retireAll();
        case 1 -> pool.suspectAll();
        case 2 -> pool.clear();
        case 3, 4, 5 -> {
          CompletableFuture<Lease<AtomicInteger>> future = pool.borrowAsync();
          if (!future.cancel(false)) {
            future.join().close();
          }
        }
        default -> {
          try (Lease<AtomicInteger> lease =
              choice < 20 ? pool.borrowAsync().join() : pool.borrow()) {
            loans++;
            lifecycle.use(lease.get());
            if (choice > 1995) {
              lease.invalidate();
            } else if (choice > 1950) {
              LockSupport.parkNanos(1000);
            }
          }
        }
      }
    }
    return loans;
  }

  @Test
  void anIdlePoolKeepsOneDaemonAndAClosedOneNothing() {
    Carpool<Object> pool =
        Carpool.create(Object::new, PoolConfig.builder().name("quiet").minIdle(4).build());
    pool.prepare();
    for (int i = 0; i < 100_000; i++) {
      pool.borrow().close();
    }
    await().until(() -> threadsOf(pool).size() == 1);
    assertThat(threadsOf(pool)).allMatch(Thread::isDaemon);
    Thread.currentThread().interrupt();
    pool.close();
    assertThat(Thread.interrupted()).isTrue();
    assertThat(threadsOf(pool)).isEmpty();
    assertThat(Carpools.open()).doesNotContain(pool);
  }

  @Test
  void nothingKeepsAClosedPoolsObjectsOrLifecycle() {
    WeakReference<Object> lifecycle = useAndClose();
    await()
        .until(() -> {
          System.gc();
          return lifecycle.get() == null;
        });
  }

  private static WeakReference<Object> useAndClose() {
    Counted lifecycle = new Counted();
    try (Carpool<AtomicInteger> pool = Carpool.create(lifecycle, PoolConfig.defaults())) {
      for (int i = 0; i < 100_000; i++) {
        pool.borrow().close();
      }
    }
    return new WeakReference<>(lifecycle);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aPoolDroppedUnclosedIsCollectedAndItsThreadsEnd(boolean keyed) {
    WeakReference<Object> lifecycle = useAndDrop(keyed);
    await()
        .atMost(Duration.ofSeconds(30))
        .until(() -> {
          System.gc();
          return lifecycle.refersTo(null) && threadsOf("dropped").isEmpty();
        });
    try (Carpool<Object> next =
        Carpool.create(Object::new, PoolConfig.builder().name("dropped").build())) {
      assertThat(next.name()).isEqualTo("dropped");
    }
  }

  /** The life cycle refers to its pool, as users' factories often do. */
  private static WeakReference<Object> useAndDrop(boolean keyed) {
    PoolConfig config =
        PoolConfig.builder()
            .name("dropped")
            .jmxEnabled(false)
            .minIdle(2)
            .timeBetweenEvictionRuns(Duration.ofMillis(100))
            .build();
    List<ManagedPool> owner = new CopyOnWriteArrayList<>();
    if (keyed) {
      KeyedCarpool<String, Integer> pool = KeyedCarpool.create(_ -> owner.size(), config);
      pool.prepare("key");
      owner.add(pool);
    } else {
      Carpool<Integer> pool = Carpool.create(owner::size, config);
      pool.prepare();
      owner.add(pool);
    }
    return new WeakReference<>(owner);
  }

  @Test
  void fiftyThousandVirtualThreadsAllGetTheirTurn() throws Exception {
    int count = 50_000;
    try (Carpool<Object> pool = Carpool.create(Object::new, PoolConfig.defaults());
        ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
      List<Lease<Object>> held = Stream.generate(pool::borrow).limit(8).toList();
      List<Future<?>> callers =
          Stream.<Future<?>>generate(() -> threads.submit(() -> pool.borrow().close()))
              .limit(count)
              .toList();
      await().atMost(Duration.ofSeconds(25)).until(() -> pool.stats().waiters() == count);
      held.forEach(Lease::close);
      for (Future<?> caller : callers) {
        caller.get();
      }
      assertThat(pool.stats().borrowed()).isEqualTo(count + 8);
    }
  }

  @Test
  void closeInterruptsACreation() throws Exception {
    CountDownLatch started = new CountDownLatch(1);
    Carpool<Object> pool =
        Carpool.create(
            () -> {
              started.countDown();
              Thread.sleep(600_000);
              return "late";
            },
            PoolConfig.builder().maxWait(PoolConfig.FOREVER).build());
    var waiter = pool.borrowAsync();
    started.await();
    pool.close();
    assertThatThrownBy(waiter::join).hasMessageContaining("closed");
    assertThat(threadsOf(pool)).isEmpty();
  }

  @Test
  void aCallbackMayBlockOrCloseThePool() {
    Carpool<Object> pool =
        Carpool.create(
            Object::new, PoolConfig.builder().maxTotal(2).maxWait(PoolConfig.FOREVER).build());
    List<Lease<Object>> held = List.of(pool.borrow(), pool.borrow());
    CompletableFuture<Void> closed = new CompletableFuture<>();
    var blocked = pool.borrowAsync().thenRun(closed::join);
    var closing =
        pool.borrowAsync()
            .thenRun(() -> {
              closed.complete(null);
              pool.close();
            });
    held.forEach(Lease::close);
    await().until(() -> blocked.isDone() && closing.isDone() && threadsOf(pool).isEmpty());
  }

  @Test
  void anUncontendedCycleAllocatesAtMostItsLease() {
    var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    try (Carpool<Object> pool = Carpool.create(Object::new, PoolConfig.defaults())) {
      pool.borrow().close();
      long before = threads.getCurrentThreadAllocatedBytes();
      for (int i = 0; i < 500_000; i++) {
        pool.borrow().close();
      }
      assertThat((threads.getCurrentThreadAllocatedBytes() - before) / 500_000)
          .isLessThanOrEqualTo(40);
    }
  }

  @Test
  void aListenerHearsOfPresentAndFuturePools() {
    List<String> events = new ArrayList<>();
    Carpool<Object> early = Carpool.create(Object::new, PoolConfig.builder().name("early").build());
    Carpools.Subscription subscription =
        Carpools.watch(
            new Carpools.Listener() {
              @Override
              public void opened(Carpool<?> pool) {
                events.add("+" + pool.name());
                throw new IllegalStateException("harms nobody");
              }

              @Override
              public void closed(Carpool<?> pool) {
                events.add("-" + pool.name());
              }
            });
    Carpool<Object> late = Carpool.create(Object::new, PoolConfig.builder().name("late").build());
    early.close();
    early.close();
    subscription.close();
    late.close();
    assertThat(events).containsExactly("+early", "+late", "-early");
  }
}
