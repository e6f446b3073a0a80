package dev.carpool.spring.internal;

import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisPassword;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.util.RedisClientLibraryInfo;
import org.springframework.util.StringUtils;
import redis.clients.jedis.ClientSetInfoConfig;
import redis.clients.jedis.Connection;
import redis.clients.jedis.ConnectionPoolConfig;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.DriverInfo;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.RedisProtocol;

/** Reads Spring's settings for Jedis as Spring does, whose own reading is private. */
public record JedisSettings(RedisConfiguration server, JedisClientConfiguration client) {
  /** Returns the settings for the data nodes. */
  public JedisClientConfig clientConfig() {
    return config(
        RedisConfiguration.getDatabaseOrElse(server, () -> 0),
        RedisConfiguration.getUsernameOrElse(server, () -> null),
        RedisConfiguration.getPasswordOrElse(server, RedisPassword::none));
  }

  /** Returns the settings for the Sentinels. */
  public JedisClientConfig sentinelConfig(RedisSentinelConfiguration sentinels) {
    return config(0, sentinels.getSentinelUsername(), sentinels.getSentinelPassword());
  }

  /** Returns the settings of the pool. */
  @SuppressWarnings("unchecked") // Only an eviction policy would see the type.
  public GenericObjectPoolConfig<Connection> poolConfig() {
    return (GenericObjectPoolConfig<Connection>)
        client.getPoolConfig().orElseGet(ConnectionPoolConfig::new);
  }

  private JedisClientConfig config(int database, @Nullable String user, RedisPassword password) {
    DriverInfo driver =
        DriverInfo.builder()
            .addUpstreamDriver(
                RedisClientLibraryInfo.FRAMEWORK_NAME, RedisClientLibraryInfo.getVersion())
            .build();
    DefaultJedisClientConfig.Builder config =
        DefaultJedisClientConfig.builder()
            .connectionTimeoutMillis(Math.toIntExact(client.getConnectTimeout().toMillis()))
            .socketTimeoutMillis(Math.toIntExact(client.getReadTimeout().toMillis()))
            .protocol(RedisProtocol.RESP2)
            .autoNegotiateProtocol(false)
            .clientSetInfoConfig(new ClientSetInfoConfig(driver))
            .database(database);
    client.getClientName().ifPresent(config::clientName);
    if (StringUtils.hasLength(user)) {
      config.user(user);
    }
    password.toOptional().map(String::new).ifPresent(config::password);
    if (client.isUseSsl()) {
      config.ssl(true);
      client.getSslSocketFactory().ifPresent(config::sslSocketFactory);
      client.getSslParameters().ifPresent(config::sslParameters);
      client.getHostnameVerifier().ifPresent(config::hostnameVerifier);
    }
    client.getClientConfigCustomizer().ifPresent(customizer -> customizer.customize(config));
    return config.build();
  }
}
