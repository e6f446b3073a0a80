package dev.carpool.commons;

import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.commons.RecordingFactory.Thing;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.apache.commons.pool2.DestroyMode;
import org.apache.commons.pool2.ObjectPool;
import org.apache.commons.pool2.impl.GenericObjectPool;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Drives GenericObjectPool and the adapter with the same operations, and compares results,
 * exceptions, counts and factory calls after each. It leaves out the documented differences.
 */
class DifferentialTest {
  private static final int STEPS = 300;

  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("seeds", 80));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void behavesAsGenericObjectPool(int seed) {
    GenericObjectPoolConfig<Thing> config = config(new Random(seed * 7919L));
    Driver stock = new Driver(seed);
    Driver carpool = new Driver(seed);
    try (GenericObjectPool<Thing> expected = new GenericObjectPool<>(stock.factory, config);
        CarpoolObjectPool<Thing> actual = CommonsCarpool.objectPool(carpool.factory, config)) {
      expected.setSwallowedExceptionListener(stock::swallow);
      actual.setSwallowedExceptionListener(carpool::swallow);
      for (int step = 0; step < STEPS; step++) {
        assertThat(carpool.step(step, actual, actual::evict))
            .as("step %d with %s", step, config)
            .isEqualTo(stock.step(step, expected, expected::evict));
      }
    }
  }

  private static GenericObjectPoolConfig<Thing> config(Random random) {
    GenericObjectPoolConfig<Thing> config = new GenericObjectPoolConfig<>();
    config.setMaxTotal(random.nextInt(8) == 0 ? -1 : 1 + random.nextInt(6));
    config.setMaxIdle(random.nextBoolean() ? -1 : config.getMaxTotal());
    config.setLifo(random.nextBoolean());
    config.setFairness(random.nextBoolean());
    config.setBlockWhenExhausted(random.nextBoolean());
    config.setMaxWait(Duration.ZERO);
    config.setTestOnCreate(random.nextBoolean());
    config.setTestOnBorrow(random.nextBoolean());
    config.setTestOnReturn(random.nextBoolean());
    config.setTestWhileIdle(random.nextBoolean());
    config.setNumTestsPerEvictionRun(-1);
    config.setEvictionPolicy((settings, pooled, idle) -> (pooled.getObject().id + idle) % 4 == 0);
    config.setJmxEnabled(false);
    return config;
  }

  private interface Action {
    void run() throws Exception;
  }

  private static final class Driver {
    final RecordingFactory factory = new RecordingFactory();
    private final List<String> swallowed = new CopyOnWriteArrayList<>();
    private final List<Thing> held = new ArrayList<>();
    private final Random random;

    Driver(int seed) {
      random = new Random(seed);
    }

    void swallow(Exception e) {
      swallowed.add(e.getMessage());
    }

    String step(int step, ObjectPool<Thing> pool, Action evict) {
      int choice = random.nextInt(100);
      String result;
      boolean concurrent = false;
      if (step == STEPS - 20) {
        result = "close " + outcome(pool::close);
        concurrent = true;
      } else if (choice < 38) {
        result = "borrow " + value(() -> borrow(pool));
      } else if (choice < 68) {
        result = "return " + outcome(() -> pool.returnObject(pick()));
      } else if (choice < 75) {
        DestroyMode mode = random.nextBoolean() ? DestroyMode.NORMAL : DestroyMode.ABANDONED;
        result = "invalidate " + outcome(() -> pool.invalidateObject(pick(), mode));
      } else if (choice < 81) {
        result = "add " + outcome(pool::addObject);
      } else if (choice < 83) {
        result = "clear " + outcome(pool::clear);
        concurrent = true;
      } else if (choice < 88) {
        // GenericObjectPool's run would stop at a destroyObject that throws.
        factory.failing.removeIf(call -> call.startsWith("destroy"));
        result = "evict " + outcome(evict);
      } else {
        result = "break " + breakSomething();
      }
      List<String> calls = factory.drain();
      // Only exceptions that both report are compared: the adapter reports more.
      boolean returning = result.startsWith("return");
      String lost = returning ? swallowed.toString() : "";
      swallowed.clear();
      return "%s %s %s active=%d idle=%d"
          .formatted(
              result,
              concurrent ? calls.stream().sorted().toList() : calls,
              lost,
              pool.getNumActive(),
              pool.getNumIdle());
    }

    private int borrow(ObjectPool<Thing> pool) throws Exception {
      Thing thing = pool.borrowObject();
      held.add(thing);
      return thing.id;
    }

    /** Mostly a held thing; otherwise one that is idle, destroyed or a stranger. */
    private Thing pick() {
      if (!held.isEmpty() && random.nextInt(8) > 0) {
        return held.remove(random.nextInt(held.size()));
      }
      return factory.thing(Math.max(0, factory.made() - random.nextInt(6)));
    }

    private String breakSomething() {
      if (factory.failing.remove("make")) {
        return "nothing";
      }
      String method =
          List.of("make", "activate", "validate", "passivate", "destroy").get(random.nextInt(5));
      // GenericObjectPool never destroys an object that fails its first validation or passivation.
      int newest = factory.made() - (method.equals("activate") ? 0 : 1);
      String call = method.equals("make") ? method : method + " " + (newest - random.nextInt(3));
      factory.failing.add(call);
      return call;
    }

    private static String outcome(Action action) {
      return value(() -> {
        action.run();
        return "done";
      });
    }

    private static String value(Callable<?> call) {
      try {
        return String.valueOf(call.call());
      } catch (IOException e) {
        return e.toString();
      } catch (Exception e) {
        return e.getClass().getName() + " caused by " + e.getCause();
      }
    }
  }
}
