package dev.carpool.jedis;

import dev.carpool.Carpool;
import dev.carpool.jedis.internal.facade.Registry;
import dev.carpool.jedis.internal.facade.UrlSettings;
import dev.carpool.jedis.internal.node.Fleet;
import dev.carpool.redis.RedisUrl;
import java.util.List;
import java.util.function.UnaryOperator;
import redis.clients.jedis.HostAndPort;

/**
 * Builds Jedis's own pool and client types on Carpool.
 *
 * <pre>{@code
 * JedisPool pool = JedisCarpool.standalone("redis://127.0.0.1:6379/0").pool();
 * }</pre>
 */
public final class JedisCarpool {
  private JedisCarpool() {}

  /**
   * Starts a builder for the one server that a URL names.
   *
   * @throws IllegalArgumentException if the URL cannot be read; the message holds no secret
   */
  public static StandaloneBuilder standalone(String url) {
    RedisUrl parsed = RedisUrl.parse(url);
    return new StandaloneBuilder(
        new HostAndPort(parsed.host(), parsed.port()), config -> UrlSettings.merge(parsed, config));
  }

  /** Starts a builder for one server. */
  public static StandaloneBuilder standalone(HostAndPort address) {
    if (address.getPort() < 1 || address.getPort() > 65_535) {
      throw new IllegalArgumentException("The port must be 1 to 65535, not " + address.getPort());
    }
    return new StandaloneBuilder(address, UnaryOperator.identity());
  }

  /**
   * Returns the engines behind a pool or client that was built here, one for each server that it
   * uses now: for statistics, sizing advice and live changes of settings.
   *
   * @throws IllegalArgumentException if Carpool did not build it
   */
  public static List<Carpool<?>> engines(Object poolOrClient) {
    Fleet fleet = Registry.find(poolOrClient);
    if (fleet == null) {
      throw new IllegalArgumentException(
          "Not built by JedisCarpool: " + poolOrClient.getClass().getName());
    }
    return fleet.engines();
  }
}
