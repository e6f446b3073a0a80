package dev.carpool.bench.objects;

import dev.carpool.KeyedCarpool;
import dev.carpool.Lease;
import dev.carpool.PoolConfig;
import dev.carpool.commons.CommonsCarpool;
import java.time.Duration;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.apache.commons.pool2.BaseKeyedPooledObjectFactory;
import org.apache.commons.pool2.KeyedObjectPool;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.GenericKeyedObjectPool;
import org.apache.commons.pool2.impl.GenericKeyedObjectPoolConfig;

/** The keyed pools, each with its default of 8 objects a key. Each cycle takes a random key. */
final class KeyedSubjects {
  /**
   * GenericKeyedObjectPool can leave a waiter asleep beside free room, so it wakes to ask again.
   */
  private static final Duration RETRY = Duration.ofMillis(50);

  private final String[] keys;
  private final int total;

  /** A negative total means no limit across keys. */
  KeyedSubjects(int keyCount, int total) {
    keys = IntStream.range(0, keyCount).mapToObj(key -> "host-" + key).toArray(String[]::new);
    this.total = total;
  }

  /** Returns those that have a keyed pool. */
  static List<Contender> contenders() {
    return List.of(Contender.CARPOOL, Contender.DEADLINE, Contender.COMMONS, Contender.ADAPTER);
  }

  Subject open(Contender contender) throws Exception {
    return switch (contender) {
      case CARPOOL -> carpool(PoolConfig.builder());
      case DEADLINE -> carpool(PoolConfig.builder().maxWait(Contender.MAX_WAIT));
      case COMMONS -> commons(new GenericKeyedObjectPool<>(new Factory(), commonsConfig()));
      case ADAPTER -> commons(CommonsCarpool.keyedObjectPool(new Factory(), commonsConfig()));
      default -> throw new IllegalArgumentException(contender + " has no keyed pool");
    };
  }

  private String anyKey() {
    return keys[ThreadLocalRandom.current().nextInt(keys.length)];
  }

  private Subject carpool(PoolConfig.Builder config) {
    KeyedCarpool<String, Object> pool =
        KeyedCarpool.create(_ -> new Object(), config.maxTotalAcrossKeys(total).build());
    for (String key : keys) {
      pool.addObject(key);
    }
    return user -> {
      try (Lease<Object> lease = pool.borrow(anyKey())) {
        user.accept(lease.get());
      }
    };
  }

  private GenericKeyedObjectPoolConfig<Object> commonsConfig() {
    GenericKeyedObjectPoolConfig<Object> config = new GenericKeyedObjectPoolConfig<>();
    config.setMaxTotal(total);
    config.setMaxWait(RETRY);
    return config;
  }

  private Subject commons(KeyedObjectPool<String, Object> pool) throws Exception {
    for (String key : keys) {
      pool.addObject(key);
    }
    return user -> {
      String key = anyKey();
      Object object = borrow(pool, key);
      user.accept(object);
      pool.returnObject(key, object);
    };
  }

  private static Object borrow(KeyedObjectPool<String, Object> pool, String key) throws Exception {
    while (true) {
      try {
        return pool.borrowObject(key);
      } catch (NoSuchElementException _) {
        // The wait ran out; see RETRY.
      }
    }
  }

  private static final class Factory extends BaseKeyedPooledObjectFactory<String, Object> {
    @Override
    public Object create(String key) {
      return new Object();
    }

    @Override
    public PooledObject<Object> wrap(Object object) {
      return new DefaultPooledObject<>(object);
    }
  }
}
