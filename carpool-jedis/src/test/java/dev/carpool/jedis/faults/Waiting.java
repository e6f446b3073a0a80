package dev.carpool.jedis.faults;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import redis.clients.jedis.exceptions.JedisException;

/** How long these tests wait. They tell a hang from an end; they do not measure speed. */
final class Waiting {
  /** Twice the default socket timeout, by when a call to a silent server has ended. */
  static final Duration DEADLINE = ofSeconds(4);

  /** What a loaded machine may add to any time: less than would hide a doubled deadline. */
  static final Duration SLACK = ofMillis(2500);

  private static final Duration LONG = ofSeconds(30);

  private Waiting() {}

  /** Repeats a check until it passes. */
  static void eventually(ThrowingRunnable check) {
    repeat(LONG, check);
  }

  /** Repeats a check until it passes, for the given time and the slack. */
  static void within(Duration time, ThrowingRunnable check) {
    repeat(time.plus(SLACK), check);
  }

  private static void repeat(Duration limit, ThrowingRunnable check) {
    Awaitility.await()
        .dontCatchUncaughtExceptions()
        .ignoreExceptionsInstanceOf(JedisException.class)
        .pollDelay(Duration.ZERO)
        .pollInterval(ofMillis(25))
        .atMost(limit)
        .untilAsserted(check);
  }

  static <T> T resultOf(Future<T> task) {
    return resultOf(task, LONG);
  }

  static <T> T resultOf(Future<T> task, Duration limit) {
    try {
      return task.get(limit.toNanos(), NANOSECONDS);
    } catch (TimeoutException hung) {
      throw new AssertionError("The call still runs after " + limit, hung);
    } catch (ExecutionException | InterruptedException failure) {
      throw new AssertionError("The call failed: " + failure, failure);
    }
  }

  static void pause(long millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException interrupt) {
      throw new AssertionError(interrupt);
    }
  }
}
