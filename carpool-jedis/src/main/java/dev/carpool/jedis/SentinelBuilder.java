package dev.carpool.jedis;

import dev.carpool.jedis.internal.facade.CarpoolSentinelPool;
import dev.carpool.jedis.internal.facade.SentinelProvider;
import dev.carpool.jedis.internal.handle.Route;
import dev.carpool.jedis.internal.node.Fleet;
import dev.carpool.jedis.internal.sentinel.Sentinels;
import dev.carpool.jedis.internal.wire.ClientSettings;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.JedisSentinelPool;
import redis.clients.jedis.RedisSentinelClient;
import redis.clients.jedis.exceptions.JedisException;

/** Builds a pool or a client that follows the primary which Sentinels name. */
public final class SentinelBuilder extends JedisCarpoolBuilder<SentinelBuilder> {
  private final String primaryName;
  private final Set<HostAndPort> addresses;
  private JedisClientConfig sentinelConfig = DefaultJedisClientConfig.builder().build();

  SentinelBuilder(String primaryName, Set<HostAndPort> addresses) {
    this.primaryName = primaryName;
    this.addresses = addresses;
  }

  /**
   * Sets the credentials, timeouts and TLS for the Sentinels. Nothing of {@link #clientConfig},
   * which is for the data nodes, applies to them.
   */
  public SentinelBuilder sentinelClientConfig(JedisClientConfig sentinelClientConfig) {
    this.sentinelConfig = Objects.requireNonNull(sentinelClientConfig, "sentinelClientConfig");
    return this;
  }

  /**
   * Asks the Sentinels for the primary, and returns a {@code JedisSentinelPool}.
   *
   * @throws JedisException if no Sentinel can be reached, or none knows the name
   * @throws IllegalArgumentException if the settings contradict each other
   */
  @SuppressWarnings("deprecation") // JedisSentinelPool is what this replaces.
  public JedisSentinelPool pool() {
    Fleet fleet = poolFleet(UnaryOperator.identity());
    return build(
        fleet,
        () -> {
          Sentinels sentinels = sentinels(fleet);
          Route route = sentinels.start();
          return new CarpoolSentinelPool(
              route, primaryName, sentinels.answering(), sentinels.config());
        });
  }

  /**
   * Asks the Sentinels for the primary, and returns a {@code RedisSentinelClient}.
   *
   * @throws JedisException if no Sentinel can be reached, or none knows the name
   * @throws IllegalArgumentException if the settings contradict each other
   */
  public RedisSentinelClient client() {
    Fleet fleet = clientFleet(UnaryOperator.identity());
    return build(fleet, () -> client(sentinels(fleet)));
  }

  private RedisSentinelClient client(Sentinels sentinels) {
    Route route = sentinels.start();
    return RedisSentinelClient.builder()
        .masterName(primaryName)
        .sentinels(addresses)
        .clientConfig(settled(route.fleet()))
        .connectionProvider(
            new SentinelProvider(route, primaryName, sentinels.answering(), sentinels.config()))
        .build();
  }

  private Sentinels sentinels(Fleet fleet) {
    JedisClientConfig given = sentinelConfig;
    return new Sentinels(primaryName, addresses, new ClientSettings(() -> given), fleet);
  }

  @Override
  SentinelBuilder self() {
    return this;
  }
}
