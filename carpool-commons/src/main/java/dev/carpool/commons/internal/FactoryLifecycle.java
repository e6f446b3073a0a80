package dev.carpool.commons.internal;

import dev.carpool.CloseReason;
import dev.carpool.EvictionPolicy.Candidate;
import dev.carpool.KeyedLifecycle;
import dev.carpool.PoolConfig;
import java.lang.reflect.Method;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import org.apache.commons.pool2.BaseKeyedPooledObjectFactory;
import org.apache.commons.pool2.BasePooledObjectFactory;
import org.apache.commons.pool2.DestroyMode;
import org.apache.commons.pool2.KeyedPooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.PooledObjectFactory;
import org.apache.commons.pool2.impl.AbandonedConfig;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.GenericKeyedObjectPoolConfig;
import org.jspecify.annotations.Nullable;

/** Calls a factory, with each PooledObject in the state that Commons Pool would give it. */
final class FactoryLifecycle<K, T> implements KeyedLifecycle<K, Member<K, T>> {
  private static final Set<Class<?>> WITHOUT_HOOKS =
      Set.of(
          PooledObjectFactory.class,
          BasePooledObjectFactory.class,
          KeyedPooledObjectFactory.class,
          BaseKeyedPooledObjectFactory.class);

  /** What validateObject threw during a call of evict(). */
  private static final ScopedValue<List<RuntimeException>> TEST_FAILURES =
      ScopedValue.newInstance();

  private final KeyedPooledObjectFactory<K, T> factory;
  private final Class<?> factoryClass;
  private final boolean hasHooks;
  private final AdapterSettings<T> settings;
  private final Map<Identity, Member<K, T>> members = new ConcurrentHashMap<>();
  private final LongAdder evicted = new LongAdder();
  private final LongAdder idleMillisOfDestroyed = new LongAdder();

  /** The class is that of the user's factory, which in a plain pool {@code factory} wraps. */
  FactoryLifecycle(
      KeyedPooledObjectFactory<K, T> factory, Class<?> factoryClass, AdapterSettings<T> settings) {
    this.factory = factory;
    this.factoryClass = factoryClass;
    this.settings = settings;
    hasHooks =
        Arrays.stream(factoryClass.getMethods())
            .filter(
                method -> Arrays.asList(method.getParameterTypes()).contains(PooledObject.class))
            .map(Method::getDeclaringClass)
            .anyMatch(owner -> !WITHOUT_HOOKS.contains(owner));
  }

  /** Finds an object under a key or, with none, under any. */
  @Nullable Member<K, T> find(@Nullable K key, T object) {
    return members.get(new Identity(key, object));
  }

  Collection<Member<K, T>> members() {
    return members.values();
  }

  long evicted() {
    return evicted.sum();
  }

  /** Returns the time for which objects had been idle when they were borrowed, in all. */
  Duration idleTime() {
    long destroyed = idleMillisOfDestroyed.sum();
    return Duration.ofMillis(destroyed + members().stream().mapToLong(Member::idleMillis).sum());
  }

  @Override
  public boolean hasOwnTimeouts() {
    return true;
  }

  @Override
  public boolean runsOnCaller() {
    return true;
  }

  @Override
  public Member<K, T> create(K key) throws Exception {
    PooledObject<T> pooled = factory.makeObject(key);
    if (PooledObject.isNull(pooled)) {
      throw new NullPointerException(factoryClass.getSimpleName() + ".makeObject() = null");
    }
    AbandonedConfig abandoned = settings.abandoned();
    if (abandoned != null && abandoned.getLogAbandoned()) {
      pooled.setLogAbandoned(true);
      pooled.setRequireFullStackTrace(abandoned.getRequireFullStackTrace());
    }
    boolean watched =
        hasHooks || abandoned != null || pooled.getClass() != DefaultPooledObject.class;
    Member<K, T> member = new Member<>(key, pooled, watched);
    members.put(new Identity(key, pooled.getObject()), member);
    return member;
  }

