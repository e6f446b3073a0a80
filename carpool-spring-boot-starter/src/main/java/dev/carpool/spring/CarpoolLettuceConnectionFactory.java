package dev.carpool.spring;

import dev.carpool.Carpool;
import dev.carpool.PoolConfig;
import dev.carpool.Sharing;
import dev.carpool.lettuce.CarpoolClient;
import dev.carpool.spring.internal.DeclaredCommands;
import dev.carpool.spring.internal.LettuceSettings;
import dev.carpool.spring.internal.PooledProvider;
import dev.carpool.spring.internal.Summary;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.codec.RedisCodec;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.ClusterCommandExecutor;
import org.springframework.data.redis.connection.ClusterTopologyProvider;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClusterConnection;
import org.springframework.data.redis.connection.lettuce.LettuceConnection;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionProvider;

/**
 * Spring's Lettuce factory with a watchdog on every connection, and Carpool's pool for
 * transactions, pipelines and blocking commands. The shared connections are reached, opened and
 * validated without the factory's lock.
 */
public class CarpoolLettuceConnectionFactory extends LettuceConnectionFactory
    implements CarpoolConnectionFactory {
  private final RedisConfiguration configuration;
  private final LettuceClientConfiguration given;
  private final LettuceSettings settings;
  private final Duration springsWait;

  private volatile @Nullable PoolConfig poolConfig;
  private volatile DeclaredCommands commands = DeclaredCommands.NONE;
  private volatile @Nullable CarpoolClient<?> client;
  private volatile @Nullable PooledProvider imperative;
  private volatile @Nullable PooledProvider reactive;

  /**
   * Takes the arguments of Spring's factory. A command timeout of 60 s, which is Spring's default,
   * counts as unset: a command that asks to block for ever does.
   */
  public CarpoolLettuceConnectionFactory(
      RedisConfiguration configuration, LettuceClientConfiguration clientConfiguration) {
    this(configuration, clientConfiguration, LettuceSettings.timeoutOf(clientConfiguration));
  }

  /** As the other constructor, with a command timeout that counts as set whatever it is. */
  public CarpoolLettuceConnectionFactory(
      RedisConfiguration configuration,
      LettuceClientConfiguration clientConfiguration,
      Duration commandTimeout) {
    super(configuration, LettuceSettings.withoutPooling(clientConfiguration, commandTimeout));
    this.configuration = configuration;
    this.given = clientConfiguration;
    this.settings = new LettuceSettings(configuration, clientConfiguration, commandTimeout);
    this.springsWait = settings.springsWait();
  }

  @Override
  public LettuceClientConfiguration getClientConfiguration() {
    return given;
  }

  /** Code that reads the address from here must not be sent to the default one. */
  @Override
  public RedisStandaloneConfiguration getStandaloneConfiguration() {
    return configuration instanceof RedisStandaloneConfiguration standalone
        ? standalone
        : super.getStandaloneConfiguration();
  }

  @Override
  @Deprecated
  @SuppressWarnings("InlineMeSuggester") // The deprecation is Spring's.
  public void setHostName(String host) {
    getStandaloneConfiguration().setHostName(host);
  }

  @Override
  @Deprecated
  @SuppressWarnings("InlineMeSuggester") // The deprecation is Spring's.
  public void setPort(int port) {
    getStandaloneConfiguration().setPort(port);
  }

  @Override
  public PoolConfig getCarpoolConfig() {
    PoolConfig set = poolConfig;
    return set != null ? set : settings.poolConfig();
  }

  @Override
  public void setCarpoolConfig(PoolConfig config) {
    poolConfig = config;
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
    return providers().flatMap(provider -> provider.openPool().stream()).toList();
  }

  /** Returns the traffic of all connections since the last start, the shared ones included. */
  public Sharing traffic() {
    CarpoolClient<?> running = client;
    return running == null ? Sharing.NONE : running.sharing();
  }

  @Override
  public String describe() {
    return "Lettuce to %s: %s, %s; %s"
        .formatted(
            Summary.of(configuration),
            getShareNativeConnection() ? "shared connection with watchdog" : "no shared connection",
            settings.describeTimeout(),
            Summary.of(getCarpoolConfig()));
  }

  @Override
  protected AbstractRedisClient createClient() {
    CarpoolClient<?> fresh = settings.newClient(commands);
    if (RedisConfiguration.isStaticMasterReplicaConfiguration(configuration)) {
      // Lettuce reads the roles of a fixed list of nodes only when it opens a connection.
      fresh.whenDemoted(() -> providers().forEach(PooledProvider::renew));
    }
    client = fresh;
    return fresh.lettuce();
  }

  @Override
  protected LettuceConnectionProvider doCreateConnectionProvider(
      AbstractRedisClient lettuce, RedisCodec<?, ?> codec) {
    boolean isReactive = !(codec instanceof ByteArrayCodec);
    PoolConfig config = getCarpoolConfig();
    PooledProvider provider =
        new PooledProvider(
            super.doCreateConnectionProvider(lettuce, codec),
            Objects.requireNonNull(client),
            isReactive ? config.toBuilder().name(config.name() + "-reactive").build() : config,
            settings.timeout());
    if (isReactive) {
      // Most applications never use its pool, which opens on demand.
      reactive = provider;
    } else {
      provider.pool();
      imperative = provider;
    }
    return provider;
  }

  @Override
  protected LettuceConnection doCreateLettuceConnection(
      @Nullable StatefulRedisConnection<byte[], byte[]> shared,
      LettuceConnectionProvider provider,
      long timeout,
      int database) {
    return super.doCreateLettuceConnection(shared, provider, springsWait.toMillis(), database);
  }

  @Override
  protected LettuceClusterConnection doCreateLettuceClusterConnection(
      @Nullable StatefulRedisClusterConnection<byte[], byte[]> shared,
      LettuceConnectionProvider provider,
      ClusterTopologyProvider topology,
      ClusterCommandExecutor executor,
      Duration timeout) {
    return super.doCreateLettuceClusterConnection(
        shared, provider, topology, executor, springsWait);
  }

  @Override
  protected @Nullable StatefulRedisConnection<byte[], byte[]> getSharedConnection() {
    return getShareNativeConnection() && !isClusterAware() ? shared(imperative) : null;
  }

  @Override
  protected @Nullable StatefulRedisClusterConnection<byte[], byte[]> getSharedClusterConnection() {
    return getShareNativeConnection() && isClusterAware() ? shared(imperative) : null;
  }

  @Override
  protected @Nullable StatefulConnection<ByteBuffer, ByteBuffer> getSharedReactiveConnection() {
    return getShareNativeConnection() ? shared(reactive) : null;
  }

  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // Set by codec and topology.
  private <C extends StatefulConnection<?, ?>> C shared(@Nullable PooledProvider provider) {
    if (provider == null) {
      throw new IllegalStateException("The connection factory has not been started");
    }
    return (C) (getValidateConnection() ? provider.shared().validated() : provider.shared().get());
  }

  @Override
  public void validateConnection() {
    if (!isRunning()) {
      throw new IllegalStateException("The connection factory is not running");
    }
    providers().forEach(provider -> provider.shared().validated());
  }

  @Override
  public void resetConnection() {
    providers().forEach(provider -> provider.shared().reset());
  }

  private Stream<PooledProvider> providers() {
    return Stream.of(imperative, reactive).filter(Objects::nonNull);
  }
}
