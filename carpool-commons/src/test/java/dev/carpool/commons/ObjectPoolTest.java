package dev.carpool.commons;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.carpool.Carpool;
import dev.carpool.PoolConfig;
import dev.carpool.commons.RecordingFactory.Thing;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.pool2.BasePooledObjectFactory;
import org.apache.commons.pool2.ObjectPool;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.PooledObjectFactory;
import org.apache.commons.pool2.TrackedUse;
import org.apache.commons.pool2.impl.AbandonedConfig;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.DefaultPooledObjectInfo;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.junit.jupiter.api.Test;

/** What the differential test cannot reach: waiting, time, and the deliberate differences. */
class ObjectPoolTest {
  private final RecordingFactory factory = new RecordingFactory();
  private final GenericObjectPoolConfig<Thing> config = new GenericObjectPoolConfig<>();

  private static AbandonedConfig removing(Duration timeout) {
    AbandonedConfig abandoned = new AbandonedConfig();
    abandoned.setRemoveAbandonedOnBorrow(true);
    abandoned.setRemoveAbandonedTimeout(timeout);
    return abandoned;
  }

  @Test
  void theDocumentedChange() throws Exception {
    CarpoolObjectPool<Thing> pool = CommonsCarpool.objectPool(factory, config);
    pool.returnObject(pool.borrowObject());
    assertThat(pool.getNumIdle()).isEqualTo(1);
    pool.close();
  }

  @Test
  void waitsEndWithCommonsPoolsExceptions() throws Exception {
    config.setMaxTotal(1);
    CarpoolObjectPool<Thing> pool = CommonsCarpool.objectPool(factory, config);
    pool.borrowObject();
    assertThatThrownBy(() -> pool.borrowObject(Duration.ofMillis(5)))
        .isInstanceOf(NoSuchElementException.class);

    Thread.currentThread().interrupt();
    assertThatThrownBy(pool::borrowObject).isInstanceOf(InterruptedException.class);
    assertThat(Thread.interrupted()).isFalse();

    FutureTask<Thing> waiter = new FutureTask<>(() -> pool.borrowObject(Duration.ofMillis(-1)));
    new Thread(waiter).start();
    await().until(() -> pool.getNumWaiters() == 1);
    pool.close();
    assertThatThrownBy(waiter::get).hasCauseInstanceOf(InterruptedException.class);
  }

  @Test
  void aNewObjectThatIsUnfitIsDestroyed() throws Exception {
    config.setTestOnCreate(true);
    factory.failing.addAll(List.of("validate 0", "validate 1", "passivate 2"));
    try (ObjectPool<Thing> pool = CommonsCarpool.objectPool(factory, config)) {
      assertThatThrownBy(pool::borrowObject).isInstanceOf(NoSuchElementException.class);
      pool.addObject();
      assertThatThrownBy(pool::addObject).hasMessage("passivate 2");
      assertThat(pool.getNumIdle() + pool.getNumActive()).isZero();
    }
    assertThat(factory.drain()).filteredOn(call -> call.startsWith("destroy")).hasSize(3);
  }

  @Test
  void minIdleIsFilledOnRequestOrOnceThereAreEvictionRuns() throws Exception {
    config.setMinIdle(3);
    try (CarpoolObjectPool<Thing> pool = CommonsCarpool.objectPool(factory, config)) {
      pool.preparePool();
      assertThat(pool.getNumIdle()).isEqualTo(3);
      assertThat(factory.threads).containsExactly(Thread.currentThread());

      pool.clear();
      pool.setDurationBetweenEvictionRuns(Duration.ofHours(1));
      await().until(() -> pool.getNumIdle() == 3);
    }
  }

  @Test
  void minEvictableIdleReplacesObjectsWithinMinIdleToo() throws Exception {
    config.setMinIdle(1);
    config.setTimeBetweenEvictionRuns(Duration.ofMillis(5));
    config.setMinEvictableIdleDuration(Duration.ofMillis(5));
    try (CarpoolObjectPool<Thing> pool = CommonsCarpool.objectPool(factory, config)) {
      await().until(() -> pool.getDestroyedByEvictorCount() >= 2);
    }
  }

  @Test
  void evictionRunsTestEveryObjectEquallyOften() throws Exception {
    config.setTestWhileIdle(true);
    config.setNumTestsPerEvictionRun(2);
    try (CarpoolObjectPool<Thing> pool = CommonsCarpool.objectPool(factory, config)) {
      pool.addObjects(3);
      for (int run = 0; run < 30; run++) {
        pool.evict();
      }
      assertThat(factory.validations()).containsExactly(20L, 20L, 20L);
    }
  }

