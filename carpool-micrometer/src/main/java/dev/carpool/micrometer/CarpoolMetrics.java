package dev.carpool.micrometer;

import dev.carpool.Carpool;
import dev.carpool.Carpools;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;

/**
 * Publishes pools as {@code carpool.*} meters tagged with {@code pool}. A pool's meters appear when
 * it opens and go when it closes. They read its statistics when scraped, and add nothing to a loan.
 */
public final class CarpoolMetrics implements MeterBinder, AutoCloseable {
  private final Predicate<Carpool<?>> wanted;
  private final List<Binding> bindings = new CopyOnWriteArrayList<>();

  private CarpoolMetrics(Predicate<Carpool<?>> wanted) {
    this.wanted = wanted;
  }

  /** Returns a binder for every pool in the JVM, present and future. */
  public static CarpoolMetrics ofAllPools() {
    return ofPools(pool -> true);
  }

  /** Returns a binder for the pools, present and future, that pass a test when they open. */
  public static CarpoolMetrics ofPools(Predicate<Carpool<?>> wanted) {
    return new CarpoolMetrics(wanted);
  }

  /** Returns a binder for one pool. */
  public static CarpoolMetrics of(Carpool<?> pool) {
    // A driver may hand out a view of the pool; the name is what identifies it.
    return ofPools(open -> !pool.isClosed() && open.name().equals(pool.name()));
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
    private final Map<Carpool<?>, List<Meter>> meters = new ConcurrentHashMap<>();
    private final MeterRegistry registry;
    private final Carpools.Subscription subscription;

    Binding(MeterRegistry registry) {
      this.registry = registry;
      subscription = Carpools.watch(this);
    }

    @Override
    public void opened(Carpool<?> pool) {
      if (wanted.test(pool)) {
        meters.put(pool, new PoolMeters(pool, registry).register());
      }
    }

    @Override
    public void closed(Carpool<?> pool) {
      List<Meter> registered = meters.remove(pool);
      if (registered != null) {
        registered.forEach(registry::remove);
      }
    }

    void close() {
      subscription.close();
      meters.keySet().forEach(this::closed);
    }
  }
}
