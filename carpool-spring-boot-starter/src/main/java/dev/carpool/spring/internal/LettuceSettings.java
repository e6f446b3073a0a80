package dev.carpool.spring.internal;

import dev.carpool.PoolConfig;
import dev.carpool.lettuce.CarpoolClient;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.DriverInfo;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.resource.ClientResources;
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

  /** Returns the command timeout, with Carpool's default in place of Spring's. */
  public static Duration timeoutOf(LettuceClientConfiguration client) {
    return client.getCommandTimeout().equals(RedisURI.DEFAULT_TIMEOUT_DURATION)
        ? CarpoolClient.DEFAULT_TIMEOUT
        : client.getCommandTimeout();
  }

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

  /** Without pooling Spring opens as many connections as are asked for, so there is no limit. */
  public PoolConfig poolConfig() {
    return client instanceof LettucePoolingClientConfiguration pooling
        ? PoolSettings.translate(pooling.getPoolConfig())
        : PoolSettings.unlimited();
  }

  /** Returns a new client, which has not connected yet. */
  public CarpoolClient<?> newClient() {
    ClientOptions options = client.getClientOptions().orElseGet(ClientOptions::create);
    ClientResources resources = client.getClientResources().orElse(null);
    if (server instanceof ClusterConfiguration cluster) {
      List<RedisURI> seeds =
          cluster.getClusterNodes().stream()
              .map(node -> uri(node.getRequiredHost(), node.getRequiredPort()))
              .toList();
      ClusterClientOptions.Builder clusterOptions = ClusterClientOptions.builder(options);
      clusterOptions.jsonParser(options.getJsonParser());
      if (cluster.getMaxRedirects() != null) {
        clusterOptions.maxRedirects(cluster.getMaxRedirects());
      }
      return CarpoolClient.cluster(seeds, clusterOptions.build(), resources);
    }
    if (server instanceof StaticMasterReplicaConfiguration nodes) {
      WithHostAndPort first = nodes.getNodes().get(0);
      return CarpoolClient.primaryReplica(
          uri(first.getHostName(), first.getPort()), options, resources);
    }
    return client.getReadFrom().isPresent()
        ? CarpoolClient.primaryReplica(singleUri(), options, resources)
        : CarpoolClient.of(singleUri(), options, resources);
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
