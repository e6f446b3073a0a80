package dev.carpool.spring.internal;

import java.net.URI;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.jedis.JedisClientBuilderCustomizer;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.builders.StandaloneClientBuilder;
import redis.clients.jedis.executors.CommandExecutor;
import redis.clients.jedis.providers.ConnectionProvider;

/** A Jedis builder that builds no client, and shows what a user's customizer has set on it. */
final class CustomizedClient extends StandaloneClientBuilder<CustomizedClient.Result> {
  /** The settings after the customizer, and whether it set more than these. */
  record Result(
      JedisClientConfig clientConfig,
      GenericObjectPoolConfig<?> poolConfig,
      boolean isBeyondCarpool) {}

  private boolean moved;

  private CustomizedClient() {}

  static Result apply(
      JedisClientBuilderCustomizer customizer,
      JedisClientConfig client,
      GenericObjectPoolConfig<?> pool) {
    CustomizedClient builder = new CustomizedClient();
    GenericObjectPoolConfig<?> untouched = builder.poolConfig;
    customizer.customize(builder.clientConfig(client));
    Result result = builder.build();
    return result.poolConfig().equals(untouched)
        ? new Result(result.clientConfig(), pool, result.isBeyondCarpool())
        : result;
  }

  @Override
  public StandaloneClientBuilder<Result> hostAndPort(String host, int port) {
    return move();
  }

  @Override
  public StandaloneClientBuilder<Result> hostAndPort(HostAndPort address) {
    return move();
  }

  @Override
  @SuppressWarnings("deprecation") // A customizer may call it all the same.
  public StandaloneClientBuilder<Result> fromURI(URI uri) {
    return move();
  }

  private StandaloneClientBuilder<Result> move() {
    moved = true;
    return this;
  }

  @Override
  protected @Nullable ConnectionProvider createDefaultConnectionProvider() {
    return null;
  }

  @Override
  protected @Nullable CommandExecutor createDefaultCommandExecutor() {
    return null;
  }

  @Override
  protected Result createClient() {
    return new Result(
        clientConfig,
        poolConfig,
        moved || cache != null || connectionProvider != null || commandExecutor != null);
  }
}
