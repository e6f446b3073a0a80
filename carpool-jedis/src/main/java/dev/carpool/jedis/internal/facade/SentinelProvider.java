package dev.carpool.jedis.internal.facade;

import dev.carpool.jedis.internal.handle.Route;
import java.util.Map;
import java.util.Set;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Connection;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.providers.SentineledConnectionProvider;
import redis.clients.jedis.util.Pool;

/** Gives a {@code RedisSentinelClient} its handles. The inherited pool is closed unused. */
public final class SentinelProvider extends SentineledConnectionProvider {
  private final Route route;
  private final HandlePool pool;

  public SentinelProvider(
      Route route, String name, Set<HostAndPort> answering, JedisClientConfig sentinelConfig) {
    super(
        name,
        DefaultJedisClientConfig.builder().build(),
        PoolControls.<Connection>shellConfig(route.fleet().config()),
        new SeenOnce(answering),
        sentinelConfig);
    super.close();
    this.route = route;
    this.pool = new HandlePool(route);
  }

  @Override
  public Connection getConnection() {
    return pool.getResource();
  }

  @Override
  public Connection getConnection(CommandArguments arguments) {
    return getConnection();
  }

  @Override
  public Map<?, Pool<Connection>> getConnectionMap() {
    return Map.of(getCurrentMaster(), pool);
  }

  @Override
  public Map<?, Pool<Connection>> getPrimaryNodesConnectionMap() {
    return getConnectionMap();
  }

  @Override
  public HostAndPort getCurrentMaster() {
    return route.node().address();
  }

  @Override
  public void close() {
    pool.close();
    route.fleet().close();
  }
}
