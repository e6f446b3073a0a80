package dev.carpool.commons;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.carpool.commons.RecordingFactory.Thing;
import java.lang.management.ManagementFactory;
import java.net.ConnectException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.concurrent.FutureTask;
import org.apache.commons.pool2.BaseKeyedPooledObjectFactory;
import org.apache.commons.pool2.KeyedPooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.AbandonedConfig;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.GenericKeyedObjectPoolConfig;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** What the differential test cannot reach: waiting, time, and the deliberate differences. */
@Timeout(60)
class KeyedObjectPoolTest {
  private final RecordingFactory factory = new RecordingFactory();
  private final KeyedPooledObjectFactory<String, Thing> keyedFactory = factory.keyed();
  private final GenericKeyedObjectPoolConfig<Thing> config = new GenericKeyedObjectPoolConfig<>();

  @Test
  void theDocumentedChange() throws Exception {
    CarpoolKeyedObjectPool<String, Thing> pool =
        CommonsCarpool.keyedObjectPool(keyedFactory, config);
    pool.returnObject("a", pool.borrowObject("a"));
    assertThat(pool.getNumIdle("a")).isEqualTo(1);
    pool.close();
  }

  @Test
  void aReturnUnderOneKeyServesAWaiterOfAnother() throws Exception {
    config.setMaxTotal(1);
    config.setReuseCapacityOnReturn(false);
    try (var pool = CommonsCarpool.keyedObjectPool(keyedFactory, config)) {
      Thing held = pool.borrowObject("a");
      assertThatThrownBy(() -> pool.borrowObject("b", 5))
          .isInstanceOf(NoSuchElementException.class)
          .hasMessageStartingWith("Timeout waiting for idle object");

      FutureTask<Thing> waiter = new FutureTask<>(() -> pool.borrowObject("b"));
      new Thread(waiter).start();
      await().until(() -> pool.getNumWaiters() == 1);
      assertThat(pool.getNumWaitersByKey()).isEqualTo(Map.of("a", 0, "b", 1));
      assertThat(pool.getNumActivePerKey()).isEqualTo(Map.of("a", 1, "b", 0));

      pool.returnObject("a", held);
      assertThat(waiter.get().key).isEqualTo("b");
      assertThat(pool.listAllObjects()).containsOnlyKeys("b");
    }
  }

  @Test
  void oneObjectMakesRoomForOne() throws Exception {
    config.setMaxTotal(8);
    try (var pool = CommonsCarpool.keyedObjectPool(keyedFactory, config)) {
      pool.addObjects("a", 8);
      pool.borrowObject("b");
      assertThat(pool.getNumIdle("a")).isEqualTo(7);
    }
  }

  @Test
  void evictionRunsTestTheObjectsOfAllKeysEquallyOften() throws Exception {
    config.setTestWhileIdle(true);
    config.setNumTestsPerEvictionRun(2);
    try (var pool = CommonsCarpool.keyedObjectPool(keyedFactory, config)) {
      pool.addObjects(List.of("a", "b", "a"), 1);
      for (int run = 0; run < 30; run++) {
        pool.evict();
      }
      assertThat(factory.validations()).containsExactly(20L, 20L, 20L);
    }
  }

  @Test
  void aPreparedKeyIsKeptAtMinIdleOnceThereAreEvictionRuns() throws Exception {
    config.setMinIdlePerKey(2);
    try (var pool = CommonsCarpool.keyedObjectPool(keyedFactory, config)) {
      pool.preparePool("a");
      pool.borrowObject("a");
      assertThat(pool.getNumIdle("a")).isEqualTo(1);
      pool.setDurationBetweenEvictionRuns(Duration.ofMillis(10));
      await().until(() -> pool.getNumIdle("a") == 2);
    }
  }

  @Test
  void aBorrowerRemovesTheAbandonedObjectsOfOtherKeys() throws Exception {
    config.setMaxTotal(2);
    config.setBlockWhenExhausted(false);
    AbandonedConfig abandoned = new AbandonedConfig();
    abandoned.setRemoveAbandonedOnBorrow(true);
    abandoned.setRemoveAbandonedTimeout(Duration.ofSeconds(1));
    abandoned.setUseUsageTracking(true);
    try (var pool = CommonsCarpool.keyedObjectPool(keyedFactory, config, abandoned)) {
      Thing used = pool.borrowObject("a");
      pool.borrowObject("b");
      Thread.sleep(1100);
      pool.use(used);
      pool.borrowObject("c");
      assertThat(factory.drain())
          .filteredOn(call -> call.startsWith("destroy"))
          .containsExactly("destroy 1 INVALID loans=1 ABANDONED");
    }
  }

  @Test
  void aMillionKeysLeaveNothingHoweverTheirObjectsEnd() throws Exception {
    config.setMaxTotal(100);
    KeyedPooledObjectFactory<Integer, Object> refusingSome =
        new BaseKeyedPooledObjectFactory<>() {
          @Override
          public Object create(Integer key) throws ConnectException {
            if (key % 100 == 0) {
              throw new ConnectException("refused");
            }
            return new Object();
          }

          @Override
          public PooledObject<Object> wrap(Object value) {
            return new DefaultPooledObject<>(value);
          }
        };
    try (var pool = CommonsCarpool.keyedObjectPool(refusingSome, config)) {
      long before = liveHeap();
      for (int i = 0; i < 1_000_000; i++) {
        int key = i;
        if (key % 100 == 0) {
          assertThatThrownBy(() -> pool.borrowObject(key)).isInstanceOf(ConnectException.class);
        } else if (key % 2 == 0) {
          pool.invalidateObject(key, pool.borrowObject(key));
        } else {
          pool.returnObject(key, pool.borrowObject(key));
        }
      }
      assertThat(pool.getKeys()).hasSizeBetween(1, 100);
      // The 10,000 refusing keys alone would take 10 MB.
      await().until(() -> liveHeap() - before < 4_000_000);
    }
  }

  private static long liveHeap() {
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }

  @Test
  void keysMayShareOneObject() throws Exception {
    KeyedPooledObjectFactory<Integer, String> constant =
        new BaseKeyedPooledObjectFactory<>() {
          @Override
          public String create(Integer key) {
            return "shared";
          }

          @Override
          public PooledObject<String> wrap(String value) {
            return new DefaultPooledObject<>(value);
          }
        };
    try (var pool = CommonsCarpool.keyedObjectPool(constant)) {
      String first = pool.borrowObject(1);
      pool.borrowObject(2);
      pool.returnObject(1, first);
      assertThat(pool.getNumActivePerKey()).isEqualTo(Map.of("1", 0, "2", 1));
    }
  }
}
