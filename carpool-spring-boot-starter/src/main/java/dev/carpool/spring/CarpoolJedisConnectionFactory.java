package dev.carpool.spring;

import static java.util.stream.Collectors.toCollection;

import dev.carpool.Carpool;
import dev.carpool.PoolConfig;
import dev.carpool.jedis.ClusterBuilder;
import dev.carpool.jedis.JedisCarpool;
import dev.carpool.jedis.JedisCarpoolBuilder;
import dev.carpool.spring.internal.ClientBuilders;
import dev.carpool.spring.internal.ClientConnection;
import dev.carpool.spring.internal.DeclaredCommands;
import dev.carpool.spring.internal.JedisSettings;
import dev.carpool.spring.internal.PoolSettings;
import dev.carpool.spring.internal.Summary;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnection;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import redis.clients.jedis.Connection;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.JedisCluster;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisClusterClient;
import redis.clients.jedis.RedisSentinelClient;
import redis.clients.jedis.builders.AbstractClientBuilder;
import redis.clients.jedis.util.Pool;

/**
 * Spring's Jedis factory, whose client or {@code Pool<Jedis>} is Carpool's. The constructors take
 * the arguments of Spring's. With settings that only Jedis's own connections can serve, it keeps
 * those, and logs a warning that says why.
 */
