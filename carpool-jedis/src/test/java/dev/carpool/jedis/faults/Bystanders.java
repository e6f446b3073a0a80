package dev.carpool.jedis.faults;

import static dev.carpool.jedis.faults.Waiting.eventually;
import static dev.carpool.jedis.faults.Waiting.pause;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import redis.clients.jedis.exceptions.JedisException;

/** Callers in the background that write unique tokens and read them back, until they are closed. */
final class Bystanders implements AutoCloseable {
  private static final AtomicLong TOKENS = new AtomicLong();

  private final List<Future<?>> callers = new ArrayList<>();
  private final Queue<JedisException> failures = new ConcurrentLinkedQueue<>();
  private final AtomicLong rounds = new AtomicLong();
  private volatile boolean stopped;

  Bystanders(Subject subject, int count) {
    for (int i = 0; i < count; i++) {
      String key = "bystander:" + i;
      callers.add(
          subject.start(() -> {
            while (!stopped) {
              round(subject, key);
              pause(20);
            }
            return null;
          }));
    }
  }

  private void round(Subject subject, String key) {
    String token = "token" + TOKENS.incrementAndGet();
    try {
      assertThat(subject.set(key, token)).isEqualTo("OK");
      assertThat(subject.get(key)).isEqualTo(token);
      rounds.incrementAndGet();
    } catch (JedisException failure) {
      failures.add(failure);
    }
  }

  long rounds() {
    return rounds.get();
  }

  /** Waits until as many more rounds have succeeded as there are callers. */
  void awaitProgress() {
    long goal = rounds() + callers.size();
    eventually(() -> assertThat(rounds()).as("rounds").isGreaterThanOrEqualTo(goal));
  }

  List<JedisException> failures() {
    return List.copyOf(failures);
  }

  /** Fails if any caller got a wrong reply, or hangs. */
  @Override
  public void close() {
    stopped = true;
    callers.forEach(Waiting::resultOf);
  }
}
