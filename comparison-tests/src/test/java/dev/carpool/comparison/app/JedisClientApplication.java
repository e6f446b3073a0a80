package dev.carpool.comparison.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.carpool.jedis.JedisCarpool;
import dev.carpool.testing.SentinelGroup;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import redis.clients.jedis.AbstractTransaction;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisClusterClient;
import redis.clients.jedis.RedisSentinelClient;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.commands.JedisCommands;

/** Shares one of Jedis's clients between all tasks. */
final class JedisClientApplication extends JedisApplication {
  private final UnifiedJedis redis;

  JedisClientApplication(Side side, Settings settings) {
    redis = side == Side.STOCK ? stock(settings) : carpool(settings);
  }

  private static UnifiedJedis stock(Settings settings) {
    Set<HostAndPort> addresses = addresses(settings);
    JedisClientConfig config = clientConfig(settings);
    return switch (settings.topology()) {
      case STANDALONE ->
          RedisClient.builder()
              .hostAndPort(addresses.iterator().next())
              .clientConfig(config)
              .poolConfig(Side.STOCK.poolConfig())
              .build();
      case SENTINEL ->
          RedisSentinelClient.builder()
              .masterName(SentinelGroup.NAME)
              .sentinels(addresses)
              .clientConfig(config)
              .poolConfig(Side.STOCK.poolConfig())
              .build();
      case CLUSTER ->
          RedisClusterClient.builder()
              .nodes(addresses)
              .clientConfig(config)
              .poolConfig(Side.STOCK.poolConfig())
              .build();
    };
  }

  private static UnifiedJedis carpool(Settings settings) {
    Set<HostAndPort> addresses = addresses(settings);
    JedisClientConfig config = clientConfig(settings);
    return switch (settings.topology()) {
      case STANDALONE ->
          JedisCarpool.standalone(addresses.iterator().next()).clientConfig(config).client();
      case SENTINEL ->
          JedisCarpool.sentinel(SentinelGroup.NAME, addresses).clientConfig(config).client();
      case CLUSTER -> JedisCarpool.cluster(addresses).clientConfig(config).client();
    };
  }

  @Override
  <T> T call(Function<JedisCommands, T> command) {
    return command.apply(redis);
  }

  @Override
  public void incrementInTransaction(String key, String field) {
    try (AbstractTransaction transaction = redis.transaction(false)) {
      transaction.watch(key + ":watched");
      transaction.multi();
      transaction.hincrBy(key, field, 1);
      requireNonNull(transaction.exec(), "EXEC was aborted");
    }
  }

  @Override
  public List<String> getAll(List<String> keys) {
    return getAll(redis.pipelined(), keys);
  }

  @Override
  public String custom(String command, String key, String... arguments) {
    return new String((byte[]) redis.executeCommand(arguments(command, key, arguments)), UTF_8);
  }

  @Override
  public void subscribe(String channel, Consumer<String> listener) {
    redis.subscribe(forwardingTo(listener), channel);
  }

  @Override
  public void close() {
    redis.close();
  }
}
