package dev.carpool.internal;

import dev.carpool.Carpool;
import dev.carpool.Carpools;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The open pools by their unique names, and those who watch them. */
public final class Registry {
  private static final Logger LOG = LoggerFactory.getLogger(Carpool.class);

  /**
   * Guards the map, and orders the listeners' calls so that a reused name closes before it opens.
   */
  private static final ReentrantLock LOCK = new ReentrantLock();

  private static final Map<String, Carpool<?>> POOLS = new LinkedHashMap<>();
  private static final List<Carpools.Listener> LISTENERS = new CopyOnWriteArrayList<>();

  private Registry() {}

  /** See {@link Carpools#open}. */
  public static List<Carpool<?>> pools() {
    LOCK.lock();
    try {
      return List.copyOf(POOLS.values());
    } finally {
      LOCK.unlock();
    }
  }

  /** See {@link Carpools#watch}. */
  public static Carpools.Subscription watch(Carpools.Listener listener) {
    LOCK.lock();
    try {
      LISTENERS.add(listener);
      pools().forEach(pool -> tell(() -> listener.opened(pool)));
      return () -> LISTENERS.remove(listener);
    } finally {
      LOCK.unlock();
    }
  }

  static <P extends Carpool<?>> P add(String wantedName, Function<String, P> poolNamed) {
    LOCK.lock();
    try {
      String name = wantedName;
      for (int n = 2; POOLS.containsKey(name); n++) {
        name = wantedName + "-" + n;
      }
      P pool = poolNamed.apply(name);
      POOLS.put(name, pool);
      LISTENERS.forEach(listener -> tell(() -> listener.opened(pool)));
      return pool;
    } finally {
      LOCK.unlock();
    }
  }

  static void remove(Carpool<?> pool) {
    LOCK.lock();
    try {
      if (POOLS.remove(pool.name(), pool)) {
        LISTENERS.forEach(listener -> tell(() -> listener.closed(pool)));
      }
    } finally {
      LOCK.unlock();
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
