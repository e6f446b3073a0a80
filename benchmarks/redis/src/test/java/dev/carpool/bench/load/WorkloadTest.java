package dev.carpool.bench.load;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.carpool.bench.driver.Driver;
import dev.carpool.bench.driver.Endpoint;
import dev.carpool.bench.driver.JedisDrivers;
import dev.carpool.testing.RedisServer;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import redis.clients.jedis.UnifiedJedis;

class WorkloadTest {
  private static final Callers ONE = new Callers(1, 0);
  private static final String SPOIL_DATA =
      """
      for _, key in ipairs(redis.call('KEYS', 'key:*')) do redis.call('SET', key, 'other') end
      for _, field in ipairs(redis.call('HKEYS', 'hash')) do
        redis.call('HSET', 'hash', field, 'other')
      end
      """;

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "PUBSUB")
  void passesOnItsOwnDataAndFailsOnAnyOther(Workload workload) throws InterruptedException {
    try (RedisServer server = RedisServer.start()) {
      var at = new Endpoint(Endpoint.Topology.STANDALONE, List.of(server.port()), null, "test");
      try (UnifiedJedis redis = JedisDrivers.connect(at);
          Driver driver = JedisDrivers.stockPool(at, 8);
          Operation operation = workload.operation(driver, workload.defaultSize(), ONE)) {
        workload.seed(redis, workload.defaultSize(), ONE);
        repeat(operation, 1);

        redis.eval(SPOIL_DATA);
        assertThatThrownBy(() -> repeat(operation, 2)).hasMessageStartingWith("Wrong reply");
      }
    }
  }

  private static void repeat(Operation operation, long seed) throws InterruptedException {
    SplittableRandom random = new SplittableRandom(seed);
    for (int i = 0; i < 20; i++) {
      operation.run(0, random);
    }
  }
}
