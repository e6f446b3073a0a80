package dev.carpool.bench.driver;

import static dev.carpool.testing.SentinelGroup.NAME;

import dev.carpool.bench.driver.Endpoint.Topology;
import dev.carpool.jedis.JedisCarpool;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.JedisSentinelPool;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisClusterClient;
import redis.clients.jedis.RedisSentinelClient;
import redis.clients.jedis.SslOptions;
import redis.clients.jedis.UnifiedJedis;

/** The lines that build each Jedis contender: all that differs between stock and Carpool. */
public final class JedisDrivers {

  private JedisDrivers() {}

  @SuppressWarnings("deprecation") // Jedis deprecates the pools that most of its users still have.
  public static Driver stockPool(Endpoint at, int sockets) {
    GenericObjectPoolConfig<Jedis> pool = new GenericObjectPoolConfig<>();
    pool.setMaxTotal(sockets);
    pool.setMaxIdle(sockets);
    JedisClientConfig sentinelConfig = DefaultJedisClientConfig.builder().resp2().build();
    return new JedisDriver.OfPool(
        at.topology() == Topology.SENTINEL
            ? new JedisSentinelPool(NAME, addresses(at), pool, resp2(at), sentinelConfig)
            : new JedisPool(pool, address(at), resp2(at)));
  }

  public static Driver stockClient(Endpoint at) {
    return new JedisDriver.OfClient(connect(at));
  }

  /** Jedis's own client for any topology. */
  public static UnifiedJedis connect(Endpoint at) {
    JedisClientConfig config = config(at).build();
    return switch (at.topology()) {
      case STANDALONE ->
          RedisClient.builder().hostAndPort(address(at)).clientConfig(config).build();
      case SENTINEL ->
          RedisSentinelClient.builder()
              .masterName(NAME)
              .sentinels(addresses(at))
              .clientConfig(config)
              .build();
      case CLUSTER ->
          RedisClusterClient.builder().nodes(addresses(at)).clientConfig(config).build();
    };
  }

  public static Driver carpoolPool(Endpoint at) {
    return new JedisDriver.OfPool(
        at.topology() == Topology.SENTINEL
            ? JedisCarpool.sentinel(NAME, addresses(at)).clientConfig(resp2(at)).pool()
            : JedisCarpool.standalone(address(at)).clientConfig(resp2(at)).pool());
  }

  public static Driver carpoolClient(Endpoint at) {
    JedisClientConfig config = config(at).build();
    return new JedisDriver.OfClient(
        switch (at.topology()) {
          case STANDALONE -> JedisCarpool.standalone(address(at)).clientConfig(config).client();
          case SENTINEL -> JedisCarpool.sentinel(NAME, addresses(at)).clientConfig(config).client();
          case CLUSTER -> JedisCarpool.cluster(addresses(at)).clientConfig(config).client();
        });
  }

  /** A {@code Jedis} speaks only RESP2. */
  private static JedisClientConfig resp2(Endpoint at) {
    return config(at).serverDefaultProtocol().build();
  }

  private static DefaultJedisClientConfig.Builder config(Endpoint at) {
    DefaultJedisClientConfig.Builder config =
        DefaultJedisClientConfig.builder().clientName(at.clientName());
    return at.tls() ? config.sslOptions(SslOptions.defaults()) : config;
  }

  private static HostAndPort address(Endpoint at) {
    return new HostAndPort(Endpoint.HOST, at.port());
  }

  private static Set<HostAndPort> addresses(Endpoint at) {
    return at.ports().stream()
        .map(port -> new HostAndPort(Endpoint.HOST, port))
        .collect(Collectors.toSet());
  }
}
