package dev.carpool.jedis.internal.facade;

import dev.carpool.Carpool;
import dev.carpool.jedis.internal.handle.Handle;
import dev.carpool.jedis.internal.handle.Route;
import java.time.Duration;
import org.apache.commons.pool2.BasePooledObjectFactory;
import org.apache.commons.pool2.DestroyMode;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Connection;
import redis.clients.jedis.ConnectionPool;

/**
 * The {@code ConnectionPool} that a Sentinel or Cluster client shows for a server. Its inherited
 * Commons pool stays empty, and its sockets close with the client.
 */
public final class HandlePool extends ConnectionPool {
  /** Only the inherited evictor would use it, to keep minIdle, which the engine does already. */
  private static final class NoFactory extends BasePooledObjectFactory<Connection> {
    @Override
    public Connection create() {
      throw new UnsupportedOperationException("Carpool keeps idle sockets, not idle handles");
    }

    @Override
    public PooledObject<Connection> wrap(Connection handle) {
      return new DefaultPooledObject<>(handle);
    }
  }

  private final Route route;
  private final PoolControls controls;

  public HandlePool(Route route) {
    super(new NoFactory(), PoolControls.shellConfig(route.fleet().config()));
    this.route = route;
    this.controls = new PoolControls(route, this);
  }

  /** Passes on what the inherited setters have changed. */
  public void applySetters() {
    controls.applySetters();
  }

  @Override
  public Connection getResource() {
    applySetters();
    return Handle.open(route);
  }

  @Override
  public Connection borrowObject(Duration maxWait) {
    applySetters();
    return Handle.open(route, maxWait);
  }

  @Override
  public void returnResource(@Nullable Connection handle) {
    if (handle != null) {
      handle.close();
    }
  }

  @Override
  public void returnObject(Connection handle) {
    returnResource(handle);
  }

  @Override
  public void returnBrokenResource(@Nullable Connection handle) {
    if (handle != null) {
      handle.setBroken();
      handle.close();
    }
  }

  @Override
  public void invalidateObject(Connection handle, DestroyMode mode) {
    returnBrokenResource(handle);
  }

  // No supertype of Jedis's three pool classes can be replaced, so each repeats these.

  @Override
  public int getNumActive() {
    return controls.active();
  }

  @Override
  public int getNumIdle() {
    return controls.idle();
  }

  @Override
  public int getNumWaiters() {
    return controls.waiters();
  }

  @Override
  public void addObject() {
    controls.run(Carpool::addObject);
  }

  @Override
  public void preparePool() {
    controls.run(Carpool::prepare);
  }

  @Override
  public void clear() {
    controls.clear();
  }

  @Override
  public void evict() {
    controls.run(Carpool::evict);
  }
}