  @Test
  void evictThrowsWhatValidateObjectThrewOnceTheRunIsDone() throws Exception {
    config.setTestWhileIdle(true);
    factory.throwing.add("validate 0");
    try (CarpoolObjectPool<Thing> pool = CommonsCarpool.objectPool(factory, config)) {
      pool.addObjects(2);
      assertThatThrownBy(pool::evict).hasMessage("validate 0");
      assertThat(factory.validations()).containsExactly(1L, 1L);
      assertThat(pool.getNumIdle()).isEqualTo(1);
    }
  }

  @Test
  void aSlowMakeObjectIsNotBoundedByMaxWait() throws Exception {
    Plain slow =
        new Plain() {
          @Override
          public PooledObject<Object> makeObject() throws Exception {
            Thread.sleep(150);
            return super.makeObject();
          }
        };
    try (CarpoolObjectPool<Object> pool = CommonsCarpool.objectPool(slow)) {
      assertThat(pool.engine().config().maxWait()).isEqualTo(PoolConfig.FOREVER);
      assertThat(pool.borrowObject(1)).isNotNull();
      pool.setMaxWaitMillis(1);
      assertThat(pool.borrowObject()).isNotNull();
      assertThat(pool.getMaxBorrowWaitTimeMillis()).isGreaterThanOrEqualTo(150);
    }
  }

  @Test
  void aBorrowerWhoseNewObjectIsRefusedStillGetsOneThatIsReturned() throws Exception {
    config.setTestOnCreate(true);
    factory.failing.add("validate 1");
    try (CarpoolObjectPool<Thing> pool = CommonsCarpool.objectPool(factory, config)) {
      Thing first = pool.borrowObject();
      FutureTask<Thing> second = new FutureTask<>(pool::borrowObject);
      new Thread(second).start();
      await().until(() -> pool.engine().stats().destroyed() == 1);
      pool.returnObject(first);
      assertThat(second.get()).isSameAs(first);
      assertThat(factory.made()).isEqualTo(2);
    }
  }

  @Test
  void validateObjectsExceptionOnCreateReachesTheBorrower() {
    config.setTestOnCreate(true);
    factory.throwing.add("validate 0");
    try (CarpoolObjectPool<Thing> pool = CommonsCarpool.objectPool(factory, config)) {
      assertThatThrownBy(pool::borrowObject).isInstanceOf(UnsupportedOperationException.class);
    }
  }

  @Test
  void aMaxTotalOfZeroHoldsBorrowersUntilItIsRaised() throws Exception {
    config.setMaxTotal(0);
    try (CarpoolObjectPool<Thing> pool = CommonsCarpool.objectPool(factory, config)) {
      FutureTask<Thing> waiter = new FutureTask<>(pool::borrowObject);
      new Thread(waiter).start();
      await().until(() -> pool.getNumWaiters() == 1);
      assertThat(factory.made()).isZero();
      pool.setMaxTotal(1);
      assertThat(waiter.get().id).isZero();
    }
  }

  @Test
  void evictRemovesAbandonedObjectsWithoutEvictionRuns() throws Exception {
    AbandonedConfig abandoned = new AbandonedConfig();
    abandoned.setRemoveAbandonedOnMaintenance(true);
    abandoned.setRemoveAbandonedTimeout(Duration.ZERO);
    try (CarpoolObjectPool<Thing> pool = CommonsCarpool.objectPool(factory, config)) {
      pool.borrowObject();
      pool.setAbandonedConfig(abandoned);
      Thread.sleep(1);
      pool.evict();
      assertThat(factory.drain()).contains("destroy 0 INVALID loans=1 ABANDONED");
      assertThat(pool.getDurationBetweenEvictionRuns()).isNegative();
    }
  }

  @Test
  void settersAndTheEngineSeeEachOthersChanges() {
    try (CarpoolObjectPool<Thing> pool = CommonsCarpool.objectPool(factory, config)) {
      Carpool<?> engine = pool.engine();
      engine.reconfigure(engine.config().toBuilder().maxLifetime(Duration.ofMinutes(30)).build());
      engine.reconfigure(engine.config().toBuilder().maxTotal(20).unsetMaxWait().build());
      assertThat(pool.getMaxTotal()).isEqualTo(20);

      pool.setTestOnBorrow(true);
      assertThat(engine.config())
          .extracting(
              PoolConfig::testOnBorrow,
              PoolConfig::maxTotal,
              PoolConfig::maxLifetime,
              PoolConfig::hasMaxWait)
          .containsExactly(true, 20, Duration.ofMinutes(30), false);
    }
  }

