package dev.carpool.internal;

import dev.carpool.Carpool;
import dev.carpool.Carpools;
import dev.carpool.KeyedCarpool;
import dev.carpool.ManagedPool;
import java.lang.ref.WeakReference;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The open pools by their unique names, and those who watch them. It keeps no pool alive. */
public final class Registry {
  private static final Logger LOG = LoggerFactory.getLogger(Carpool.class);

  /**
   * Guards the map, and orders the listeners' calls so that a reused name closes before it opens.
   */
  private static final ReentrantLock LOCK = new ReentrantLock();

  private static final Map<String, WeakReference<ManagedPool>> POOLS = new LinkedHashMap<>();
  private static final List<Carpools.Listener> LISTENERS = new CopyOnWriteArrayList<>();

  private Registry() {}

  /** See {@link Carpools#open}. */
  public static List<Carpool<?>> pools() {
    return all().stream()
        .filter(Carpool.class::isInstance)
        .<Carpool<?>>map(pool -> (Carpool<?>) pool)
        .toList();
  }

  /** See {@link Carpools#openKeyed}. */
  public static List<KeyedCarpool<?, ?>> keyedPools() {
    return all().stream()
        .filter(KeyedCarpool.class::isInstance)
        .<KeyedCarpool<?, ?>>map(pool -> (KeyedCarpool<?, ?>) pool)
        .toList();
  }

  /** See {@link Carpools#watch}. */
  public static Carpools.Subscription watch(Carpools.Listener listener) {
    LOCK.lock();
    try {
      LISTENERS.add(listener);
      all().forEach(pool -> tellOpened(listener, pool));
      return () -> LISTENERS.remove(listener);
    } finally {
      LOCK.unlock();
    }
  }

  static <P extends ManagedPool> P add(String wantedName, Function<String, P> poolNamed) {
    LOCK.lock();
    try {
      POOLS.values().removeIf(pool -> pool.refersTo(null));
      String name = wantedName;
      for (int n = 2; POOLS.containsKey(name); n++) {
        name = wantedName + "-" + n;
      }
      P pool = poolNamed.apply(name);
      POOLS.put(name, new WeakReference<>(pool));
      LISTENERS.forEach(listener -> tellOpened(listener, pool));
      return pool;
    } finally {
      LOCK.unlock();
    }
  }

  static void remove(ManagedPool pool) {
    LOCK.lock();
    try {
      WeakReference<ManagedPool> known = POOLS.get(pool.name());
      if (known != null && known.refersTo(pool)) {
        POOLS.remove(pool.name());
        LISTENERS.forEach(listener -> tellClosed(listener, pool));
      }
    } finally {
      LOCK.unlock();
    }
  }

  private static List<ManagedPool> all() {
    LOCK.lock();
    try {
      return POOLS.values().stream().map(WeakReference::get).filter(Objects::nonNull).toList();
    } finally {
      LOCK.unlock();
    }
  }

  private static void tellOpened(Carpools.Listener listener, ManagedPool pool) {
    if (pool instanceof Carpool<?> plain) {
      tell(() -> listener.opened(plain));
    } else {
      tell(() -> listener.openedKeyed((KeyedCarpool<?, ?>) pool));
    }
  }

  private static void tellClosed(Carpools.Listener listener, ManagedPool pool) {
    if (pool instanceof Carpool<?> plain) {
      tell(() -> listener.closed(plain));
    } else {
      tell(() -> listener.closedKeyed((KeyedCarpool<?, ?>) pool));
    }
  }

  private static void tell(Runnable call) {
    try {
      call.run();
    } catch (RuntimeException e) {
      LOG.warn("A listener for pools failed", e);
    }
  }
}
