package dev.carpool.commons.internal;

import dev.carpool.Lease;
import dev.carpool.PoolConfig;
import dev.carpool.PoolException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import javax.management.ObjectName;
import org.apache.commons.pool2.DestroyMode;
import org.apache.commons.pool2.impl.AbandonedConfig;
import org.apache.commons.pool2.impl.BaseObjectPoolConfig;
import org.apache.commons.pool2.impl.GenericKeyedObjectPoolConfig;
import org.jspecify.annotations.Nullable;

/**
 * Commons Pool's contract for loans, over the plain or the keyed engine.
 *
 * @param <K> the key type
 * @param <T> the pooled type
 */
public abstract class PoolAdapter<K, T> extends StatisticsAdapter<T> {
  private static final Duration POLL_PAUSE = Duration.ofMillis(5);

  final FactoryLifecycle<K, T> lifecycle;
  private final AdapterSettings<T> settings;
  private final String creationStackTrace = stackTrace();
  private final AtomicBoolean closing = new AtomicBoolean();
  private volatile @Nullable ObjectName jmxName;

  PoolAdapter(AdapterSettings<T> settings, FactoryLifecycle<K, T> lifecycle) {
    super(settings, lifecycle);
    this.settings = settings;
    this.lifecycle = lifecycle;
  }

  // The engine's calls that take a key.

  abstract @Nullable Lease<Member<K, T>> tryBorrow(K key);

  abstract void addToEngine(K key);

  abstract void prepareEngine(K key);

  abstract void retire(Member<K, T> member);

  abstract int active(K key);

  abstract int idle(K key);

  /** Returns the settings with which to open the engine. */
  final PoolConfig firstConfig(
      Consumer<GenericKeyedObjectPoolConfig<T>> values, @Nullable AbandonedConfig abandoned) {
    return settings.open(values, abandoned, lifecycle::shouldEvict);
  }

  final void registerMBean(Class<?> mxBean, BaseObjectPoolConfig<?> config) {
    if (config.getJmxEnabled()) {
      jmxName = CommonsMBean.register(this, mxBean, config);
    }
  }

  final void requireOpen() {
    if (isClosed()) {
      throw CommonsExceptions.notOpen();
    }
  }

  final T lend(Lease<Member<K, T>> lease) {
    return lease.get().lend(lease);
  }

  /**
   * Ends a borrow that the engine refused. If only testOnCreate failed, the borrower may still have
   * an object that is lent now. It polls, because in the engine's line it would make another.
   */
  final T recover(K key, PoolException failure, Duration maxWait) throws Exception {
    boolean blocks = getBlockWhenExhausted();
    if (blocks && CommonsExceptions.isRefusalOnCreate(failure)) {
      long start = System.nanoTime();
      while (true) {
        boolean hopeful = active(key) > 0 && !isClosed();
        Lease<Member<K, T>> lease = tryBorrow(key);
        if (lease != null) {
          return lend(lease);
        }
        Duration waited = Duration.ofNanos(System.nanoTime() - start);
        if (!hopeful || waited.compareTo(AdapterSettings.endlessIfNegative(maxWait)) >= 0) {
          break;
        }
        Thread.sleep(POLL_PAUSE);
      }
    }
    throw CommonsExceptions.ofBorrow(failure, blocks);
  }

  final void giveBack(Member<K, T> member) {
    Lease<?> lease = member.takeLease();
    if (lease == null) {
      throw new IllegalStateException(
          "Object has already been returned to this pool or is invalid");
    }
    member.beforeReturn(lease);
    if (engine().config().maxIdle() == 0) {
      retire(member); // Nothing is to be reused, so a surplus gets no second of grace.
    }
    lease.close();
  }

  final void invalidate(Member<K, T> member, DestroyMode mode) throws Exception {
    member.invalidatedAs = mode;
    Lease<?> lease = member.takeLease();
    if (lease == null) {
      retire(member);
    } else {
      lease.invalidate();
    }
    Exception failure = member.destroyFailure;
    if (failure != null) {
      throw failure;
    }
  }

  /** Adds an idle object, unless there is no room or the pool has closed. */
  final void add(K key) throws Exception {
    create(() -> addToEngine(key));
  }

  final void prepare(K key) throws Exception {
    if (engine().config().minIdle() > 0) {
      create(() -> prepareEngine(key));
      return;
    }
    int minIdle = AdapterSettings.minIdle(values());
    for (int idle = idle(key), before = -1; idle < minIdle && idle > before; idle = idle(key)) {
      before = idle;
      add(key);
    }
  }

  private static void create(Runnable creation) throws Exception {
    try {
      creation.run();
    } catch (PoolException e) {
      Exception failure = CommonsExceptions.ofAddition(e);
      if (failure != null) {
        throw failure;
      }
    }
  }

  @Override
  public void evict() {
    try {
      FactoryLifecycle.evict(engine()::evict);
    } catch (PoolException e) {
      throw e.reason() == PoolException.Reason.CLOSED ? CommonsExceptions.notOpen() : e;
    }
  }

  @Override
  public void use(T object) {
    AbandonedConfig config = settings.abandoned();
    if (config != null && config.getUseUsageTracking()) {
      Member<K, T> member = lifecycle.find(null, object);
      if (member != null) {
        member.pooled.use();
      }
    }
  }

  @Override
  public void clear() {
    engine().clear();
  }

  @Override
  public void close() {
    engine().close();
    ObjectName name = jmxName;
    if (!closing.getAndSet(true) && name != null) {
      CommonsMBean.unregister(name);
    }
  }

  @Override
  public boolean isClosed() {
    return engine().isClosed();
  }

  @Override
  public String getCreationStackTrace() {
    return creationStackTrace;
  }

  @Override
  public @Nullable ObjectName getJmxName() {
    return jmxName;
  }

  @Override
  public String toString() {
    return engine().describe();
  }

  /** As text, since a Throwable would keep its callers' classes loaded. */
  private static String stackTrace() {
    StringWriter text = new StringWriter();
    new Exception("The pool was opened here").printStackTrace(new PrintWriter(text));
    return text.toString();
  }
}