  @Test
  void aFactoryWithoutHooksStillHasItsLoansListedAndTimed() throws Exception {
    try (CarpoolObjectPool<Object> pool = CommonsCarpool.objectPool(new Plain())) {
      pool.addObject();
      for (int loan = 0; loan < 2; loan++) {
        Thread.sleep(30);
        Object object = pool.borrowObject();
        Thread.sleep(20);
        pool.returnObject(object);
      }
      DefaultPooledObjectInfo info = pool.listAllObjects().iterator().next();
      assertThat(info.getBorrowedCount()).isEqualTo(2);
      assertThat(info.getLastBorrowTime() - info.getCreateTime()).isGreaterThanOrEqualTo(80);
      assertThat(info.getLastReturnTime() - info.getLastBorrowTime()).isGreaterThanOrEqualTo(20);
      assertThat(info.getLastReturnTime()).isLessThanOrEqualTo(System.currentTimeMillis() + 1);
      assertThat(pool.getMeanIdleTimeMillis()).isGreaterThanOrEqualTo(30);
      assertThat(pool.getMeanActiveTimeMillis()).isGreaterThanOrEqualTo(20);
    }
  }

  @Test
  void anAbandonedObjectIsLoggedAndDestroyedInItsOwnMode() throws Exception {
    config.setMaxTotal(1);
    config.setMaxWait(Duration.ofSeconds(30));
    StringWriter log = new StringWriter();
    AbandonedConfig abandoned = removing(Duration.ofMillis(50));
    abandoned.setLogAbandoned(true);
    abandoned.setLogWriter(new PrintWriter(log));
    try (ObjectPool<Thing> pool = CommonsCarpool.objectPool(factory, config, abandoned)) {
      Thing leaked = pool.borrowObject();
      assertThat(pool.borrowObject().id).isEqualTo(1);
      pool.returnObject(leaked);
      assertThat(pool.getNumIdle()).isZero();
      assertThat(factory.drain()).contains("destroy 0 INVALID loans=1 ABANDONED");
      assertThat(log.toString()).contains("anAbandonedObjectIsLogged");
    }
  }

  @Test
  void anObjectThatTracksItsOwnUseIsNotAbandoned() throws Exception {
    config.setMaxTotal(1);
    PooledObjectFactory<TrackedUse> busy =
        new BasePooledObjectFactory<>() {
          @Override
          public TrackedUse create() {
            return () -> Instant.now().plusSeconds(60).toEpochMilli();
          }

          @Override
          public PooledObject<TrackedUse> wrap(TrackedUse object) {
            return new DefaultPooledObject<>(object);
          }
        };
    try (CarpoolObjectPool<TrackedUse> pool =
        CommonsCarpool.objectPool(busy, config, removing(Duration.ofMillis(1)))) {
      pool.borrowObject();
      assertThatThrownBy(() -> pool.borrowObject(Duration.ofMillis(600)))
          .isInstanceOf(NoSuchElementException.class);
      assertThat(pool.engine().stats().leaks()).isZero();
    }
  }

  @Test
  void useKeepsAnObjectFromBeingAbandoned() throws Exception {
    config.setMaxTotal(3);
    AbandonedConfig abandoned = removing(Duration.ofSeconds(1));
    abandoned.setUseUsageTracking(true);
    try (CarpoolObjectPool<Thing> pool = CommonsCarpool.objectPool(factory, config, abandoned)) {
      Thing used = pool.borrowObject();
      pool.borrowObject();
      Thread.sleep(1100);
      pool.use(used);
      pool.borrowObject();
      assertThat(pool.engine().stats().destroyed()).isEqualTo(1);
      pool.returnObject(used);
      assertThat(pool.getNumIdle()).isEqualTo(1);
    }
  }

  private static class Plain extends BasePooledObjectFactory<Object> {
    @Override
    public Object create() {
      return new Object();
    }

    @Override
    public PooledObject<Object> wrap(Object object) {
      return new DefaultPooledObject<>(object);
    }
  }

  @Test
  void aFactoryWithoutHooksStillHasDoubleAndForeignReturnsRefused() throws Exception {
    try (ObjectPool<Object> pool = CommonsCarpool.objectPool(new Plain(), config)) {
      Object object = pool.borrowObject();
      pool.returnObject(object);
      assertThatThrownBy(() -> pool.returnObject(object)).isInstanceOf(IllegalStateException.class);
      assertThatThrownBy(() -> pool.returnObject("x")).isInstanceOf(IllegalStateException.class);
      assertThat(pool.borrowObject()).isSameAs(object);
    }
  }

  @Test
  void oneHookIsEnoughToSeeTheLoans() throws Exception {
    AtomicLong loans = new AtomicLong();
    Plain counting =
        new Plain() {
          @Override
          public void destroyObject(PooledObject<Object> pooled) {
            loans.set(pooled.getBorrowedCount());
          }
        };
    try (ObjectPool<Object> pool = CommonsCarpool.objectPool(counting, config)) {
      pool.returnObject(pool.borrowObject());
      pool.returnObject(pool.borrowObject());
    }
    assertThat(loans).hasValue(2);
  }
}
