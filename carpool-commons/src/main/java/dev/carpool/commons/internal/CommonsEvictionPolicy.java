package dev.carpool.commons.internal;

import dev.carpool.EvictionPolicy;
import dev.carpool.PoolConfig;
import java.time.Duration;
import java.time.Instant;
import org.apache.commons.pool2.impl.BaseObjectPoolConfig;
import org.apache.commons.pool2.impl.DefaultEvictionPolicy;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.EvictionConfig;
import org.jspecify.annotations.Nullable;

/** A user's Commons Pool eviction policy, as one of Carpool's. */
final class CommonsEvictionPolicy implements EvictionPolicy {
  private final org.apache.commons.pool2.impl.EvictionPolicy<Object> policy;

  private CommonsEvictionPolicy(org.apache.commons.pool2.impl.EvictionPolicy<Object> policy) {
    this.policy = policy;
  }

  static EvictionPolicy of(BaseObjectPoolConfig<?> config) {
    org.apache.commons.pool2.impl.EvictionPolicy<Object> policy = chosenIn(config);
    return policy.getClass() == DefaultEvictionPolicy.class
        ? BY_IDLE_TIME
        : new CommonsEvictionPolicy(policy);
  }

  @SuppressWarnings("unchecked") // The user chose the policy for this pool's objects.
  static <T> org.apache.commons.pool2.impl.EvictionPolicy<T> chosenIn(
      BaseObjectPoolConfig<?> config) {
    return config.getEvictionPolicy() == null
        ? load(config.getEvictionPolicyClassName(), Thread.currentThread().getContextClassLoader())
        : (org.apache.commons.pool2.impl.EvictionPolicy<T>) config.getEvictionPolicy();
  }

  @SuppressWarnings("unchecked") // As above.
  static <T> org.apache.commons.pool2.impl.EvictionPolicy<T> load(
      String className, @Nullable ClassLoader loader) {
    if (DefaultEvictionPolicy.class.getName().equals(className)) {
      return new DefaultEvictionPolicy<>();
    }
    try {
      return (org.apache.commons.pool2.impl.EvictionPolicy<T>)
          find(className, loader).getConstructor().newInstance();
    } catch (ReflectiveOperationException | ClassCastException e) {
      throw new IllegalArgumentException(
          "evictionPolicyClassName " + className + " is not a usable EvictionPolicy", e);
    }
  }

  private static Class<?> find(String className, @Nullable ClassLoader loader)
      throws ClassNotFoundException {
    Class<?> policyType = org.apache.commons.pool2.impl.EvictionPolicy.class;
    try {
      return Class.forName(className, true, loader).asSubclass(policyType);
    } catch (ClassNotFoundException | ClassCastException _) {
      return Class.forName(className, true, policyType.getClassLoader()).asSubclass(policyType);
    }
  }

  static EvictionConfig evictionConfig(PoolConfig config, int minIdle) {
    return new EvictionConfig(
        AdapterSettings.negativeIfOff(config.minEvictableIdle()),
        AdapterSettings.negativeIfOff(config.softMinEvictableIdle()),
        minIdle);
  }

  @Override
  public boolean evict(Candidate candidate, PoolConfig config) {
    return policy.evict(
        evictionConfig(config, config.minIdle()), new IdleView(candidate), candidate.idleCount());
  }

  /** The times of an object that no PooledObjectFactory made. */
  private static final class IdleView extends DefaultPooledObject<Object> {
    private final Candidate candidate;

    IdleView(Candidate candidate) {
      super(candidate.object());
      this.candidate = candidate;
    }

    @Override
    public Duration getIdleDuration() {
      return candidate.idleTime();
    }

    @Override
    public Instant getCreateInstant() {
      return super.getCreateInstant().minus(candidate.age());
    }

    @Override
    public Instant getLastReturnInstant() {
      return super.getLastReturnInstant().minus(candidate.idleTime());
    }
  }
}
