package dev.carpool.comparison.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.carpool.comparison.app.Settings.Topology;
import dev.carpool.jedis.JedisCarpool;
import dev.carpool.testing.SentinelGroup;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.JedisSentinelPool;
import redis.clients.jedis.Transaction;
import redis.clients.jedis.commands.JedisCommands;
import redis.clients.jedis.util.Pool;

/** Borrows a {@link Jedis} for each task. */
@SuppressWarnings("deprecation") // Jedis has deprecated its pools, and most applications use them.
final class JedisPoolApplication extends JedisApplication {
  private final Pool<Jedis> pool;

  JedisPoolApplication(Side side, Settings settings) {
    Set<HostAndPort> addresses = addresses(settings);
    JedisClientConfig client = clientConfig(settings);
    GenericObjectPoolConfig<Jedis> config = side.poolConfig();
    if (settings.topology() == Topology.SENTINEL) {
      String name = SentinelGroup.NAME;
      JedisClientConfig sentinels = DefaultJedisClientConfig.builder().build();
      pool =
          side == Side.STOCK
              ? new JedisSentinelPool(name, addresses, config, client, sentinels)
              : JedisCarpool.sentinel(name, addresses).config(config).clientConfig(client).pool();
    } else {
      HostAndPort address = addresses.iterator().next();
      pool =
          side == Side.STOCK
              ? new JedisPool(config, address, client)
              : JedisCarpool.standalone(address).config(config).clientConfig(client).pool();
    }
  }

  @Override
  <T> T call(Function<JedisCommands, T> command) {
    try (Jedis jedis = pool.getResource()) {
      return command.apply(jedis);
    }
  }

  @Override
  public void incrementInTransaction(String key, String field) {
    try (Jedis jedis = pool.getResource()) {
      jedis.watch(key + ":watched");
      Transaction transaction = jedis.multi();
      transaction.hincrBy(key, field, 1);
      requireNonNull(transaction.exec(), "EXEC was aborted");
    }
  }

  @Override
  public List<String> getAll(List<String> keys) {
    try (Jedis jedis = pool.getResource()) {
      return getAll(jedis.pipelined(), keys);
    }
  }

  @Override
  public String custom(String command, String key, String... arguments) {
    try (Jedis jedis = pool.getResource()) {
      Object reply = jedis.getConnection().executeCommand(arguments(command, key, arguments));
      return new String((byte[]) reply, UTF_8);
    }
  }

  @Override
  public void subscribe(String channel, Consumer<String> listener) {
    try (Jedis jedis = pool.getResource()) {
      jedis.subscribe(forwardingTo(listener), channel);
    }
  }

  @Override
  public void close() {
    pool.close();
  }
}
