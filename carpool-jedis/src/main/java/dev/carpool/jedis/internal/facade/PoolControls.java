package dev.carpool.jedis.internal.facade;

import dev.carpool.Carpool;
import dev.carpool.PoolConfig;
import dev.carpool.PoolException;
import dev.carpool.jedis.internal.handle.Route;
import java.time.Duration;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.apache.commons.pool2.impl.GenericObjectPool;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import redis.clients.jedis.exceptions.JedisConnectionException;

/**
 * Makes Commons Pool's controls, which Jedis's pool types inherit, act on the engine. Most setters
 * there are final and only store their value, so {@link #applySetters} looks for changes.
 */
public final class PoolControls {
  private final Route route;
  private final GenericObjectPool<?> shell;
  private final ReentrantLock lock = new ReentrantLock();
  private volatile Stored<?> applied;

  /** The shell is the inherited pool, built from {@link #shellConfig}. */
  public PoolControls(Route route, GenericObjectPool<?> shell) {
    this.route = route;
    this.shell = shell;
    this.applied = Stored.in(shell);
  }

  /**
   * Returns a config that starts no thread and no MBean, and so has no eviction period. Its other
   * getters tell the truth.
   */
  public static <T> GenericObjectPoolConfig<T> shellConfig(PoolConfig config) {
    GenericObjectPoolConfig<T> shell = new GenericObjectPoolConfig<>();
    shell.setMaxTotal(config.maxTotal());
    shell.setMaxIdle(config.maxIdle());
    shell.setMinIdle(config.minIdle());
    shell.setMaxWait(config.hasMaxWait() ? config.maxWait() : Duration.ofMillis(-1));
    shell.setBlockWhenExhausted(config.blockWhenExhausted());
    shell.setTestOnBorrow(config.testOnBorrow());
    shell.setTestOnReturn(config.testOnReturn());
    shell.setLifo(config.lifo());
    shell.setFairness(config.fairness());
    shell.setTestOnCreate(config.testOnCreate());
    shell.setTestWhileIdle(config.testWhileIdle());
    shell.setNumTestsPerEvictionRun(config.numTestsPerEvictionRun());
    shell.setMinEvictableIdleDuration(config.minEvictableIdle());
    shell.setSoftMinEvictableIdleDuration(config.softMinEvictableIdle());
    shell.setJmxEnabled(false);
    return shell;
  }

  /** Passes on what the setters have changed since the last call. */
  public void applySetters() {
    if (!applied.isStillIn(shell)) {
      reconfigure();
    }
  }

  private void reconfigure() {
    lock.lock();
    try {
      Stored<?> was = applied;
      Stored<?> now = Stored.in(shell);
      // First, so that a value that cannot work fails one call and not all of them.
      applied = now;
      Carpool<?> engine = route.node().engine();
      engine.reconfigure(now.applyTo(engine.config(), was));
    } finally {
      lock.unlock();
    }
  }

  public int active() {
    return engine().stats().active();
  }

  public int idle() {
    return engine().stats().idle();
  }

  public int waiters() {
    return route.node().waiters();
  }

  /** Closing the shell calls this too, which must not touch an engine that may live on. */
  public void clear() {
    if (!shell.isClosed()) {
      run(Carpool::clear);
    }
  }

  /** Runs an operation on the engine, and reports its failure in Jedis's terms. */
  public void run(Consumer<Carpool<?>> operation) {
    try {
      operation.accept(engine());
    } catch (PoolException failure) {
      throw new JedisConnectionException(failure.getMessage(), failure);
    }
  }

  private Carpool<?> engine() {
    applySetters();
    return route.node().engine();
  }
}
