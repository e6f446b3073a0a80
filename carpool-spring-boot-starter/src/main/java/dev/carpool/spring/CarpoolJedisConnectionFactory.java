package dev.carpool.spring;

import static java.util.stream.Collectors.toCollection;

import dev.carpool.Carpool;
import dev.carpool.PoolConfig;
import dev.carpool.jedis.ClusterBuilder;
import dev.carpool.jedis.JedisCarpool;
import dev.carpool.jedis.JedisCarpoolBuilder;
import dev.carpool.jedis.SentinelBuilder;
import dev.carpool.jedis.StandaloneBuilder;
import dev.carpool.spring.internal.JedisSettings;
import dev.carpool.spring.internal.PoolSettings;
import dev.carpool.spring.internal.QuickClosingConnection;
import dev.carpool.spring.internal.Summary;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnection;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisClusterClient;
import redis.clients.jedis.RedisSentinelClient;
import redis.clients.jedis.util.Pool;

/**
 * Spring's Jedis factory, whose client or {@code Pool<Jedis>} is Carpool's. The constructors take
 * the arguments of Spring's, and throw {@link IllegalArgumentException} for a client customizer
 * that only Jedis's own pool can serve.
 */
public class CarpoolJedisConnectionFactory extends JedisConnectionFactory
    implements CarpoolConnectionFactory {
  private final RedisConfiguration configuration;
  private final JedisSettings settings;

  private volatile @Nullable PoolConfig poolConfig;
  private volatile boolean batching = true;
  private volatile @Nullable Object poolOrClient;

  /** Creates a factory for one server. */
  public CarpoolJedisConnectionFactory(
      RedisStandaloneConfiguration configuration, JedisClientConfiguration clientConfiguration) {
    super(configuration, clientConfiguration);
    this.configuration = configuration;
    this.settings = new JedisSettings(configuration, clientConfiguration).requireSupported();
  }

  /** Creates a factory for the primary that Sentinels name. */
  public CarpoolJedisConnectionFactory(
      RedisSentinelConfiguration configuration, JedisClientConfiguration clientConfiguration) {
    super(configuration, clientConfiguration);
    this.configuration = configuration;
    this.settings = new JedisSettings(configuration, clientConfiguration).requireSupported();
  }

  /** Creates a factory for a cluster. */
  public CarpoolJedisConnectionFactory(
      RedisClusterConfiguration configuration, JedisClientConfiguration clientConfiguration) {
    super(configuration, clientConfiguration);
    this.configuration = configuration;
    this.settings = new JedisSettings(configuration, clientConfiguration).requireSupported();
  }

  @Override
  public PoolConfig getCarpoolConfig() {
    PoolConfig set = poolConfig;
    return set != null ? set : PoolSettings.translate(settings.poolConfig());
  }

  @Override
  public void setCarpoolConfig(PoolConfig config) {
    poolConfig = config;
  }

  /** Sets whether waiting callers share round trips, from the next start. By default they do. */
  public void setBatching(boolean batching) {
    this.batching = batching;
  }

  /** Carpool has no {@code JedisCluster}, so a cluster always takes the client's path. */
  @Override
  public boolean isUseUnifiedJedis() {
    return super.isUseUnifiedJedis() || isRedisClusterAware();
  }

  @Override
  public RedisConnection getConnection() {
    if (!isRunning() || isRedisClusterAware() || !isUseUnifiedJedis()) {
      return super.getConnection();
    }
    JedisConnection connection = new QuickClosingConnection(getRequiredRedisClient());
    connection.setConvertPipelineAndTxResults(getConvertPipelineAndTxResults());
    return connection;
  }

  @Override
  public List<Carpool<?>> pools() {
    Object running = poolOrClient;
    return running == null ? List.of() : JedisCarpool.engines(running);
  }

  @Override
  @SuppressWarnings("deprecation") // Spring still goes by it.
  public String describe() {
    String to = "Jedis to " + Summary.of(configuration);
    return getUsePool()
        ? "%s: batching %s, read timeout %d ms; %s"
            .formatted(to, batching ? "on" : "off", getTimeout(), Summary.of(getCarpoolConfig()))
        : to + ": pooling is off, so each use opens a connection of Jedis's own";
  }

  @Override
  public void stop() {
    poolOrClient = null;
    super.stop();
  }

  @Override
  protected RedisClient createRedisClient(RedisStandaloneConfiguration server) {
    return keep(standalone().client());
  }

  @Override
  protected Pool<Jedis> createRedisPool() {
    return keep(standalone().pool());
  }

  @Override
  protected RedisSentinelClient createRedisSentinelClient(RedisSentinelConfiguration sentinels) {
    return keep(sentinel(sentinels).client());
  }

  @Override
  protected Pool<Jedis> createRedisSentinelPool(RedisSentinelConfiguration sentinels) {
    return keep(sentinel(sentinels).pool());
  }

  @Override
  protected RedisClusterClient createRedisClusterClient(RedisClusterConfiguration cluster) {
    ClusterBuilder builder = configure(JedisCarpool.cluster(addresses(cluster.getClusterNodes())));
    if (cluster.getMaxRedirects() != null) {
      builder.maxRedirects(cluster.getMaxRedirects());
    }
    return keep(builder.client());
  }

  private StandaloneBuilder standalone() {
    return configure(JedisCarpool.standalone(new HostAndPort(getHostName(), getPort())));
  }

  private SentinelBuilder sentinel(RedisSentinelConfiguration sentinels) {
    String primary = Objects.requireNonNull(sentinels.getRequiredMaster().getName());
    return configure(JedisCarpool.sentinel(primary, addresses(sentinels.getSentinels())))
        .sentinelClientConfig(settings.sentinelConfig(sentinels));
  }

  private <B extends JedisCarpoolBuilder<B>> B configure(B builder) {
    return builder
        .config(getCarpoolConfig())
        .clientConfig(settings.clientConfig())
        .batching(batching);
  }

  private <T> T keep(T built) {
    poolOrClient = built;
    return built;
  }

  private static Set<HostAndPort> addresses(Collection<RedisNode> nodes) {
    return nodes.stream()
        .map(node -> new HostAndPort(node.getRequiredHost(), node.getRequiredPort()))
        .collect(toCollection(LinkedHashSet::new));
  }
}
