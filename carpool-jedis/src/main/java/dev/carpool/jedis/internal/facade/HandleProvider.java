package dev.carpool.jedis.internal.facade;

import dev.carpool.jedis.internal.handle.Handle;
import dev.carpool.jedis.internal.handle.Route;
import java.util.Map;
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
    super(new HandleFactory(route), PoolControls.shellConfig(route.fleet().config()));
    this.route = route;
    this.controls = new PoolControls(route, getPool());
  }

  @Override
  public Connection getConnection() {
    controls.applySetters();
    return Handle.open(route);
  }

  /** The command follows at once, and it decides how long a socket is waited for. */
  @Override
  public Connection getConnection(CommandArguments arguments) {
    controls.applySetters();
    return route.fleet().batching() ? Handle.open(route) : Handle.openIdle(route);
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
}
