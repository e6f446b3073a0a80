package dev.carpool.spring.internal;

import dev.carpool.PoolConfig;
import dev.carpool.lettuce.CarpoolClient;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.DriverInfo;
import io.lettuce.core.RedisURI;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.cluster.ClusterClientOptions;
import java.time.Duration;
import java.util.List;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration.ClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration.DomainSocketConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration.StaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration.WithHostAndPort;
import org.springframework.data.redis.connection.RedisPassword;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration.LettuceClientConfigurationBuilder;
import org.springframework.data.redis.connection.lettuce.LettuceConverters;
import org.springframework.data.redis.connection.lettuce.LettucePoolingClientConfiguration;
import org.springframework.data.redis.util.RedisClientLibraryInfo;
import org.springframework.util.StringUtils;

/** Reads Spring's settings for Lettuce as Spring does, whose own reading is private. */
public record LettuceSettings(
    RedisConfiguration server, LettuceClientConfiguration client, Duration timeout) {

  /** Returns a copy that does not make Spring put a pool of its own around Carpool's. */
  public static LettuceClientConfiguration withoutPooling(
      LettuceClientConfiguration given, Duration timeout) {
    LettuceClientConfigurationBuilder copy =
        LettuceClientConfiguration.builder()
            .commandTimeout(timeout)
            .shutdownTimeout(given.getShutdownTimeout())
            .shutdownQuietPeriod(given.getShutdownQuietPeriod());
    given.getClientResources().ifPresent(copy::clientResources);
    given.getClientOptions().ifPresent(copy::clientOptions);
    given.getClientName().ifPresent(copy::clientName);
    given.getReadFrom().ifPresent(copy::readFrom);
    given.getRedisCredentialsProviderFactory().ifPresent(copy::redisCredentialsProviderFactory);
    if (given.isUseSsl()) {
      var tls = copy.useSsl().verifyPeer(given.getVerifyMode());
      if (given.isStartTls()) {
        tls.startTls();
      }
    }
    return copy.build();
  }

  /** Returns the command timeout. Spring's default becomes Lettuce's, which counts as unset. */
  public static Duration timeoutOf(LettuceClientConfiguration client) {
    return client.getCommandTimeout().equals(CarpoolClient.DEFAULT_TIMEOUT)
        ? CarpoolClient.DEFAULT_TIMEOUT
        : client.getCommandTimeout();
  }

  /**
   * Returns how long Spring is to wait for a reply. Where each command keeps its own deadline,
   * which allows for blocking as Spring's wait would not, that is zero for no limit.
   */
  public Duration springsWait() {
    return options().getTimeoutOptions().isTimeoutCommands() ? Duration.ZERO : timeout;
  }

  /** Says how long a command may take, and where to change that if nobody has chosen it. */
  @SuppressWarnings("ReferenceEquality") // Only the untouched default is that very object.
  public String describeTimeout() {
    TimeoutOptions options = options().getTimeoutOptions();
    if (options.isTimeoutCommands() && !options.isApplyConnectionTimeout()) {
      return "command timeout from TimeoutOptions";
    }
    return timeout == CarpoolClient.DEFAULT_TIMEOUT
        ? "command timeout 60 s (Lettuce's default; set spring.data.redis.timeout to change it)"
        : "command timeout " + timeout.toMillis() + " ms";
  }

  /** Without pooling Spring connects at each use: without a limit, and failing if it cannot. */
  public PoolConfig poolConfig() {
    return client instanceof LettucePoolingClientConfiguration pooling
        ? PoolSettings.translate(pooling.getPoolConfig())
        : PoolSettings.unlimited().toBuilder().failFast(true).build();
  }

  /** Returns a new client, which has not connected yet. */
  public CarpoolClient<?> newClient(DeclaredCommands commands) {
    CarpoolClient.Builder builder =
        CarpoolClient.builder()
            .options(options())
            .resources(client.getClientResources().orElse(null))
            .readCommands(commands.readNames())
            .writeCommands(commands.writeNames());
    if (server instanceof ClusterConfiguration cluster) {
      List<RedisURI> seeds =
          cluster.getClusterNodes().stream()
              .map(node -> uri(node.getRequiredHost(), node.getRequiredPort()))
              .toList();
      ClusterClientOptions.Builder clusterOptions = clusterOptions(options());
      if (cluster.getMaxRedirects() != null) {
        clusterOptions.maxRedirects(cluster.getMaxRedirects());
      }
      return builder.options(clusterOptions.build()).cluster(seeds);
    }
    if (server instanceof StaticMasterReplicaConfiguration nodes) {
      WithHostAndPort first = nodes.getNodes().getFirst();
      return builder.primaryReplica(uri(first.getHostName(), first.getPort()));
    }
    return client.getReadFrom().isPresent()
        ? builder.primaryReplica(singleUri())
        : builder.of(singleUri());
  }

  private ClientOptions options() {
    return client.getClientOptions().orElseGet(ClientOptions::create);
  }

  /** Lettuce's own copy forgets these. */
  private static ClusterClientOptions.Builder clusterOptions(ClientOptions given) {
    ClusterClientOptions.Builder copy = ClusterClientOptions.builder(given);
    copy.jsonParser(given.getJsonParser());
    copy.maintNotificationsConfig(given.getMaintNotificationsConfig());
    copy.replayFilter(given.getReplayFilter());
    copy.useHashIndexQueue(given.isUseHashIndexedQueue());
    return copy;
  }

  private RedisURI singleUri() {
    if (server instanceof RedisSentinelConfiguration sentinels) {
      RedisURI uri = complete(LettuceConverters.sentinelConfigurationToRedisURI(sentinels));
      uri.getSentinels().forEach(this::applyTransport);
      client
          .getRedisCredentialsProviderFactory()
          .map(factory -> factory.createSentinelCredentialsProvider(sentinels))
          .ifPresent(login -> uri.getSentinels().forEach(s -> s.setCredentialsProvider(login)));
      return uri;
    }
    if (server instanceof DomainSocketConfiguration socket) {
      return complete(logIn(RedisURI.Builder.socket(socket.getSocket())));
    }
    WithHostAndPort address = (WithHostAndPort) server;
    return uri(address.getHostName(), address.getPort());
  }

  private RedisURI uri(String host, int port) {
    return complete(logIn(RedisURI.Builder.redis(host, port)));
  }

  private RedisURI logIn(RedisURI.Builder uri) {
    String user = RedisConfiguration.getUsernameOrElse(server, () -> null);
    RedisPassword password = RedisConfiguration.getPasswordOrElse(server, RedisPassword::none);
    if (StringUtils.hasText(user)) {
      uri.withAuthentication(user, password.toOptional().orElse(new char[0]));
    } else {
      password.toOptional().ifPresent(uri::withPassword);
    }
    return uri.build();
  }

  private RedisURI complete(RedisURI uri) {
    applyTransport(uri);
    uri.setDatabase(RedisConfiguration.getDatabaseOrElse(server, () -> 0));
    uri.setDriverInfo(
        DriverInfo.builder()
            .addUpstreamDriver(
                RedisClientLibraryInfo.FRAMEWORK_NAME, RedisClientLibraryInfo.getVersion())
            .build());
    client
        .getRedisCredentialsProviderFactory()
        .map(factory -> factory.createCredentialsProvider(server))
        .ifPresent(uri::setCredentialsProvider);
    return uri;
  }

  private void applyTransport(RedisURI uri) {
    client.getClientName().ifPresent(uri::setClientName);
    uri.setSsl(client.isUseSsl());
    uri.setVerifyPeer(client.getVerifyMode());
    uri.setStartTls(client.isStartTls());
    uri.setTimeout(timeout);
  }
}
