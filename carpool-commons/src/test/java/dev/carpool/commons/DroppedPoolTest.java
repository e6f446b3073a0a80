package dev.carpool.commons;

import static org.awaitility.Awaitility.await;

import dev.carpool.commons.RecordingFactory.Thing;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.time.Duration;
import org.apache.commons.pool2.impl.BaseObjectPoolConfig;
import org.apache.commons.pool2.impl.GenericKeyedObjectPoolConfig;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A pool without JMX that is never closed is collected, and its threads end. */
class DroppedPoolTest {
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void isCollectedWithItsFactory(boolean keyed) throws Exception {
    String name = "dropped-" + keyed;
    Reference<RecordingFactory> factory = openAndDrop(name, keyed);
    await()
        .atMost(Duration.ofSeconds(30))
        .until(() -> {
          System.gc();
          return factory.refersTo(null)
              && Thread.getAllStackTraces().keySet().stream()
                  .noneMatch(thread -> thread.getName().contains(name));
        });
  }

  private static Reference<RecordingFactory> openAndDrop(String name, boolean keyed)
      throws Exception {
    RecordingFactory factory = new RecordingFactory();
    BaseCarpoolObjectPool<Thing> pool;
    if (keyed) {
      var config = testing(new GenericKeyedObjectPoolConfig<Thing>(), name);
      var opened = CommonsCarpool.keyedObjectPool(factory.keyed(), config);
      opened.addObject("a");
      pool = opened;
    } else {
      var config = testing(new GenericObjectPoolConfig<Thing>(), name);
      var opened = CommonsCarpool.objectPool(factory, config);
      opened.addObject();
      pool = opened;
    }
    // Users' code often refers back to its pool.
    pool.setSwallowedExceptionListener(_ -> pool.clear());
    try {
      await().until(() -> factory.validations().getFirst() > 0);
    } finally {
      Reference.reachabilityFence(pool);
    }
    return new WeakReference<>(factory);
  }

  private static <C extends BaseObjectPoolConfig<Thing>> C testing(C config, String name) {
    config.setJmxEnabled(false);
    config.setJmxNamePrefix(name);
    config.setTestWhileIdle(true);
    config.setTimeBetweenEvictionRuns(Duration.ofMillis(50));
    return config;
  }
}
