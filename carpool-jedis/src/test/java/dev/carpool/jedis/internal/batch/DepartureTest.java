package dev.carpool.jedis.internal.batch;

import static dev.carpool.redis.time.Nanos.ofMillis;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.carpool.jedis.internal.wire.Command;
import dev.carpool.testing.Threads;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;

/** A batcher with one socket, whose replies come when the test lets them. */
class DepartureTest implements Transport {
  private final AtomicLong clock = new AtomicLong();
  private final AtomicInteger drivers = new AtomicInteger();
  private final AtomicInteger trips = new AtomicInteger();
  private final CompletableFuture<Void> replies = new CompletableFuture<>();
  private final Batcher batcher =
      new Batcher(
          this, new Pace(() -> 1, Long.MAX_VALUE), this::startDriver, clock::get, instant -> {});

  @Test
  void noDriverIsCalledWhileTripsHaveEverySocketUnlessTheyStall() throws Exception {
    Future<Object> first = call();
    await().until(() -> trips.get() == 1);
    Future<Object> second = call();
    await().until(() -> batcher.queued() == 1);

    batcher.sweep(clock.addAndGet(ofMillis(5)));
    assertThat(drivers).hasValue(1);
    batcher.sweep(clock.addAndGet(ofMillis(20)));
    assertThat(drivers).hasValue(2);

    replies.complete(null);
    assertThat(List.of(first.get(20, SECONDS), second.get(20, SECONDS))).containsOnly("PONG");
  }

  private Future<Object> call() {
    Ride ride = new Ride(Command.of(List.of("PING")), clock.get());
    return Threads.PLATFORM.submit(() -> {
      batcher.execute(ride);
      return ride.result();
    });
  }

  private void startDriver(Runnable driver) {
    drivers.incrementAndGet();
    new Thread(driver).start();
  }

  @Override
  public Trip tryTake(boolean alone) {
    return null;
  }

  @Override
  public Trip take() {
    return batch -> {
      trips.incrementAndGet();
      replies.join();
      batch.forEach(ride -> ride.settle(Ride.Stage.ANSWERED, "PONG"));
    };
  }

  @Override
  public int width() {
    return 1;
  }

  @Override
  public Lane lane(Ride ride, long now) {
    return Lane.COMMON;
  }

  @Override
  public Predicate<Ride> overdue(long now) {
    return _ -> false;
  }
}
