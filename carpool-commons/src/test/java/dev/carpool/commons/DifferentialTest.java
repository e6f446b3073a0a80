package dev.carpool.commons;

import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.commons.RecordingFactory.Thing;
import java.time.Duration;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.commons.pool2.impl.BaseObjectPoolConfig;
import org.apache.commons.pool2.impl.GenericKeyedObjectPool;
import org.apache.commons.pool2.impl.GenericKeyedObjectPoolConfig;
import org.apache.commons.pool2.impl.GenericObjectPool;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Drives Commons Pool and the adapter with the same operations, and compares results, exceptions,
 * counts and factory calls after each. It leaves out the documented differences.
 */
class DifferentialTest {
  private static final int STEPS = 300;

  /** After this long a keyed pool destroys a second object to make room, so a pause can differ. */
  private static final Duration SLOW_DESTRUCTION = Duration.ofMillis(50);

  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("seeds", 60));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void behavesAsGenericObjectPool(int seed) {
    Random random = new Random(seed * 7919L);
    GenericObjectPoolConfig<Thing> config = new GenericObjectPoolConfig<>();
    config.setMaxTotal(limit(random, 6));
    config.setMaxIdle(maxIdle(random, config.getMaxTotal()));
    config.setEvictionPolicy((_, pooled, idle) -> (pooled.getObject().id + idle) % 4 == 0);
    compare(
        seed,
        randomize(config, random),
        factory -> new GenericObjectPool<>(factory, config),
        factory -> CommonsCarpool.objectPool(factory, config));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void behavesAsGenericKeyedObjectPool(int seed) {
    Random random = new Random(seed * 7919L);
    GenericKeyedObjectPoolConfig<Thing> config = new GenericKeyedObjectPoolConfig<>();
    // With seven idle objects or more, Commons Pool destroys several to make room for one.
    config.setMaxTotal(random.nextInt(3) == 0 ? -1 : limit(random, 6));
    config.setMaxTotalPerKey(limit(random, 4));
    config.setMaxIdlePerKey(maxIdle(random, config.getMaxTotalPerKey()));
    config.setEvictionPolicy((_, pooled, _) -> pooled.getObject().id % 4 == 0);
    compare(
        seed,
        randomize(config, random),
        factory -> new GenericKeyedObjectPool<>(factory.keyed(), config),
        factory -> CommonsCarpool.keyedObjectPool(factory.keyed(), config));
  }

  private static void compare(
      int seed,
      Object config,
      Function<RecordingFactory, ?> commons,
      Function<RecordingFactory, ?> carpool) {
    boolean compared = false;
    for (int attempt = 0; attempt < 5 && !compared; attempt++) {
      compared = compareUnlessPaused(seed, config, commons, carpool);
    }
    assertThat(compared).as("a run without a pause").isTrue();
  }

  private static boolean compareUnlessPaused(
      int seed,
      Object config,
      Function<RecordingFactory, ?> commons,
      Function<RecordingFactory, ?> carpool) {
    try (Twin expected = new Twin(seed, commons);
        Twin actual = new Twin(seed, carpool)) {
      for (int step = 0; step < STEPS; step++) {
        Function<Twin, String> action = step == STEPS - 20 ? Twin::closingStep : Twin::step;
        String wanted = action.apply(expected);
        long start = System.nanoTime();
        String seen = action.apply(actual);
        if (!seen.equals(wanted) && System.nanoTime() - start >= SLOW_DESTRUCTION.toNanos()) {
          return false;
        }
        assertThat(seen).as("step %d with %s", step, config).isEqualTo(wanted);
      }
      // Only the destruction that makes room for another key may run on one of the pool's threads.
      if (!(config instanceof GenericKeyedObjectPoolConfig<?> keyed) || keyed.getMaxTotal() < 0) {
        assertThat(actual.factory.threads).isSubsetOf(Thread.currentThread());
      }
      return true;
    }
  }

  private static int limit(Random random, int most) {
    return switch (random.nextInt(16)) {
      case 0 -> 0;
      case 1, 2 -> -1;
      default -> 1 + random.nextInt(most);
    };
  }

  private static int maxIdle(Random random, int maxTotal) {
    return random.nextInt(8) == 0 ? 0 : random.nextBoolean() ? -1 : maxTotal;
  }

  private static Object randomize(BaseObjectPoolConfig<Thing> config, Random random) {
    config.setLifo(random.nextBoolean());
    config.setFairness(random.nextBoolean());
    config.setBlockWhenExhausted(random.nextBoolean());
    config.setMaxWait(Duration.ZERO);
    config.setTestOnCreate(random.nextBoolean());
    config.setTestOnBorrow(random.nextBoolean());
    config.setTestOnReturn(random.nextBoolean());
    config.setTestWhileIdle(random.nextBoolean());
    config.setNumTestsPerEvictionRun(-1);
    config.setJmxEnabled(false);
    return config;
  }
}
