package dev.carpool.bench.objects;

import com.zaxxer.hikari.util.ConcurrentBag;
import dev.carpool.Carpool;
import dev.carpool.Lease;
import dev.carpool.PoolConfig;
import dev.carpool.commons.CommonsCarpool;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.apache.commons.pool2.BasePooledObjectFactory;
import org.apache.commons.pool2.ObjectPool;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.GenericObjectPool;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import stormpot.Allocator;
import stormpot.BasePoolable;
import stormpot.Pool;
import stormpot.PoolTap;
import stormpot.Slot;
import stormpot.Timeout;

/** The pools, each with its defaults but for its size and a deadline that no run reaches. */
public enum Contender {
  CARPOOL("Carpool"),
  /** A keyed pool with a maxWait, which keeps every creation off the borrower's thread. */
  DEADLINE("Carpool with maxWait"),
  STORMPOT("Stormpot"),
  BAG("ConcurrentBag"),
  COMMONS("Commons Pool"),
  ADAPTER("ObjectPool"),
  /** The adapter with a factory that sees each PooledObject, which then has to be kept up. */
  HOOKED("ObjectPool with hooks"),
  FLOOR("One CAS, one store");

  static final Duration MAX_WAIT = Duration.ofMinutes(1);

  final String title;

  Contender(String title) {
    this.title = title;
  }

  Subject open(int size, boolean virtualThreads) throws Exception {
    return switch (this) {
      case CARPOOL, DEADLINE -> carpool(size);
      case STORMPOT -> stormpot(size, virtualThreads);
      case BAG -> bag(size);
      case COMMONS -> commons(new GenericObjectPool<>(new Factory(), commonsConfig(size)), size);
      case ADAPTER -> commons(CommonsCarpool.objectPool(new Factory(), commonsConfig(size)), size);
      case HOOKED ->
          commons(CommonsCarpool.objectPool(new HookedFactory(), commonsConfig(size)), size);
      case FLOOR -> floor();
    };
  }

  private static Subject carpool(int size) {
    Carpool<Object> pool =
        Carpool.create(Object::new, PoolConfig.builder().maxTotal(size).maxWait(MAX_WAIT).build());
    for (int i = 0; i < size; i++) {
      pool.addObject();
    }
    return user -> {
      try (Lease<Object> lease = pool.borrow()) {
        user.accept(lease.get());
      }
    };
  }

  private static Subject stormpot(int size, boolean virtualThreads) throws InterruptedException {
    Pool<BasePoolable> pool = Pool.from(new Slots()).setSize(size).build();
    while (pool.getManagedPool().getAllocationCount() < size) {
      Thread.sleep(1);
    }
    PoolTap<BasePoolable> tap = virtualThreads ? pool.getVirtualThreadSafeTap() : pool;
    Timeout timeout = new Timeout(MAX_WAIT);
    return user -> {
      BasePoolable object = tap.claim(timeout);
      user.accept(object);
      object.release();
    };
  }

  private static Subject bag(int size) {
    ConcurrentBag<BagEntry> bag = new ConcurrentBag<>(waiting -> {});
    for (int i = 0; i < size; i++) {
      bag.add(new BagEntry());
    }
    long timeout = MAX_WAIT.toMillis();
    return user -> {
      BagEntry entry = Objects.requireNonNull(bag.borrow(timeout, TimeUnit.MILLISECONDS));
      user.accept(entry);
      bag.requite(entry);
    };
  }

  private static GenericObjectPoolConfig<Object> commonsConfig(int size) {
    GenericObjectPoolConfig<Object> config = new GenericObjectPoolConfig<>();
    config.setMaxTotal(size);
    config.setMaxIdle(size);
    config.setMaxWait(MAX_WAIT);
    return config;
  }

  private static Subject commons(ObjectPool<Object> pool, int size) throws Exception {
    pool.addObjects(size);
    return user -> {
      Object object = pool.borrowObject();
      user.accept(object);
      pool.returnObject(object);
    };
  }

  /** No pool: each thread locks a word of its own, and unlocks it with a volatile store. */
  private static Subject floor() {
    int words = 1024;
    int spacing = 32;
    AtomicIntegerArray locks = new AtomicIntegerArray((words + 1) * spacing);
    return user -> {
      int word = (((int) Thread.currentThread().threadId() & (words - 1)) + 1) * spacing;
      while (!locks.compareAndSet(word, 0, 1)) {
        Thread.onSpinWait();
      }
      user.accept(locks);
      locks.set(word, 0);
    };
  }

  private static class Factory extends BasePooledObjectFactory<Object> {
    @Override
    public Object create() {
      return new Object();
    }

    @Override
    public PooledObject<Object> wrap(Object object) {
      return new DefaultPooledObject<>(object);
    }
  }

  private static final class HookedFactory extends Factory {
    @Override
    public void passivateObject(PooledObject<Object> pooled) {}
  }

  private static final class Slots implements Allocator<BasePoolable> {
    @Override
    public BasePoolable allocate(Slot slot) {
      return new BasePoolable(slot);
    }

    @Override
    public void deallocate(BasePoolable object) {}
  }

  /** Padded, as HikariCP's own entries are by their other fields. */
  static final class BagEntry implements ConcurrentBag.IConcurrentBagEntry {
    private static final AtomicIntegerFieldUpdater<BagEntry> STATE =
        AtomicIntegerFieldUpdater.newUpdater(BagEntry.class, "state");

    volatile int state;
    long p1;
    long p2;
    long p3;
    long p4;
    long p5;
    long p6;
    long p7;

    @Override
    public boolean compareAndSet(int expected, int next) {
      return STATE.compareAndSet(this, expected, next);
    }

    @Override
    public void setState(int next) {
      state = next;
    }

    @Override
    public int getState() {
      return state;
    }
  }
}
