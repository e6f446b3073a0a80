package dev.carpool.jedis;

import dev.carpool.PoolConfig;
import dev.carpool.PoolStats;
import dev.carpool.testing.RedisServer;
import java.time.Duration;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.commands.ProtocolCommand;
import redis.clients.jedis.util.SafeEncoder;

/** What the tests of meaning share. Timeouts are long, since time is not their subject. */
final class Fixtures {
  private Fixtures() {}

  static HostAndPort address(RedisServer server) {
    return new HostAndPort(server.host(), server.port());
  }

  static DefaultJedisClientConfig.Builder patient() {
    return DefaultJedisClientConfig.builder().timeoutMillis(30_000);
  }

  static StandaloneBuilder carpool(RedisServer server, int maxTotal) {
    return JedisCarpool.standalone(address(server))
        .clientConfig(patient().build())
        .config(PoolConfig.builder().maxTotal(maxTotal).maxWait(Duration.ofSeconds(30)).build());
  }

  static ProtocolCommand raw(String name) {
    return () -> SafeEncoder.encode(name);
  }

  static PoolStats stats(Object poolOrClient) {
    return JedisCarpool.engines(poolOrClient).get(0).stats();
  }
}
