package dev.carpool.jedis;

import static dev.carpool.jedis.Fixtures.address;
import static dev.carpool.jedis.Fixtures.carpool;
import static dev.carpool.jedis.Fixtures.stats;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.carpool.Carpool;
import dev.carpool.PoolConfig;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Threads;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Connection;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.JedisPoolConfig;
import redis.clients.jedis.RedisClient;

/** The methods that Jedis's pools inherit from Commons Pool act on the engine. */
class PoolControlsTest {
  @AutoClose private final RedisServer server = RedisServer.start();

  @Test
  void fillsCountsAndClears() throws Exception {
    JedisPoolConfig config = new JedisPoolConfig();
    config.setMaxTotal(5);
    try (JedisPool pool = JedisCarpool.standalone(address(server)).config(config).pool()) {
      assertThat(pool.getMaxTotal()).isEqualTo(5);
      pool.addObjects(3);
      assertThat(pool.getNumIdle()).isEqualTo(3);
      assertThat(server.clients()).isEqualTo(3);
      try (Jedis jedis = pool.getResource()) {
        assertThat(pool.getNumActive()).isZero();
        jedis.watch("k");
        assertThat(pool.getNumActive()).isEqualTo(1);
      }
      pool.clear();
      assertThat(pool.getNumIdle()).isZero();
      await().until(() -> server.clients() == 0);
      pool.setMinIdle(4);
      pool.preparePool();
      assertThat(pool.getNumIdle()).isEqualTo(4);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void raisingMaxTotalServesAWaiter(boolean batching) throws Exception {
    try (JedisPool pool = carpool(server, 1).batching(batching).pool();
        Jedis holder = pool.getResource()) {
      holder.watch("k");
      Future<String> waiter =
          Threads.PLATFORM.submit(() -> pool.withResourceGet(jedis -> jedis.watch("k")));
      await().until(() -> pool.getNumWaiters() == 1);
      pool.setMaxTotal(2);
      // The setter is final, so the pool's next use applies it.
      assertThat(pool.getNumIdle()).isLessThanOrEqualTo(1);
      assertThat(waiter.get()).isEqualTo("OK");
      assertThat(JedisCarpool.engines(pool).get(0).config().maxTotal()).isEqualTo(2);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anExhaustedPoolThatMustNotBlockSaysWhoHoldsIt(boolean batching) {
    JedisPoolConfig config = new JedisPoolConfig();
    config.setMaxTotal(1);
    config.setBlockWhenExhausted(false);
    try (JedisPool pool = carpool(server, 1).config(config).batching(batching).pool();
        Jedis holder = pool.getResource()) {
      holder.watch("k");
      assertThatThrownBy(() -> pool.withResource(jedis -> jedis.watch("k")))
          .isInstanceOf(CommandNotSentException.class)
          .hasMessageContaining(Thread.currentThread().getName());
    }
  }

  @Test
  void aSetterLeavesOtherLiveChangesAlone() {
    try (JedisPool pool = carpool(server, 2).pool()) {
      Carpool<?> engine = JedisCarpool.engines(pool).get(0);
      engine.reconfigure(engine.config().toBuilder().maxTotal(20).testOnReturn(true).build());
      pool.setTestOnBorrow(true);
      pool.withResource(Jedis::ping);
      assertThat(engine.config())
          .extracting(
              PoolConfig::maxTotal,
              PoolConfig::maxIdle,
              PoolConfig::testOnReturn,
              PoolConfig::testOnBorrow)
          .containsExactly(20, 20, true, true);
    }
  }

  @Test
  void setConfigMeansWhatItDoesInTheBuilder() {
    JedisPoolConfig config = new JedisPoolConfig();
    config.setMaxTotal(9);
    config.setMaxIdle(5);
    config.setMinIdle(2);
    config.setMaxWait(Duration.ofSeconds(7));
    config.setLifo(false);
    config.setTestOnCreate(true);
    config.setTestWhileIdle(false);
    config.setTimeBetweenEvictionRuns(Duration.ofMillis(10));
    config.setNumTestsPerEvictionRun(4);
    config.setMinEvictableIdleDuration(Duration.ofMillis(-1));
    config.setSoftMinEvictableIdleDuration(Duration.ofSeconds(11));
    try (JedisPool changed = carpool(server, 2).batching(false).pool();
        JedisPool built = carpool(server, 2).config(config).pool()) {
      changed.setConfig(config);
      await()
          .during(Duration.ofMillis(100))
          .until(() -> changed.getNumIdle() + changed.getNumActive() == 2);
      assertThat(settings(changed)).isEqualTo(settings(built));
    }
  }

  private static List<Object> settings(JedisPool pool) {
    PoolConfig config = JedisCarpool.engines(pool).get(0).config();
    return List.of(
        config.maxTotal(),
        config.maxIdle(),
        config.minIdle(),
        config.maxWait(),
        config.lifo(),
        config.testOnCreate(),
        config.testWhileIdle(),
        config.timeBetweenEvictionRuns(),
        config.numTestsPerEvictionRun(),
        config.minEvictableIdle(),
        config.softMinEvictableIdle());
  }

  @Test
  void takesHandlesBackEveryWay() throws Exception {
    try (JedisPool pool = carpool(server, 1).batching(false).pool();
        Jedis foreign = new Jedis(address(server))) {
      pool.returnResource(pool.getResource());
      pool.returnObject(pool.borrowObject());
      assertThat(stats(pool).created()).isEqualTo(1);
      pool.returnBrokenResource(pool.borrowObject(100));
      pool.invalidateObject(pool.getResource());
      assertThat(stats(pool).created()).isEqualTo(2);
      assertThat(pool.getNumActive() + pool.getNumIdle()).isZero();
      assertThatThrownBy(() -> pool.returnResource(foreign))
          .isInstanceOf(IllegalStateException.class);
    }
  }

  @Test
  void aClosedPoolRefusesAndLeavesNoSocket() {
    JedisPool pool = carpool(server, 2).pool();
    Jedis early = pool.getResource();
    early.ping();
    pool.close();
    pool.close();
    assertThat(pool.isClosed()).isTrue();
    assertThatThrownBy(pool::getResource).hasMessageContaining("closed");
    assertThatThrownBy(early::ping).isInstanceOf(CommandNotSentException.class);
    early.close();
    await().until(() -> server.clients() == 0);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theClientsPoolLendsHandlesAndResizes(boolean batching) {
    try (RedisClient client = carpool(server, 2).batching(batching).client()) {
      for (int i = 0; i < 5; i++) {
        try (Connection connection = client.getPool().getResource()) {
          connection.select(1);
          assertThat(client.getPool().getNumActive()).isEqualTo(1);
          assertThat(stats(client).active()).isEqualTo(1);
        }
      }
      assertThat(stats(client).active()).isZero();
      client.getPool().setMaxTotal(7);
      client.ping();
      assertThat(JedisCarpool.engines(client).get(0).config().maxTotal()).isEqualTo(7);
    }
  }

  @Test
  void theEvictorOfTheClientsPoolTakesNoSocketsForItsIdleHandles() {
    try (RedisClient client = carpool(server, 2).batching(false).client()) {
      client.getPool().setMinIdle(2);
      client.getPool().setDurationBetweenEvictionRuns(Duration.ofMillis(20));
      await().until(() -> client.getPool().getNumIdle() == 2);

      assertThat(stats(client).active()).isZero();
      assertThat(client.ping()).isEqualTo("PONG");
    }
  }
}
