package dev.carpool.jedis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.PoolStats;
import dev.carpool.testing.RedisServer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.JedisPoolConfig;
import redis.clients.jedis.RedisClient;

/** The code in README.md and docs/jedis.md. */
class ManualTest {
  @AutoClose private final RedisServer server = RedisServer.start();
  private final String url = server.url();

  @Test
  void theOneLineChange() {
    JedisPool pool = JedisCarpool.standalone(url).pool();

    try (Jedis jedis = pool.getResource()) {
      jedis.set("greeting", "hello");
    }
    pool.close();
    assertThat(server.command("GET", "greeting")).isEqualTo("hello");
  }

  @Test
  void existingConfigs() {
    HostAndPort address = Fixtures.address(server);
    JedisPoolConfig poolConfig = new JedisPoolConfig();
    JedisClientConfig clientConfig = DefaultJedisClientConfig.builder().database(4).build();
    JedisPool pool =
        JedisCarpool.standalone(address).config(poolConfig).clientConfig(clientConfig).pool();
    try (pool) {
      assertThat(pool.withResourceGet(Jedis::clientInfo)).contains(" db=4 ");
    }
  }

  @Test
  void theClientAndItsStatistics() {
    RedisClient client = JedisCarpool.standalone(url).client();
    try (client) {
      client.incr("n");
      PoolStats stats = JedisCarpool.engines(client).get(0).stats();
      assertThat(stats.sharing().commands()).isEqualTo(1);
    }
  }
}
