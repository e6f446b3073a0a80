package dev.carpool.commons.internal;

import dev.carpool.EvictionPolicy;
import dev.carpool.PoolConfig;
import java.time.Duration;
import java.time.Instant;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.DefaultEvictionPolicy;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.EvictionConfig;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;

/** A user's Commons Pool eviction policy, as one of Carpool's. */
final class CommonsEvictionPolicy implements EvictionPolicy {
  private final org.apache.commons.pool2.impl.EvictionPolicy<Object> policy;

  @SuppressWarnings("unchecked") // The user chose the policy for this pool's objects.
  private CommonsEvictionPolicy(org.apache.commons.pool2.impl.EvictionPolicy<?> policy) {
    this.policy = (org.apache.commons.pool2.impl.EvictionPolicy<Object>) policy;
  }

  static EvictionPolicy of(GenericObjectPoolConfig<?> config) {
    org.apache.commons.pool2.impl.EvictionPolicy<?> policy = config.getEvictionPolicy();
    if (policy == null) {
      policy = load(config.getEvictionPolicyClassName());
    }
    return policy.getClass() == DefaultEvictionPolicy.class
        ? BY_IDLE_TIME
        : new CommonsEvictionPolicy(policy);
  }

  @Override
  public boolean evict(Candidate candidate, PoolConfig config) {
    EvictionConfig settings =
        new EvictionConfig(
            config.minEvictableIdle(), config.softMinEvictableIdle(), config.minIdle());
    return policy.evict(settings, pooledObject(candidate), candidate.idleCount());
  }

  @SuppressWarnings("unchecked") // As for the policy.
  private static PooledObject<Object> pooledObject(Candidate candidate) {
    return candidate.object() instanceof Member<?> member
        ? (PooledObject<Object>) member.pooled
        : new IdleView(candidate);
  }

  private static org.apache.commons.pool2.impl.EvictionPolicy<?> load(String className) {
    if (DefaultEvictionPolicy.class.getName().equals(className)) {
      return new DefaultEvictionPolicy<>();
    }
    try {
      Class<?> type =
          Class.forName(className, true, Thread.currentThread().getContextClassLoader());
      return (org.apache.commons.pool2.impl.EvictionPolicy<?>) type.getConstructor().newInstance();
    } catch (ReflectiveOperationException | ClassCastException e) {
      throw new IllegalArgumentException(
          "evictionPolicyClassName " + className + " is not a usable EvictionPolicy", e);
    }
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
