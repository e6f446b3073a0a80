package dev.carpool.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.carpool.CloseReason;
import dev.carpool.KeyedCarpool;
import dev.carpool.KeyedLifecycle;
import dev.carpool.Lease;
import dev.carpool.PoolConfig;
import dev.carpool.PoolException;
import dev.carpool.PoolStats;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;

/** A keyed pool on a manual clock, with a {@link Script} for each key, audited after every test. */
@Timeout(60)
abstract class KeyedFixture {
  private final Map<String, Script> scripts = new ConcurrentHashMap<>();
  final ManualScheduler time =
      new ManualScheduler(() -> scripts.values().stream().mapToInt(Script::hanging).sum());
  boolean onCaller;
  boolean namesKeys;
  KeyedCarpool<String, Integer> pool;

  void open(UnaryOperator<PoolConfig.Builder> settings) {
    PoolConfig config = settings.apply(PoolConfig.builder()).build();
    pool = new KeyedEngine<>("test", new Scripted(), config, time);
    pool.reconfigure(config);
  }

  void change(UnaryOperator<PoolConfig.Builder> settings) {
    pool.reconfigure(settings.apply(pool.config().toBuilder()).build());
    time.settle();
  }

  Script script(String key) {
    return scripts.computeIfAbsent(key, _ -> new Script());
  }

  @AfterEach
  void audit() {
    scripts.values().forEach(Script::release);
    pool.close();
    time.settle();
    PoolStats stats = pool.stats();
    assertThat(time.escaped).isEmpty();
    assertThat(stats.idle() + stats.waiters()).isZero();
    assertThat(stats.created()).isEqualTo(stats.destroyed() + stats.active());
    assertThat(stats.borrowed()).isEqualTo(stats.ended() + stats.active());
    assertThat(scripts.values().stream().mapToLong(script -> script.count("destroy")).sum())
        .isEqualTo(stats.destroyed());
    assertThat(pool.countsByKey().values()).allMatch(counts -> counts.active() > 0);
  }

  void pass(long millis) {
    time.advance(Duration.ofMillis(millis));
  }

  List<Lease<Integer>> borrow(String key, int count) {
    return Stream.generate(() -> pool.borrow(key)).limit(count).toList();
  }

  /** Borrows and returns an object of each key in turn. */
  void use(String... keys) {
    for (String key : keys) {
      pool.borrow(key).close();
    }
    time.settle();
  }

  CompletableFuture<Lease<Integer>> queue(String key) {
    CompletableFuture<Lease<Integer>> future = pool.borrowAsync(key);
    time.settle();
    return future;
  }

  List<CompletableFuture<Lease<Integer>>> queue(String key, int count) {
    return Stream.generate(() -> queue(key)).limit(count).toList();
  }

  Lease<Integer> leaseOf(CompletableFuture<Lease<Integer>> future) {
    time.settle();
    assertThat(future).isCompleted();
    return future.join();
  }

  PoolException failureOf(CompletableFuture<?> future) {
    time.settle();
    assertThat(future).isCompletedExceptionally();
    return (PoolException) catchThrowableOfType(CompletionException.class, future::join).getCause();
  }

  private final class Scripted implements KeyedLifecycle<String, Integer> {
    @Override
    public Integer create(String key) throws IOException {
      return script(key).create();
    }

    @Override
    public @Nullable String keyName(String key) {
      return namesKeys ? key : null;
    }

    @Override
    public boolean runsOnCaller() {
      return onCaller;
    }

    @Override
    public void activate(String key, Integer object) throws IOException {
      script(key).activate(object);
    }

    @Override
    public boolean validate(String key, Integer object) throws IOException {
      return script(key).validate(object);
    }

    @Override
    public void passivate(String key, Integer object) throws IOException {
      script(key).passivate(object);
    }

    @Override
    public void destroy(String key, Integer object, CloseReason reason) throws IOException {
      script(key).destroy(object, reason);
    }
  }
}
