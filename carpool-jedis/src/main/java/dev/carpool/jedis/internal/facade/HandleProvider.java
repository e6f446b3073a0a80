package dev.carpool.jedis.internal.facade;

import dev.carpool.jedis.internal.handle.Handle;
import dev.carpool.jedis.internal.handle.Route;
import java.util.Map;
import org.apache.commons.pool2.BasePooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Connection;
import redis.clients.jedis.providers.PooledConnectionProvider;
import redis.clients.jedis.util.Pool;

/**
 * Gives a {@code RedisClient} its handles. {@code getPool()} is final and returns a stock pool that
 * cannot be replaced, so that pool is made to lend handles too, each of them once.
 */
public final class HandleProvider extends PooledConnectionProvider {
  private final Route route;
  private final PoolControls controls;

  public HandleProvider(Route route) {
    super(new Factory(route), PoolControls.shellConfig(route.fleet().config()));
    this.route = route;
    this.controls = new PoolControls(route, getPool());
  }

  @Override
  public Connection getConnection() {
    controls.applySetters();
    return Handle.open(route);
  }

  @Override
  public Connection getConnection(CommandArguments arguments) {
    return getConnection();
  }

  @Override
  public Map<?, Pool<Connection>> getConnectionMap() {
    return Map.of(route.node().address(), getPool());
  }

  @Override
  public Map<?, Pool<Connection>> getPrimaryNodesConnectionMap() {
    return getConnectionMap();
  }

  @Override
  public void close() {
    super.close();
    route.fleet().close();
  }

  private static final class Factory extends BasePooledObjectFactory<Connection> {
    private final Route route;

    Factory(Route route) {
      this.route = route;
    }

    @Override
    public Connection create() {
      return Handle.open(route);
    }

    @Override
    public PooledObject<Connection> wrap(Connection handle) {
      return new DefaultPooledObject<>(handle);
    }

    /** The stock pool drops what cannot be activated, and then makes a new one. */
    @Override
    public void activateObject(PooledObject<Connection> pooled) {
      if (!pooled.getObject().isConnected()) {
        throw new IllegalStateException("A handle is lent once");
      }
    }

    /** Called on return, and by addObject for a handle that was never lent. */
    @Override
    public void passivateObject(PooledObject<Connection> pooled) {
      pooled.getObject().close();
      if (pooled.getBorrowedCount() == 0 && route.fleet().batching()) {
        route.node().engine().addObject();
      }
    }

    @Override
    public void destroyObject(PooledObject<Connection> pooled) {
      pooled.getObject().setBroken();
      pooled.getObject().close();
    }
  }
}
