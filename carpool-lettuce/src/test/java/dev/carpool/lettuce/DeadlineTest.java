package dev.carpool.lettuce;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Threads;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandInterruptedException;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.RedisURI;
import io.lettuce.core.resource.ClientResources;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Every way of waiting ends, though calls have no timer task of their own. */
class DeadlineTest extends Fixture {

  private final RedisServer server = closing(RedisServer.start());

  @ParameterizedTest
  @EnumSource(Threads.class)
  void everyWaitingCallerTimesOutAndNoneEarly(Threads threads) {
    var connection = shared(server.url());
    connection.setTimeout(Duration.ofSeconds(2));
    var redis = connection.sync();
    server.freeze();

    threads.run(
        300,
        RECOVERY,
        caller -> {
          long start = System.nanoTime();
          assertThatThrownBy(() -> redis.get("key"))
              .isInstanceOf(RedisCommandTimeoutException.class);
          assertThat(Duration.ofNanos(System.nanoTime() - start))
              .isBetween(Duration.ofSeconds(2), Duration.ofMillis(3800));
        });
  }

  @Test
  void callsThatNobodyWaitsForExpireEachInItsOwnTime() throws Exception {
    var connection = shared(server.url());
    connection.sync().ping();
    // Long enough for the ticks to stop, so that they have to start again.
    Thread.sleep(400);
    server.freeze();

    connection.setTimeout(Duration.ofMinutes(1));
    var patient = connection.async().incr("patient");
    connection.setTimeout(Duration.ofMillis(200));
    List<RedisFuture<String>> hasty = new ArrayList<>();
    for (int i = 0; i < 1000; i++) {
      hasty.add(connection.async().get("key"));
    }

    assertThat(hasty)
        .allSatisfy(
            call -> assertThat(failureOf(call)).isInstanceOf(RedisCommandTimeoutException.class));
    server.thaw();
    assertThat(patient.get(20, SECONDS)).isEqualTo(1);
  }

  @ParameterizedTest
  @EnumSource(Threads.class)
  void aWaitEndsOnAnInterruptOrWhenTheUserCompletesTheFuture(Threads threads) throws Exception {
    var connection = shared(server.url() + "?timeout=2m");
    server.freeze();
    var reply = connection.async().get("key");
    var first = Waiter.parked(threads, reply::get);
    var second = Waiter.parked(threads, reply::get);
    var interrupted = Waiter.parked(threads, () -> connection.sync().get("key"));

    reply.toCompletableFuture().complete("fallback");
    interrupted.thread().interrupt();

    assertThat(first.result().get(20, SECONDS)).isEqualTo("fallback");
    assertThat(second.result().get(20, SECONDS)).isEqualTo("fallback");
    assertThat(failureOf(interrupted.result()))
        .isInstanceOf(RedisCommandInterruptedException.class);
  }

  @ParameterizedTest
  @EnumSource(Threads.class)
  void aWaitEndsThoughTheUsersResourcesAreShutDownUnderIt(Threads threads) throws Exception {
    ClientResources resources = ClientResources.create();
    RedisClient users = closing(RedisClient.create(resources));
    var connection = LettuceCarpool.of(server.url() + "?timeout=2s").client(users).shared();
    server.freeze();
    var waiter = Waiter.parked(threads, () -> connection.sync().get("key"));

    resources.shutdown(0, 2, SECONDS).get();

    assertThat(failureOf(waiter.result())).isInstanceOf(RedisCommandTimeoutException.class);
  }

  @ParameterizedTest
  @EnumSource(Threads.class)
  void aCloseEndsTheCallsThatWaitForExec(Threads threads) {
    var connection = shared(server.url());
    connection.sync().multi();
    var awaited = connection.async().get("key");
    var unattended = connection.async().incr("visits");
    var waiter = Waiter.parked(threads, awaited::get);
    eventually(
        "both are queued",
        () -> assertThat(server.command("CLIENT", "LIST")).contains(" multi=2 "));

    connection.close();

    assertThat(failureOf(unattended)).isInstanceOf(OutcomeUnknownException.class);
    assertThat(failureOf(waiter.result())).hasCauseInstanceOf(OutcomeUnknownException.class);
  }

  @Test
  void aCloseEndsThemThoughTheClientLivesOn() {
    var client =
        closing(CarpoolClient.of(RedisURI.create(server.url()), ClientOptions.create(), null));
    var connection = client.lettuce().connect();
    connection.sync().multi();
    var queued = connection.async().incr("visits");
    eventually("queued", () -> assertThat(server.command("CLIENT", "LIST")).contains(" multi=1 "));

    connection.close();

    assertThat(failureOf(queued)).isInstanceOf(OutcomeUnknownException.class);
  }

  private record Waiter(Thread thread, FutureTask<String> result) {
    static Waiter parked(Threads threads, Callable<String> waits) {
      FutureTask<String> result = new FutureTask<>(waits);
      Thread thread = threads.factory().newThread(result);
      thread.start();
      await()
          .pollInterval(Duration.ofMillis(10))
          .until(() -> thread.getState().name().endsWith("WAITING"));
      return new Waiter(thread, result);
    }
  }
}
