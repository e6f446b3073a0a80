package dev.carpool.jedis.internal.facade;

import dev.carpool.Carpool;
import dev.carpool.PoolConfig;
import dev.carpool.PoolException;
import dev.carpool.jedis.internal.handle.Route;
import java.time.Duration;
import java.util.function.Consumer;
import org.apache.commons.pool2.impl.GenericObjectPool;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import redis.clients.jedis.exceptions.JedisConnectionException;

/**
 * Makes Commons Pool's controls, which Jedis's pool types inherit, act on the engine. Most setters
 * there are final and only store their value, so {@link #applySetters} looks for changes.
 */
public final class PoolControls {
  /** The values that the setters last stored. */
  private record Stored(
      int maxTotal,
      int maxIdle,
      int minIdle,
      Duration maxWait,
      boolean blockWhenExhausted,
      boolean testOnBorrow,
      boolean testOnReturn) {

    static Stored in(GenericObjectPool<?> shell) {
      return new Stored(
          shell.getMaxTotal(),
          shell.getMaxIdle(),
          shell.getMinIdle(),
          shell.getMaxWaitDuration(),
          shell.getBlockWhenExhausted(),
          shell.getTestOnBorrow(),
          shell.getTestOnReturn());
    }
  }

  private final Route route;
  private final GenericObjectPool<?> shell;
  private volatile Stored applied;

  /** The shell is the inherited pool, built from {@link #shellConfig}. */
  public PoolControls(Route route, GenericObjectPool<?> shell) {
    this.route = route;
    this.shell = shell;
    this.applied = Stored.in(shell);
  }

  /** Returns a config whose getters tell the truth, and that starts no thread and no MBean. */
  public static <T> GenericObjectPoolConfig<T> shellConfig(PoolConfig config) {
    GenericObjectPoolConfig<T> shell = new GenericObjectPoolConfig<>();
    shell.setMaxTotal(config.maxTotal());
    shell.setMaxIdle(config.maxIdle());
    shell.setMinIdle(config.minIdle());
    shell.setMaxWait(config.maxWait());
    shell.setBlockWhenExhausted(config.blockWhenExhausted());
    shell.setTestOnBorrow(config.testOnBorrow());
    shell.setTestOnReturn(config.testOnReturn());
    shell.setJmxEnabled(false);
    return shell;
  }

  /** Passes on what the setters have changed since the last call. */
  public void applySetters() {
    Stored was = applied;
    Stored now = Stored.in(shell);
    if (!now.equals(was)) {
      applied = now;
      Carpool<?> engine = route.node().engine();
      engine.reconfigure(changed(engine.config(), was, now));
    }
  }

  private static PoolConfig changed(PoolConfig current, Stored was, Stored now) {
    // As in Commons Pool, the idle bounds give way to maxTotal; and one left at it follows it.
    int limit = now.maxTotal() < 0 ? Integer.MAX_VALUE : now.maxTotal();
    boolean follows = now.maxIdle() == was.maxIdle() && current.maxIdle() == current.maxTotal();
    int maxIdle = follows || now.maxIdle() < 0 ? now.maxTotal() : Math.min(now.maxIdle(), limit);
    return current.toBuilder()
        .maxTotal(now.maxTotal())
        .maxIdle(maxIdle)
        .minIdle(Math.max(0, Math.min(now.minIdle(), limit)))
        .maxWait(now.maxWait().isNegative() ? PoolConfig.defaults().maxWait() : now.maxWait())
        .blockWhenExhausted(now.blockWhenExhausted())
        .testOnBorrow(now.testOnBorrow())
        .testOnReturn(now.testOnReturn())
        .build();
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
