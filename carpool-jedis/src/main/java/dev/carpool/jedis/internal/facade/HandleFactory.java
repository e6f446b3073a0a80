package dev.carpool.jedis.internal.facade;

import dev.carpool.jedis.internal.handle.Handle;
import dev.carpool.jedis.internal.handle.Route;
import org.apache.commons.pool2.BasePooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import redis.clients.jedis.Connection;

/** Makes a stock pool lend handles, each of them once. */
final class HandleFactory extends BasePooledObjectFactory<Connection> {
  private final Route route;

  HandleFactory(Route route) {
    this.route = route;
  }

  /** The stock evictor calls this too, and keeps what it gets to fill minIdle. */
  @Override
  public Connection create() {
    return Handle.openIdle(route);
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
    if (pooled.getBorrowedCount() == 0) {
      route.node().engine().addObject();
    }
  }

  @Override
  public void destroyObject(PooledObject<Connection> pooled) {
    pooled.getObject().setBroken();
    pooled.getObject().close();
  }
}
