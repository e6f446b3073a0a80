package dev.carpool.jedis;

import static dev.carpool.jedis.Fixtures.address;
import static dev.carpool.jedis.Fixtures.carpool;
import static dev.carpool.jedis.Fixtures.patient;
import static dev.carpool.jedis.Fixtures.raw;
import static dev.carpool.jedis.Fixtures.stats;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Threads;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.AbstractTransaction;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisMonitor;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.Response;
import redis.clients.jedis.Transaction;
import redis.clients.jedis.exceptions.JedisNoScriptException;
import redis.clients.jedis.resps.Tuple;
import redis.clients.jedis.util.PrefixedKeyArgumentPreProcessor;
import redis.clients.jedis.util.SafeEncoder;

/** Jedis's features that the differential test does not reach. */
class FeaturesTest {
  @AutoClose private final RedisServer server = RedisServer.start();

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 16_383, 16_384, 65_500, 70_000, 5_000_000})
  void binaryValuesOfAnySize(int size) {
    byte[] key = {0, '\r', '\n', -1};
    byte[] value = new byte[size];
    new Random(size).nextBytes(value);
    try (JedisPool pool = carpool(server, 2).pool()) {
      Threads.PLATFORM.run(
          6,
          caller -> {
            try (Jedis jedis = pool.getResource()) {
              jedis.set(key, value);
              assertThat(jedis.mget(key, key)).containsExactly(value, value);
            }
          });
    }
  }

  @Test
  void aLongPipelineHoldsOneSocketUntilItIsSynced() {
    try (JedisPool pool = carpool(server, 2).pool();
        Jedis jedis = pool.getResource()) {
      Pipeline pipeline = jedis.pipelined();
      List<Response<Long>> replies = new ArrayList<>();
      for (int i = 0; i < 100_000; i++) {
        replies.add(pipeline.incr("n"));
      }
      assertThat(stats(pool).sharing().pinned()).isEqualTo(1);
      await().until(() -> server.calls("incr") > 50_000);
      pipeline.sync();
      assertThat(stats(pool).sharing().pinned()).isZero();
      for (int i = 0; i < replies.size(); i++) {
        assertThat(replies.get(i).get()).isEqualTo(i + 1);
      }
    }
  }

  @Test
  void closingAHandleSyncsItsPipelineAsStockDoes() {
    try (JedisPool pool = carpool(server, 1).pool()) {
      Response<Long> reply;
      try (Jedis jedis = pool.getResource()) {
        reply = jedis.pipelined().incr("n");
      }
      assertThat(reply.get()).isEqualTo(1);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void optimisticLockingLosesNoUpdate(boolean batching) {
    server.command("SET", "n", "0");
    try (JedisPool pool = carpool(server, 4).batching(batching).pool()) {
      Threads.PLATFORM.run(
          12,
          caller -> {
            for (int done = 0; done < 20; ) {
              try (Jedis jedis = pool.getResource()) {
                jedis.watch("n");
                int seen = Integer.parseInt(jedis.get("n"));
                Transaction transaction = jedis.multi();
                transaction.set("n", Integer.toString(seen + 1));
                done += transaction.exec() == null ? 0 : 1;
              }
            }
          });
    }
    assertThat(server.command("GET", "n")).isEqualTo("240");
  }

  @Test
  void theClientNegotiatesResp3AndKeepsItsConfig() {
    var config =
        patient().commandKeyArgumentPreProcessor(new PrefixedKeyArgumentPreProcessor("p:")).build();
    try (RedisClient client = carpool(server, 2).clientConfig(config).client()) {
      client.zadd("z", 1.5, "m");
      client.hset("h", Map.of("f", "v"));
      assertThat(client.zrangeWithScores("z", 0, -1)).containsExactly(new Tuple("m", 1.5));
      assertThat(client.hgetAll("h")).isEqualTo(Map.of("f", "v"));
      assertThat(SafeEncoder.encode((byte[]) client.sendCommand(raw("CLIENT"), "INFO")))
          .contains("resp=3");
      assertThat(client.scanIteration(1, "*").collect(new ArrayList<>()))
          .containsExactlyInAnyOrder("p:z", "p:h");
      assertThat(client.evalsha(client.scriptLoad("return 7"))).isEqualTo(7L);
      assertThatThrownBy(() -> client.evalsha("0".repeat(40)))
          .isInstanceOf(JedisNoScriptException.class);
      try (AbstractTransaction transaction = client.transaction(false)) {
        transaction.watch("h");
        client.del("h");
        transaction.multi();
        transaction.set("k", "v");
        assertThat(transaction.exec()).isNull();
      }
      assertThat(stats(client).active()).isZero();
    }
  }

  @Test
  void aClientBuiltWhileItsServerIsDownDecodesRightLater() {
    server.kill();
    try (RedisClient client = JedisCarpool.standalone(address(server)).client()) {
      server.restart();
      server.command("ZADD", "z", "1.5", "m");
      assertThat(client.zrangeWithScores("z", 0, -1)).containsExactly(new Tuple("m", 1.5));
    }
  }

  @ParameterizedTest
  @CsvSource({"RESP2, true", "RESP3, true", "RESP2, false", "RESP3, false"})
  void pubSubOnTheClient(RedisProtocol protocol, boolean batching) throws Exception {
    var config = patient().protocol(protocol).build();
    try (RedisClient client = carpool(server, 2).clientConfig(config).batching(batching).client()) {
      listen(listener -> client.subscribe(listener, "a"));
      assertThat(stats(client).active()).isZero();
      assertThat(client.ping()).isEqualTo("PONG");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aHandleGoesOnAfterItsSubscription(boolean batching) throws Exception {
    try (JedisPool pool = carpool(server, 1).batching(batching).pool();
        Jedis jedis = pool.getResource()) {
      listen(listener -> jedis.subscribe(listener, "a"));
      assertThat(pool.getNumActive()).isEqualTo(batching ? 0 : 1);
      jedis.select(3);
      listen(listener -> jedis.subscribe(listener, "a"));
      assertThat(jedis.clientInfo()).contains(" db=3 ");
    }
  }

  private void listen(Consumer<JedisPubSub> subscribe) throws Exception {
    BlockingQueue<String> events = new LinkedBlockingQueue<>();
    JedisPubSub listener =
        new JedisPubSub() {
          @Override
          public void onSubscribe(String channel, int count) {
            events.add("+" + channel);
          }

          @Override
          public void onMessage(String channel, String message) {
            events.add(channel + "=" + message);
          }
        };
    Future<?> subscriber =
        Threads.PLATFORM.submit(() -> {
          subscribe.accept(listener);
          return null;
        });
    assertThat(events.poll(20, SECONDS)).isEqualTo("+a");
    listener.subscribe("b");
    assertThat(events.poll(20, SECONDS)).isEqualTo("+b");
    server.command("PUBLISH", "b", "hello");
    assertThat(events.poll(20, SECONDS)).isEqualTo("b=hello");
    listener.unsubscribe();
    subscriber.get(20, SECONDS);
  }

  @Test
  void monitorRunsUntilItDisconnects() throws Exception {
    try (JedisPool pool = carpool(server, 1).pool();
        Jedis jedis = pool.getResource()) {
      Future<?> monitor =
          Threads.PLATFORM.submit(() -> {
            jedis.monitor(
                new JedisMonitor() {
                  @Override
                  public void onCommand(String command) {
                    if (command.contains("needle")) {
                      client.disconnect();
                    }
                  }
                });
            return null;
          });
      await().until(() -> server.command("ECHO", "needle") != null && monitor.isDone());
      monitor.get();
      assertThat(pool.getNumActive()).isZero();
    }
  }

  @Test
  void aBlockingCommandOutlastsTheSocketTimeout() {
    var config = patient().socketTimeoutMillis(2000).build();
    try (JedisPool pool = carpool(server, 1).clientConfig(config).pool();
        Jedis jedis = pool.getResource()) {
      assertThat(jedis.sendCommand(raw("BLPOP"), "queue", "2.2")).isNull();
    }
  }

  @Test
  void plainCommandsGoOnWhenEverySocketIsBlocked() throws Exception {
    try (RedisClient client = carpool(server, 2).client()) {
      List<Future<List<String>>> blocked = new ArrayList<>();
      for (int i = 0; i < 3; i++) {
        blocked.add(Threads.PLATFORM.submit(() -> client.blpop(0, "queue")));
      }
      await().until(() -> server.info("blocked_clients").equals("2"));
      Threads.PLATFORM.run(20, caller -> assertThat(client.incr("n" + caller)).isEqualTo(1));
      String large = "x".repeat(1 << 20);
      Threads.PLATFORM.run(
          6, caller -> assertThat(client.append("large" + caller, large)).isEqualTo(1 << 20));
      // The spare, and perhaps the connection that watches over the blocked ones.
      assertThat(JedisCarpool.engines(client).getFirst().stats().sharing().spare()).isOne();
      assertThat(server.clients()).isBetween(3, 4);
      assertThat(server.info("blocked_clients")).isEqualTo("2");
      client.rpush("queue", "job", "job", "job");
      for (Future<List<String>> call : blocked) {
        assertThat(call.get(20, SECONDS)).containsExactly("queue", "job");
      }
    }
  }

  @Test
  void clientIdNamesTheSocketThatThenBlocks() throws Exception {
    try (JedisPool pool = carpool(server, 4).pool();
        Jedis blocker = pool.getResource();
        Jedis other = pool.getResource()) {
      long id = blocker.clientId();
      assertThat(other.clientId()).isNotEqualTo(id);
      Future<List<String>> call = Threads.PLATFORM.submit(() -> blocker.blpop(0, "queue"));
      await().until(() -> other.clientUnblock(id) == 1);
      assertThat(call.get(20, SECONDS)).isNull();
    }
  }

  @Test
  void aPoolSpeaksResp3OnRequest() {
    try (JedisPool pool = carpool(server, 2).clientConfig(patient().resp3().build()).pool();
        Jedis jedis = pool.getResource()) {
      jedis.zadd("scores", 1.5, "a");
      jedis.hset("hash", "f", "v");
      assertThat(jedis.zrangeWithScores("scores", 0, -1)).containsExactly(new Tuple("a", 1.5));
      assertThat(jedis.hrandfieldWithValues("hash", 1)).containsExactly(Map.entry("f", "v"));
      assertThat(jedis.hrandfieldWithValues(SafeEncoder.encode("hash"), 1)).hasSize(1);
      assertThat(jedis.getConnection().getRedisProtocol()).isEqualTo(RedisProtocol.RESP3);
    }
  }
}
