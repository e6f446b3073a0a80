package dev.carpool.jedis;

import dev.carpool.jedis.internal.facade.CarpoolJedisPool;
import dev.carpool.jedis.internal.facade.HandleProvider;
import dev.carpool.jedis.internal.handle.Route;
import dev.carpool.jedis.internal.node.Fleet;
import java.util.function.UnaryOperator;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.RedisClient;

/** Builds a pool or a client for one server. */
public final class StandaloneBuilder extends JedisCarpoolBuilder<StandaloneBuilder> {
  private final HostAndPort address;
  private final UnaryOperator<JedisClientConfig> complete;

  StandaloneBuilder(HostAndPort address, UnaryOperator<JedisClientConfig> complete) {
    this.address = address;
    this.complete = complete;
  }

  /**
   * Returns a {@code JedisPool}. It connects when the first command needs a socket.
   *
   * @throws IllegalArgumentException if the settings contradict each other
   */
  @SuppressWarnings("deprecation") // JedisPool is what this replaces.
  public JedisPool pool() {
    Fleet fleet = poolFleet(complete);
    return build(fleet, () -> new CarpoolJedisPool(route(fleet)));
  }

  /**
   * Returns a {@code RedisClient}. Unless a protocol is set, it connects now to negotiate one.
   *
   * @throws IllegalArgumentException if the settings contradict each other
   */
  public RedisClient client() {
    Fleet fleet = clientFleet(complete);
    return build(fleet, () -> client(route(fleet)));
  }

  private RedisClient client(Route route) {
    return RedisClient.builder()
        .hostAndPort(address)
        .clientConfig(negotiate(route.node()))
        .connectionProvider(new HandleProvider(route))
        .build();
  }

  private Route route(Fleet fleet) {
    return Route.to(fleet.open(address));
  }

  @Override
  StandaloneBuilder self() {
    return this;
  }
}
