package dev.carpool.internal;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;

class TimersTest {
  private static final int THREADS = 4;
  private static final int KEPT = 500;

  @Test
  void timersAmongManyCancelledOnesAllRun() throws InterruptedException {
    Timers timers = new Timers(Thread.ofPlatform().daemon().factory());
    CountDownLatch due = new CountDownLatch(THREADS * KEPT);
    try (ExecutorService threads = Executors.newFixedThreadPool(THREADS)) {
      for (int i = 0; i < THREADS * KEPT; i++) {
        threads.execute(() -> {
          timers.schedule(MILLISECONDS.toNanos(50), due::countDown);
          for (int cancelled = 0; cancelled < 200; cancelled++) {
            timers.schedule(HOURS.toNanos(1), () -> {}).cancel();
          }
        });
      }
      assertThat(due.await(30, SECONDS)).isTrue();
    } finally {
      timers.close();
    }
  }
}
