package dev.carpool.spring.internal;

import dev.carpool.jedis.ClusterBuilder;
import dev.carpool.jedis.JedisCarpool;
import dev.carpool.jedis.JedisCarpoolBuilder;
import dev.carpool.jedis.SentinelBuilder;
import dev.carpool.jedis.StandaloneBuilder;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandFlagsRegistry;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisClusterClient;
import redis.clients.jedis.RedisSentinelClient;
import redis.clients.jedis.builders.ClusterClientBuilder;
import redis.clients.jedis.builders.SentinelClientBuilder;
import redis.clients.jedis.builders.StandaloneClientBuilder;
import redis.clients.jedis.executors.CommandExecutor;
import redis.clients.jedis.providers.ConnectionProvider;

/**
 * Jedis's own builders, for a user's customizer to work on. Each builds Carpool's client from what
 * was set, unless that needs Jedis's own connections: then it has a provider, and builds Jedis's.
 * The setters are overridden only because Jedis keeps those values private.
 */
public final class ClientBuilders {
  /** What keeps a client on Jedis's own connections. */
  public static final String OBSTACLE =
      "a JedisClientBuilderCustomizer sets a cache, a provider, an executor or command flags";

  /** Passes on the settings that every topology has. */
  public interface Completer {
    void complete(
        JedisCarpoolBuilder<?> builder,
        String address,
        JedisClientConfig client,
        GenericObjectPoolConfig<?> pool);
  }

  private ClientBuilders() {}

  /** For one server. */
  public static final class Standalone extends RedisClient.Builder {
    private final Completer completer;
    private @Nullable HostAndPort address;

    public Standalone(Completer completer) {
      this.completer = completer;
    }

    @Override
    public StandaloneClientBuilder<RedisClient> hostAndPort(String host, int port) {
      return hostAndPort(new HostAndPort(host, port));
    }

    @Override
    public StandaloneClientBuilder<RedisClient> hostAndPort(HostAndPort address) {
      this.address = address;
      return super.hostAndPort(address);
    }

    @Override
    protected @Nullable ConnectionProvider createDefaultConnectionProvider() {
      return cache != null || commandExecutor != null
          ? super.createDefaultConnectionProvider()
          : null;
    }

    @Override
    protected RedisClient createClient() {
      if (connectionProvider != null) {
        return super.createClient();
      }
      StandaloneBuilder carpool = JedisCarpool.standalone(Objects.requireNonNull(address));
      completer.complete(carpool, address.toString(), clientConfig, poolConfig);
      return carpool.client();
    }
  }

  /** For the primary that Sentinels name. */
  public static final class Sentinel extends RedisSentinelClient.Builder {
    private final Completer completer;
    private String primaryName = "";
    private Set<HostAndPort> sentinels = Set.of();
    private JedisClientConfig sentinelConfig = DefaultJedisClientConfig.builder().build();

    public Sentinel(Completer completer) {
      this.completer = completer;
    }

    @Override
    public SentinelClientBuilder<RedisSentinelClient> masterName(String primaryName) {
      this.primaryName = primaryName;
      return super.masterName(primaryName);
    }

    @Override
    public SentinelClientBuilder<RedisSentinelClient> sentinels(Set<HostAndPort> sentinels) {
      this.sentinels = sentinels;
      return super.sentinels(sentinels);
    }

    @Override
    public SentinelClientBuilder<RedisSentinelClient> sentinelClientConfig(
        JedisClientConfig sentinelConfig) {
      this.sentinelConfig = sentinelConfig;
      return super.sentinelClientConfig(sentinelConfig);
    }

    @Override
    protected @Nullable ConnectionProvider createDefaultConnectionProvider() {
      return cache != null || commandExecutor != null
          ? super.createDefaultConnectionProvider()
          : null;
    }

    @Override
    protected RedisSentinelClient createClient() {
      if (connectionProvider != null) {
        return super.createClient();
      }
      SentinelBuilder carpool = JedisCarpool.sentinel(primaryName, sentinels);
      completer.complete(
          carpool, Summary.ofSentinels(primaryName, sentinels), clientConfig, poolConfig);
      return carpool.sentinelClientConfig(sentinelConfig).client();
    }
  }

  /** For a cluster. */
  public static final class Cluster extends RedisClusterClient.Builder {
    private final Completer completer;
    private Set<HostAndPort> seeds = Set.of();
    private @Nullable Integer maxAttempts;
    private @Nullable Duration retryLimit;
    private @Nullable Duration refreshPeriod;
    private boolean hasOwnFlags;

    public Cluster(Completer completer) {
      this.completer = completer;
    }

    @Override
    public ClusterClientBuilder<RedisClusterClient> nodes(Set<HostAndPort> seeds) {
      this.seeds = seeds;
      return super.nodes(seeds);
    }

    @Override
    public ClusterClientBuilder<RedisClusterClient> maxAttempts(int maxAttempts) {
      this.maxAttempts = maxAttempts;
      return super.maxAttempts(maxAttempts);
    }

    @Override
    public ClusterClientBuilder<RedisClusterClient> maxTotalRetriesDuration(Duration retryLimit) {
      this.retryLimit = retryLimit;
      return super.maxTotalRetriesDuration(retryLimit);
    }

    @Override
    public ClusterClientBuilder<RedisClusterClient> topologyRefreshPeriod(Duration refreshPeriod) {
      this.refreshPeriod = refreshPeriod;
      return super.topologyRefreshPeriod(refreshPeriod);
    }

    @Override
    public ClusterClientBuilder<RedisClusterClient> commandFlags(CommandFlagsRegistry flags) {
      hasOwnFlags = true;
      return super.commandFlags(flags);
    }

    @Override
    protected @Nullable ConnectionProvider createDefaultConnectionProvider() {
      return cache != null || commandExecutor != null || hasOwnFlags
          ? super.createDefaultConnectionProvider()
          : null;
    }

    @Override
    protected @Nullable CommandExecutor createDefaultCommandExecutor() {
      return connectionProvider != null ? super.createDefaultCommandExecutor() : null;
    }

    @Override
    protected RedisClusterClient createClient() {
      if (connectionProvider != null) {
        return super.createClient();
      }
      ClusterBuilder carpool = JedisCarpool.cluster(seeds);
      if (maxAttempts != null) {
        carpool.maxRedirects(maxAttempts);
      }
      if (retryLimit != null) {
        carpool.maxTotalRetriesDuration(retryLimit);
      }
      if (refreshPeriod != null) {
        carpool.topologyRefreshPeriod(refreshPeriod);
      }
      completer.complete(carpool, Summary.ofCluster(seeds), clientConfig, poolConfig);
      return carpool.client();
    }
  }
}
