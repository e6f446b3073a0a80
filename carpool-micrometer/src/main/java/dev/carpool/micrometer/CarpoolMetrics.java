package dev.carpool.micrometer;

import dev.carpool.Carpool;
import dev.carpool.Carpools;
import dev.carpool.KeyedCarpool;
import dev.carpool.ManagedPool;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiFunction;
import java.util.function.Predicate;

/**
 * Publishes pools as {@code carpool.*} meters tagged with {@code pool}. A pool's meters appear when
 * it opens and go when it closes. They read its statistics when scraped, and add nothing to a loan.
 */
public final class CarpoolMetrics implements MeterBinder, AutoCloseable {
  private final Predicate<ManagedPool> wanted;
  private final BiFunction<ManagedPool, MeterRegistry, List<Meter>> register;
  private final List<Binding> bindings = new CopyOnWriteArrayList<>();

  private CarpoolMetrics(
      Predicate<ManagedPool> wanted, BiFunction<ManagedPool, MeterRegistry, List<Meter>> register) {
    this.wanted = wanted;
    this.register = register;
  }

  /** Returns a binder for every pool in the JVM, plain or keyed, present and future. */
  public static CarpoolMetrics ofAllPools() {
    return new CarpoolMetrics(_ -> true, PoolMeters::ofPool);
  }

  /** Returns a binder for the plain pools, present and future, that pass a test when they open. */
  public static CarpoolMetrics ofPools(Predicate<Carpool<?>> wanted) {
    return new CarpoolMetrics(
        pool -> pool instanceof Carpool<?> plain && wanted.test(plain), PoolMeters::ofPool);
  }

  /** Returns a binder for one pool. A keyed pool has one set of meters, over all its keys. */
  public static CarpoolMetrics of(ManagedPool pool) {
    return new CarpoolMetrics(is(pool), PoolMeters::ofPool);
  }

  /**
   * Returns a binder for the counts of one key, as {@code carpool.key.*} gauges with this {@code
   * key} tag. They read zero while the pool does not have the key.
   */
  public static <K> CarpoolMetrics ofKey(KeyedCarpool<K, ?> pool, K key, String tag) {
    Objects.requireNonNull(key, "key");
    Objects.requireNonNull(tag, "tag");
    return new CarpoolMetrics(
        is(pool), (_, registry) -> PoolMeters.ofKey(pool, key, tag, registry));
  }

  /** A driver may hand out a view of the pool; the name is what identifies it. */
  private static Predicate<ManagedPool> is(ManagedPool pool) {
    return open -> !pool.isClosed() && open.name().equals(pool.name());
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    bindings.add(new Binding(registry));
  }

  /** Removes the meters and stops following pools. */
  @Override
  public void close() {
    bindings.forEach(Binding::close);
    bindings.clear();
  }

  private final class Binding implements Carpools.Listener {
    /** By name, so that a pool that is dropped unclosed can be collected. */
    private final Map<String, List<Meter>> meters = new ConcurrentHashMap<>();

    private final MeterRegistry registry;
    private final Carpools.Subscription subscription;

    Binding(MeterRegistry registry) {
      this.registry = registry;
      subscription = Carpools.watch(this);
    }

    @Override
    public void opened(Carpool<?> pool) {
      add(pool);
    }

    @Override
    public void openedKeyed(KeyedCarpool<?, ?> pool) {
      add(pool);
    }

    @Override
    public void closed(Carpool<?> pool) {
      remove(pool.name());
    }

    @Override
    public void closedKeyed(KeyedCarpool<?, ?> pool) {
      remove(pool.name());
    }

    private void add(ManagedPool pool) {
      remove(pool.name()); // A collected pool may have had the name.
      if (wanted.test(pool)) {
        meters.put(pool.name(), register.apply(pool, registry));
      }
    }

    private void remove(String poolName) {
      List<Meter> registered = meters.remove(poolName);
      if (registered != null) {
        registered.forEach(registry::remove);
      }
    }

    void close() {
      subscription.close();
      meters.keySet().forEach(this::remove);
    }
  }
}
