package dev.carpool.bench.load;

import static dev.carpool.bench.load.Data.expect;

import dev.carpool.bench.driver.FullDriver;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

/** Plain traffic in which one command in 100 is a job for consumers that wait in BLPOP. */
final class Queueing implements Operation {

  static final int CONSUMERS = 4;

  /** The other contenders' consumers stay blocked between their turns. */
  private static final String KEY = "queue:" + ProcessHandle.current().pid();

  private static final String JOB = "job";
  private static final String STOP = "stop";

  private final FullDriver driver;
  private final Data data;
  private final LongAdder pushed = new LongAdder();
  private final List<CompletableFuture<Long>> consumers;

  Queueing(FullDriver driver, Data data) {
    this.driver = driver;
    this.data = data;
    consumers =
        Stream.generate(() ->
                CompletableFuture.supplyAsync(
                    () -> consume(driver), task -> new Thread(task).start()))
            .limit(CONSUMERS)
            .toList();
  }

  @Override
  public void run(int caller, SplittableRandom random) {
    if (random.nextInt(100) == 0) {
      driver.push(KEY, JOB);
      pushed.increment();
    } else {
      Workload.mixed(driver, data, random);
    }
  }

  @Override
  public void close() {
    consumers.forEach(consumer -> driver.push(KEY, STOP));
    expect(pushed.sum(), consumers.stream().mapToLong(CompletableFuture::join).sum());
  }

  private static long consume(FullDriver driver) {
    long jobs = 0;
    for (String job = driver.pop(KEY); !STOP.equals(job); job = driver.pop(KEY)) {
      if (job != null) {
        expect(JOB, job);
        jobs++;
      }
    }
    return jobs;
  }
}
