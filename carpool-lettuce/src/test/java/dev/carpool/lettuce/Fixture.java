package dev.carpool.lettuce;

import static org.awaitility.Awaitility.await;

import dev.carpool.Carpool;
import dev.carpool.PoolConfig;
import io.lettuce.core.RedisException;
import io.lettuce.core.api.StatefulRedisConnection;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.assertj.core.api.Assertions;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;

/** Closes what a test opened, last first. */
abstract class Fixture {
  /** The promised five seconds, with slack for a loaded machine that is short of a doubling. */
  static final Duration RECOVERY = Duration.ofSeconds(8);

  private final Deque<AutoCloseable> opened = new ArrayDeque<>();

  <T extends AutoCloseable> T closing(T resource) {
    opened.push(resource);
    return resource;
  }

  @AfterEach
  void closeAll() throws Exception {
    while (!opened.isEmpty()) {
      opened.pop().close();
    }
  }

  StatefulRedisConnection<String, String> shared(String url) {
    return closing(LettuceCarpool.of(url).shared());
  }

  Carpool<StatefulRedisConnection<String, String>> pool(String url, int size) {
    PoolConfig config = PoolConfig.builder().maxTotal(size).maxWait(RECOVERY).build();
    return closing(LettuceCarpool.of(url).config(config).pool());
  }

  /** Repeats until it passes, and prints how long that took. */
  static void eventually(String what, ThrowingRunnable check) {
    long start = System.nanoTime();
    await(what)
        .atMost(RECOVERY)
        .pollInterval(Duration.ofMillis(20))
        .ignoreExceptionsInstanceOf(RedisException.class)
        .untilAsserted(check);
    System.out.printf("%s: %d ms%n", what, (System.nanoTime() - start) / 1_000_000);
  }

  static Throwable failureOf(Future<?> future) {
    Throwable thrown = Assertions.catchThrowable(() -> future.get(20, TimeUnit.SECONDS));
    Assertions.assertThat(thrown).hasCauseInstanceOf(Throwable.class);
    return thrown.getCause();
  }
}
