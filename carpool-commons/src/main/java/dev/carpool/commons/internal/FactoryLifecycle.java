package dev.carpool.commons.internal;

import dev.carpool.CloseReason;
import dev.carpool.EvictionPolicy;
import dev.carpool.Lifecycle;
import java.lang.reflect.Method;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.pool2.BasePooledObjectFactory;
import org.apache.commons.pool2.DestroyMode;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.PooledObjectFactory;
import org.apache.commons.pool2.impl.AbandonedConfig;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.jspecify.annotations.Nullable;

/** Calls a factory, with each PooledObject in the state that GenericObjectPool would give it. */
final class FactoryLifecycle<T> implements Lifecycle<Member<T>> {
  private final PooledObjectFactory<T> factory;
  private final @Nullable AbandonedConfig abandoned;
  private final boolean watched;
  private final Map<Identity, Member<T>> members = new ConcurrentHashMap<>();

  FactoryLifecycle(
      PooledObjectFactory<T> factory, @Nullable AbandonedConfig abandoned, EvictionPolicy policy) {
    watched = abandoned != null || policy != EvictionPolicy.BY_IDLE_TIME || hasHooks(factory);
    this.factory = factory;
    this.abandoned = abandoned;
  }

  @Nullable Member<T> find(T object) {
    return members.get(new Identity(object));
  }

  @Override
  public Member<T> create() throws Exception {
    PooledObject<T> pooled = factory.makeObject();
    if (PooledObject.isNull(pooled)) {
      throw new NullPointerException(factory.getClass().getName() + ".makeObject() made null");
    }
    if (abandoned != null && abandoned.getLogAbandoned()) {
      pooled.setLogAbandoned(true);
      pooled.setRequireFullStackTrace(abandoned.getRequireFullStackTrace());
    }
    Member<T> member =
        new Member<>(pooled, watched || pooled.getClass() != DefaultPooledObject.class);
    members.put(new Identity(pooled.getObject()), member);
    return member;
  }

  @Override
  public void activate(Member<T> member) throws Exception {
    if (member.watched && !member.underTest) {
      member.pooled.allocate();
    }
    factory.activateObject(member.pooled);
  }

  @Override
  public boolean validate(Member<T> member) {
    return factory.validateObject(member.pooled);
  }

  @Override
  public void passivate(Member<T> member) throws Exception {
    factory.passivateObject(member.pooled);
    if (member.underTest) {
      endTest(member);
    } else if (member.watched) {
      member.pooled.deallocate();
    }
  }

  @Override
  public boolean wasUsedWithin(Member<T> member, Duration period) {
    return member.watched
        && Duration.between(member.pooled.getLastUsedInstant(), Instant.now()).compareTo(period)
            < 0;
  }

  @Override
  public void destroy(Member<T> member, CloseReason reason) throws Exception {
    boolean leaked = reason == CloseReason.ABANDONED;
    if (leaked && abandoned != null && abandoned.getLogAbandoned()) {
      member.pooled.printStackTrace(abandoned.getLogWriter());
    }
    members.remove(new Identity(member.pooled.getObject()), member);
    member.pooled.invalidate();
    DestroyMode chosen = member.invalidatedAs;
    if (chosen == null) {
      factory.destroyObject(member.pooled, leaked ? DestroyMode.ABANDONED : DestroyMode.NORMAL);
      return;
    }
    try {
      factory.destroyObject(member.pooled, chosen);
    } catch (Exception e) {
      member.destroyFailure = e;
    }
  }

  /** An eviction run asks the policy first, which is how its test is told from a borrow. */
  static EvictionPolicy startingTests(EvictionPolicy policy) {
    return (candidate, config) -> {
      Member<?> member = (Member<?>) candidate.object();
      member.underTest = true;
      member.pooled.startEvictionTest();
      try {
        return policy.evict(candidate, config);
      } finally {
        if (!config.testWhileIdle()) {
          endTest(member);
        }
      }
    };
  }

  /** Tells whether the factory has a method of its own that is given a PooledObject. */
  private static boolean hasHooks(PooledObjectFactory<?> factory) {
    return Arrays.stream(factory.getClass().getMethods())
        .filter(method -> Arrays.asList(method.getParameterTypes()).contains(PooledObject.class))
        .map(Method::getDeclaringClass)
        .anyMatch(
            owner -> owner != BasePooledObjectFactory.class && owner != PooledObjectFactory.class);
  }

  private static void endTest(Member<?> member) {
    member.underTest = false;
    member.pooled.endEvictionTest(new ArrayDeque<>(0));
  }

  /** Pooled objects may be equal to each other, or change their hash. */
  private record Identity(Object object) {
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Identity identity && identity.object == object;
    }

    @Override
    public int hashCode() {
      return System.identityHashCode(object);
    }
  }
}
