package dev.carpool.jedis;

import dev.carpool.Carpool;
import dev.carpool.jedis.internal.facade.Registry;
import dev.carpool.jedis.internal.facade.UrlSettings;
import dev.carpool.jedis.internal.node.Fleet;
import dev.carpool.redis.RedisUrl;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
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
    return new StandaloneBuilder(checked(address), UnaryOperator.identity());
  }

  /**
   * Starts a builder for the primary that Sentinels monitor under a name.
   *
   * @param sentinels some or all of the Sentinels; the others are learned from these
   */
  public static SentinelBuilder sentinel(String primaryName, Set<HostAndPort> sentinels) {
    if (primaryName.isBlank()) {
      throw new IllegalArgumentException("The name of the primary must not be blank");
    }
    return new SentinelBuilder(primaryName.strip(), checked(sentinels, "Sentinel"));
  }

  /**
   * Starts a builder for a cluster.
   *
   * @param seeds some of its nodes; they are asked again whenever the known nodes do not answer
   */
  public static ClusterBuilder cluster(Set<HostAndPort> seeds) {
    return new ClusterBuilder(checked(seeds, "cluster node"));
  }

  private static Set<HostAndPort> checked(Set<HostAndPort> addresses, String kind) {
    if (addresses.isEmpty()) {
      throw new IllegalArgumentException("The address of at least one " + kind + " is needed");
    }
    return addresses.stream().map(JedisCarpool::checked).collect(Collectors.toUnmodifiableSet());
  }

  /** Splitting "a:1, b:2" at the commas leaves spaces in the hosts. */
  private static HostAndPort checked(HostAndPort address) {
    if (address.getPort() < 1 || address.getPort() > 65_535) {
      throw new IllegalArgumentException("The port must be 1 to 65535, not " + address.getPort());
    }
    if (address.getHost().isBlank()) {
      throw new IllegalArgumentException("The host must not be blank");
    }
    return new HostAndPort(address.getHost().strip(), address.getPort());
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
