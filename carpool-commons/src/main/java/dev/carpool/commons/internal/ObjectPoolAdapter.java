package dev.carpool.commons.internal;

import dev.carpool.Carpool;
import dev.carpool.Lease;
import dev.carpool.PoolConfig;
import dev.carpool.PoolException;
import dev.carpool.commons.CarpoolObjectPool;
import java.time.Duration;
import java.util.NoSuchElementException;
import org.apache.commons.pool2.DestroyMode;
import org.apache.commons.pool2.PooledObjectFactory;
import org.apache.commons.pool2.SwallowedExceptionListener;
import org.apache.commons.pool2.impl.AbandonedConfig;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.jspecify.annotations.Nullable;

/**
 * ObjectPool's contract and exception types over the engine.
 *
 * @param <T> the pooled type
 */
public final class ObjectPoolAdapter<T> implements CarpoolObjectPool<T> {
  private final FactoryLifecycle<T> lifecycle;
  private final Carpool<Member<T>> engine;
  private final @Nullable AbandonedConfig abandoned;

  /** Opens the pool. */
  public ObjectPoolAdapter(
      PooledObjectFactory<T> factory,
      GenericObjectPoolConfig<?> config,
      @Nullable AbandonedConfig abandonedConfig) {
    abandoned = AbandonedConfig.copy(abandonedConfig);
    PoolConfig translated = ConfigTranslation.translate(config);
    lifecycle = new FactoryLifecycle<>(factory, abandoned, translated.evictionPolicy());
    // The factory gets no validation, retry or expiry that its author did not ask for.
    PoolConfig.Builder settings =
        translated.toBuilder()
            .validateAfterIdle(PoolConfig.FOREVER)
            .maxLifetime(PoolConfig.FOREVER)
            .failFast(true)
            .evictionPolicy(FactoryLifecycle.startingTests(translated.evictionPolicy()));
    if (abandoned != null) {
      Duration timeout = abandoned.getRemoveAbandonedTimeoutDuration();
      settings
          .abandonedTimeout(timeout.isZero() ? Duration.ofNanos(1) : timeout)
          .logAbandoned(abandoned.getLogAbandoned())
          .removeAbandonedOnBorrow(abandoned.getRemoveAbandonedOnBorrow())
          .removeAbandonedOnMaintenance(abandoned.getRemoveAbandonedOnMaintenance());
    }
    engine = Carpool.create(lifecycle, settings.build());
  }

  @Override
  public T borrowObject() throws Exception {
    try {
      return handOver(engine.borrow());
    } catch (PoolException e) {
      throw translate(e);
    }
  }

  @Override
  public T borrowObject(Duration maxWait) throws Exception {
    try {
      return handOver(engine.borrow(maxWait.isNegative() ? PoolConfig.FOREVER : maxWait));
    } catch (PoolException e) {
      throw translate(e);
    }
  }

  private T handOver(Lease<Member<T>> lease) {
    Member<T> member = lease.get();
    member.lease.setRelease(lease);
    return member.pooled.getObject();
  }

  @Override
  public void returnObject(T object) {
    Member<T> member = find(object, "Returned");
    if (member == null) {
      return;
    }
    Lease<Member<T>> lease = member.lease.getAndSet(null);
    if (lease == null) {
      throw new IllegalStateException("The object has already been returned to this pool");
    }
    if (member.watched) {
      member.pooled.markReturning();
    }
    lease.close();
  }

  @Override
  public void invalidateObject(T object) throws Exception {
    invalidateObject(object, DestroyMode.NORMAL);
  }

  @Override
  public void invalidateObject(T object, DestroyMode mode) throws Exception {
    Member<T> member = find(object, "Invalidated");
    if (member == null) {
      return;
    }
    member.invalidatedAs = mode;
    Lease<Member<T>> lease = member.lease.getAndSet(null);
    if (lease == null) {
      engine.retire(member);
    } else {
      lease.invalidate();
    }
    Exception failure = member.destroyFailure;
    if (failure != null) {
      throw failure;
    }
    if (!engine.isClosed()) {
      addObject(); // GenericObjectPool replaces an invalidated object at once.
    }
  }

  /** With an AbandonedConfig an unknown object may be one that was removed, and is no mistake. */
  private @Nullable Member<T> find(T object, String action) {
    Member<T> member = lifecycle.find(object);
    if (member == null && abandoned == null) {
      throw new IllegalStateException(action + " object is not part of this pool");
    }
    return member;
  }

  @Override
  public void addObject() throws Exception {
    add(engine::addObject);
  }

  @Override
  public void preparePool() throws Exception {
    add(engine::prepare);
  }

  private void add(Runnable creation) throws Exception {
    try {
      creation.run();
    } catch (PoolException e) {
      if (e.reason() != PoolException.Reason.UNFIT) {
        throw translate(e);
      }
      // The factory's exception reaches the caller, but failing testOnCreate only adds nothing.
      if (e.getCause() != null) {
        throw factoryFailure(e);
      }
    }
  }

  @Override
  public void evict() {
    if (engine.isClosed()) {
      throw new IllegalStateException("The pool is closed");
    }
    engine.evict();
  }

  @Override
  public void use(T object) {
    if (abandoned != null && abandoned.getUseUsageTracking()) {
      Member<T> member = lifecycle.find(object);
      if (member != null) {
        member.pooled.use();
      }
    }
  }

  @Override
  public void setSwallowedExceptionListener(SwallowedExceptionListener listener) {
    engine.reconfigure(
        engine.config().toBuilder()
            .swallowedExceptionListener(failure ->
                listener.onSwallowException(
                    failure instanceof Exception e ? e : new Exception(failure)))
            .build());
  }

  @Override
  public int getNumActive() {
    return engine.stats().active();
  }

  @Override
  public int getNumIdle() {
    return engine.stats().idle();
  }

  @Override
  public void clear() {
    engine.clear();
  }

  @Override
  public void close() {
    engine.close();
  }

  @Override
  public Carpool<?> engine() {
    return engine;
  }

  @Override
  public String toString() {
    return engine.describe();
  }

  private static Exception translate(PoolException e) {
    return switch (e.reason()) {
      case TIMEOUT, EXHAUSTED, UNFIT -> new NoSuchElementException(e.getMessage(), e.getCause());
      case CREATE_FAILED -> factoryFailure(e);
      case CLOSED -> new IllegalStateException(e.getMessage());
      case INTERRUPTED -> {
        Thread.interrupted(); // The exception takes the flag's place.
        yield new InterruptedException(e.getMessage());
      }
    };
  }

  private static Exception factoryFailure(PoolException e) {
    if (e.getCause() instanceof Error error) {
      throw error;
    }
    return e.getCause() instanceof Exception cause ? cause : e;
  }
}