  @Override
  public void activate(K key, Member<K, T> member) throws Exception {
    member.beforeActivation();
    factory.activateObject(key, member.pooled);
  }

  @Override
  public boolean validate(K key, Member<K, T> member) throws ValidationFailure {
    boolean valid;
    try {
      valid = factory.validateObject(key, member.pooled);
    } catch (RuntimeException e) {
      if (member.isUnderTest() && TEST_FAILURES.isBound()) {
        TEST_FAILURES.get().add(e);
      }
      throw new ValidationFailure(member.isNew(), e);
    }
    if (!valid && member.isNew()) {
      throw new ValidationFailure(/* onCreate= */ true, null);
    }
    return valid;
  }

  @Override
  public void passivate(K key, Member<K, T> member) throws Exception {
    factory.passivateObject(key, member.pooled);
    member.afterPassivation();
  }

  @Override
  public boolean wasUsedWithin(K key, Member<K, T> member, Duration period) {
    return Duration.between(member.pooled.getLastUsedInstant(), Instant.now()).compareTo(period)
        < 0;
  }

  @Override
  public void destroy(K key, Member<K, T> member, CloseReason reason) throws Exception {
    boolean leaked = reason == CloseReason.ABANDONED;
    AbandonedConfig config = settings.abandoned();
    if (leaked && config != null && config.getLogAbandoned()) {
      member.pooled.printStackTrace(config.getLogWriter());
    }
    members.remove(new Identity(key, member.pooled.getObject()), member);
    idleMillisOfDestroyed.add(member.idleMillis());
    if (isByEvictor(member, reason)) {
      evicted.increment();
    }
    member.pooled.invalidate();
    DestroyMode chosen = member.invalidatedAs;
    if (chosen == null) {
      factory.destroyObject(
          key, member.pooled, leaked ? DestroyMode.ABANDONED : DestroyMode.NORMAL);
      return;
    }
    try {
      factory.destroyObject(key, member.pooled, chosen);
    } catch (Exception e) {
      member.destroyFailure = e;
    }
  }

  /** The engine's eviction policy. A run asks it first, which tells its test from a borrow. */
  @SuppressWarnings("unchecked") // The engine pools nothing else.
  boolean shouldEvict(Candidate candidate, PoolConfig config) {
    Member<K, T> member = (Member<K, T>) candidate.object();
    GenericKeyedObjectPoolConfig<T> values = settings.values(config);
    member.startTest();
    try {
      return values
          .getEvictionPolicy()
          .evict(
              CommonsEvictionPolicy.evictionConfig(config, AdapterSettings.minIdle(values)),
              member.view(),
              candidate.idleCount());
    } finally {
      if (!config.testWhileIdle()) {
        member.endTest();
      }
    }
  }

  /** Does an eviction run on this thread, and then throws what validateObject threw first. */
  static void evict(Runnable run) {
    List<RuntimeException> failures = new ArrayList<>();
    ScopedValue.where(TEST_FAILURES, failures).run(run);
    if (!failures.isEmpty()) {
      throw failures.getFirst();
    }
  }

  private static boolean isByEvictor(Member<?, ?> member, CloseReason reason) {
    return switch (reason) {
      case EVICTED, FAILED_IDLE_TEST -> true;
      case FAILED_ACTIVATION, FAILED_PASSIVATION -> member.isUnderTest();
      default -> false;
    };
  }

  /**
   * Pooled objects may be equal to each other or change their hash, and several keys may share one.
   * Only a search has no key.
   */
  private record Identity(@Nullable Object key, Object object) {
    @Override
    @SuppressWarnings("ReferenceEquality")
    public boolean equals(@Nullable Object other) {
      return other instanceof Identity that
          && that.object == object
          && (key == that.key || key == null || that.key == null || key.equals(that.key));
    }

    @Override
    public int hashCode() {
      return System.identityHashCode(object);
    }
  }
}