public class CarpoolJedisConnectionFactory extends JedisConnectionFactory
    implements CarpoolConnectionFactory {
  private static final Logger LOG = LoggerFactory.getLogger(CarpoolConnectionFactory.class);

  /** What a start has given to Carpool, after the customizers. */
  private record Given(String address, JedisClientConfig client, GenericObjectPoolConfig<?> pool) {}

  private final RedisConfiguration configuration;
  private final JedisSettings settings;

  private volatile @Nullable PoolConfig poolConfig;
  private volatile DeclaredCommands commands = DeclaredCommands.NONE;
  private volatile UnaryOperator<PoolConfig> customizer = UnaryOperator.identity();
  private volatile boolean batching = true;

  // Set by each start.
  private volatile @Nullable Given given;
  private volatile @Nullable String obstacle;
  private volatile @Nullable Object poolOrClient;

  /** Creates a factory for one server. */
  public CarpoolJedisConnectionFactory(
      RedisStandaloneConfiguration configuration, JedisClientConfiguration clientConfiguration) {
    super(configuration, clientConfiguration);
    this.configuration = configuration;
    this.settings = new JedisSettings(configuration, clientConfiguration);
  }

  /** Creates a factory for the primary that Sentinels name. */
  public CarpoolJedisConnectionFactory(
      RedisSentinelConfiguration configuration, JedisClientConfiguration clientConfiguration) {
    super(configuration, clientConfiguration);
    this.configuration = configuration;
    this.settings = new JedisSettings(configuration, clientConfiguration);
  }

  /** Creates a factory for a cluster. */
  public CarpoolJedisConnectionFactory(
      RedisClusterConfiguration configuration, JedisClientConfiguration clientConfiguration) {
    super(configuration, clientConfiguration);
    this.configuration = configuration;
    this.settings = new JedisSettings(configuration, clientConfiguration);
  }

  @Override
  public PoolConfig getCarpoolConfig() {
    PoolConfig set = poolConfig;
    return customizer.apply(set != null ? set : springsPoolConfig());
  }

  @SuppressWarnings("deprecation") // Spring still goes by getUsePool.
  private PoolConfig springsPoolConfig() {
    Given started = given;
    return super.getUsePool()
        ? PoolSettings.translate(started != null ? started.pool() : settings.poolConfig())
        : PoolSettings.unlimited();
  }

  @Override
  public void setCarpoolConfig(PoolConfig config) {
    poolConfig = config;
  }

  /**
   * Sets a last change to the pool settings. It also reaches those of a {@code
   * JedisClientBuilderCustomizer}, which are not known before the start.
   */
  public void setCarpoolConfigCustomizer(UnaryOperator<PoolConfig> customizer) {
    this.customizer = customizer;
  }

  /** Sets whether waiting callers share round trips, from the next start. By default they do. */
  public void setBatching(boolean batching) {
    this.batching = batching;
  }

  /** With pooling off, a pool without a limit stands in for a new connection at each use. */
  @Override
  @Deprecated
  public boolean getUsePool() {
    return true;
  }

  @Override
  public RedisConnection getConnection() {
    if (!isRunning() || isRedisClusterAware() || !isUseUnifiedJedis()) {
      return super.getConnection();
    }
    JedisConnection connection = new ClientConnection(getRequiredRedisClient());
    connection.setConvertPipelineAndTxResults(getConvertPipelineAndTxResults());
    return connection;
  }

  @Override
  public void setReadCommands(String... names) {
    commands = commands.withReads(names);
  }

  @Override
  public void setWriteCommands(String... names) {
    commands = commands.withWrites(names);
  }

  @Override
  public List<Carpool<?>> pools() {
    Object running = poolOrClient;
    return running == null ? List.of() : JedisCarpool.engines(running);
  }

  @Override
  public String describe() {
    Given started = given;
    String to = "Jedis to " + (started != null ? started.address() : Summary.of(configuration));
    if (obstacle != null) {
      return to + ": on Jedis's own connections, because " + obstacle;
    }
    return "%s: batching %s, read timeout %d ms; %s"
        .formatted(
            to,
            batching ? "on" : "off",
            started != null ? started.client().getSocketTimeoutMillis() : getTimeout(),
            Summary.of(getCarpoolConfig()));
  }

  @Override
  public void start() {
    if (isRunning()) {
      return;
    }
    given = null;
    super.start();
    obstacle = given != null ? null : ClientBuilders.OBSTACLE;
    if (obstacle != null) {
      LOG.warn("Carpool is not under {}", describe());
    }
  }

  @Override
  public void stop() {
    poolOrClient = null;
    super.stop();
  }

  @Override
  protected RedisClient createRedisClient(RedisStandaloneConfiguration server) {
    return client(
        new ClientBuilders.Standalone(this::complete)
            .hostAndPort(server.getHostName(), server.getPort()));
  }

  @Override
  protected RedisSentinelClient createRedisSentinelClient(RedisSentinelConfiguration sentinels) {
    return client(
        new ClientBuilders.Sentinel(this::complete)
            .masterName(primaryName(sentinels))
            .sentinels(addresses(sentinels.getSentinels()))
            .sentinelClientConfig(settings.sentinelConfig(sentinels)));
  }

  @Override
  protected RedisClusterClient createRedisClusterClient(RedisClusterConfiguration cluster) {
    var builder = new ClientBuilders.Cluster(this::complete);
    if (cluster.getMaxRedirects() != null) {
      builder.maxAttempts(cluster.getMaxRedirects());
    }
    return client(builder.nodes(addresses(cluster.getClusterNodes())));
  }

  @Override
  @Deprecated(forRemoval = true)
  @SuppressWarnings({"removal", "deprecation"}) // Spring calls it if unified Jedis is off.
  protected JedisCluster createCluster(
      RedisClusterConfiguration cluster, GenericObjectPoolConfig<Connection> pool) {
    ClusterBuilder builder = forPool(JedisCarpool.cluster(addresses(cluster.getClusterNodes())));
    if (cluster.getMaxRedirects() != null) {
      builder.maxRedirects(cluster.getMaxRedirects());
    }
    return keep(builder.jedisCluster());
  }

  @Override
  protected Pool<Jedis> createRedisPool() {
    return keep(forPool(JedisCarpool.standalone(new HostAndPort(getHostName(), getPort()))).pool());
  }

  @Override
  protected Pool<Jedis> createRedisSentinelPool(RedisSentinelConfiguration sentinels) {
    return keep(
        forPool(JedisCarpool.sentinel(primaryName(sentinels), addresses(sentinels.getSentinels())))
            .sentinelClientConfig(settings.sentinelConfig(sentinels))
            .pool());
  }

  /** As in Spring, the client customizer runs once at each start, and only on the client's path. */
  private <C> C client(AbstractClientBuilder<?, C> builder) {
    builder.clientConfig(settings.clientConfig()).poolConfig(settings.poolConfig());
    getClientConfiguration().getClientCustomizer().ifPresent(users -> users.customize(builder));
    C client = builder.build();
    return given != null ? keep(client) : client;
  }

  private <B extends JedisCarpoolBuilder<B>> B forPool(B builder) {
    complete(builder, Summary.of(configuration), settings.clientConfig(), settings.poolConfig());
    return builder;
  }

  private void complete(
      JedisCarpoolBuilder<?> builder,
      String address,
      JedisClientConfig client,
      GenericObjectPoolConfig<?> pool) {
    given = new Given(address, client, pool);
    builder.config(getCarpoolConfig()).clientConfig(client).batching(batching);
    builder.readCommands(commands.readNames()).writeCommands(commands.writeNames());
  }

  private <T> T keep(T built) {
    poolOrClient = built;
    return built;
  }

  private static String primaryName(RedisSentinelConfiguration sentinels) {
    return Objects.requireNonNull(sentinels.getRequiredMaster().getName());
  }

  private static Set<HostAndPort> addresses(Collection<RedisNode> nodes) {
    return nodes.stream()
        .map(node -> new HostAndPort(node.getRequiredHost(), node.getRequiredPort()))
        .collect(toCollection(LinkedHashSet::new));
  }
}
