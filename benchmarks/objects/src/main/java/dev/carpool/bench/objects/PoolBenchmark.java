package dev.carpool.bench.objects;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.openjdk.jmh.annotations.AuxCounters;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.infra.Blackhole;
import org.openjdk.jmh.infra.IterationParams;

/**
 * The workloads. Crowds are started here and not by JMH, whose threads all keep running until the
 * slowest is ready: with a pool that starves a waiter, or on virtual threads, that never happens.
 */
@State(Scope.Benchmark)
public class PoolBenchmark {
  private static final int THREADS = 64;
  private static final int VIRTUAL_THREADS = 1000;
  private static final int CYCLES_IN_A_TURN = 1000;
  private static final long HOLD = MILLISECONDS.toNanos(1);

  @Param public Contender contender = Contender.CARPOOL;

  @Param("8")
  public int size;

  @Param("0")
  public int keys;

  private Subject subject =
      user -> {
        throw new IllegalStateException("Not set up");
      };
  private volatile boolean stopped;

  /** The loans of a crowd, which JMH reports as a rate. */
  @State(Scope.Thread)
  @AuxCounters(AuxCounters.Type.OPERATIONS)
  public static class Tally {
    public long loans;
    private long nanos;

    /** One call of a crowd's benchmark fills the iteration. */
    @Setup(Level.Iteration)
    public void begin(IterationParams iteration) {
      loans = 0;
      nanos = iteration.getTime().convertTo(TimeUnit.NANOSECONDS);
    }
  }

  /** Fills the pool. */
  @Setup
  public void open(BenchmarkParams params) throws Exception {
    subject =
        keys > 0
            ? new KeyedSubjects(keys, size).open(contender)
            : contender.open(size, params.getBenchmark().endsWith("virtual"));
  }

  /** One borrow and return. */
  @Benchmark
  public void cycle(Blackhole blackhole) throws Exception {
    subject.cycle(blackhole::consume);
  }

  /** Platform threads that borrow and return without a pause. */
  @Benchmark
  public void crowd(Tally tally, Blackhole blackhole) throws Exception {
    run(tally, Executors.newCachedThreadPool(), THREADS, () -> turn(blackhole::consume));
  }

  /** Virtual threads, which yield between turns since nothing else would take them off a core. */
  @Benchmark
  @SuppressWarnings("ThreadPriorityCheck") // For a virtual thread, yield is well defined.
  public void virtual(Tally tally, Blackhole blackhole) throws Exception {
    run(
        tally,
        Executors.newVirtualThreadPerTaskExecutor(),
        VIRTUAL_THREADS,
        () -> {
          Thread.yield();
          return turn(blackhole::consume);
        });
  }

  /** Platform threads that hold each object for a millisecond. */
  @Benchmark
  public void hold(Tally tally) throws Exception {
    run(
        tally,
        Executors.newCachedThreadPool(),
        THREADS,
        () -> {
          long asked = System.nanoTime();
          subject.cycle(object -> {
            long got = System.nanoTime();
            WaitProfiler.waited(got - asked);
            // A pool may leave a spare wake-up behind, which must not shorten the loan.
            for (long left = HOLD; left > 0; left = got + HOLD - System.nanoTime()) {
              LockSupport.parkNanos(left);
            }
          });
          return 1;
        });
  }

  private int turn(Consumer<Object> user) throws Exception {
    int cycles = 0;
    for (; cycles < CYCLES_IN_A_TURN && !stopped; cycles++) {
      subject.cycle(user);
    }
    return cycles;
  }

  private void run(Tally tally, ExecutorService threads, int count, Callable<Integer> turn)
      throws Exception {
    stopped = false;
    CountDownLatch start = new CountDownLatch(1);
    List<Future<Long>> callers = new ArrayList<>();
    try (threads) {
      for (int i = 0; i < count; i++) {
        callers.add(
            threads.submit(() -> {
              start.await();
              long loans = 0;
              while (!stopped) {
                loans += turn.call();
              }
              return loans;
            }));
      }
      start.countDown();
      TimeUnit.NANOSECONDS.sleep(tally.nanos);
      stopped = true;
    }
    for (Future<Long> caller : callers) {
      tally.loans += caller.get();
    }
  }
}
