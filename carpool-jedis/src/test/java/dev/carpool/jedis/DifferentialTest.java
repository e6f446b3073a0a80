package dev.carpool.jedis;

import static dev.carpool.jedis.Fixtures.address;
import static dev.carpool.jedis.Fixtures.carpool;
import static dev.carpool.jedis.Fixtures.patient;
import static dev.carpool.jedis.Fixtures.raw;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Threads;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import redis.clients.jedis.AbstractTransaction;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.PipeliningBase;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.commands.JedisCommands;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.util.SafeEncoder;

/** Random programs give the same results through a crowded Carpool as alone on stock Jedis. */
class DifferentialTest {
  private static final long SEED = Long.getLong("seed", 20_270_102);
  private static final int CALLERS = 40;
  private static final int BORROWS = 25;

  static Stream<Arguments> modes() {
    return Stream.of(Threads.values())
        .flatMap(threads -> Stream.of(true, false).map(on -> Arguments.of(threads, on)));
  }

  @ParameterizedTest
  @MethodSource("modes")
  void throughThePool(Threads threads, boolean batching) {
    // Each protocol meets each kind of thread, and batching both on and off.
    boolean resp3 = batching == (threads == Threads.VIRTUAL);
    var stock = (resp3 ? patient().resp3() : patient().serverDefaultProtocol()).build();
    try (RedisServer server = RedisServer.start();
        JedisPool pool = carpool(server, 4).clientConfig(stock).batching(batching).pool()) {
      compare(
          server,
          threads,
          caller -> new Program(caller).runOn(pool::getResource),
          caller -> new Program(caller).runOn(() -> new Jedis(address(server), stock)));
    }
  }

  @ParameterizedTest
  @MethodSource("modes")
  void throughTheClient(Threads threads, boolean batching) {
    for (RedisProtocol protocol : RedisProtocol.values()) {
      var config = patient().protocol(protocol).build();
      try (RedisServer server = RedisServer.start();
          RedisClient client = carpool(server, 4).clientConfig(config).batching(batching).client();
          RedisClient stock =
              RedisClient.builder().hostAndPort(address(server)).clientConfig(config).build()) {
        compare(
            server,
            threads,
            caller -> new Program(caller).runOn(client),
            caller -> new Program(caller).runOn(stock));
      }
    }
  }

  private static void compare(
      RedisServer server,
      Threads threads,
      IntFunction<List<String>> crowded,
      IntFunction<List<String>> alone) {
    AtomicReferenceArray<List<String>> results = new AtomicReferenceArray<>(CALLERS);
    threads.run(CALLERS, caller -> results.set(caller, crowded.apply(caller)));
    server.command("FLUSHALL");
    for (int caller = 0; caller < CALLERS; caller++) {
      assertThat(results.get(caller))
          .as("caller %d of seed %d", caller, SEED)
          .hasSizeGreaterThan(BORROWS)
          .isEqualTo(alone.apply(caller));
    }
  }

  /** One caller's commands. Its keys are its own, and few, so that types clash. */
  private static final class Program {
    private final int caller;
    private final Random random;
    private final List<String> log = new ArrayList<>();

    Program(int caller) {
      this.caller = caller;
      this.random = new Random(SEED * 1000 + caller);
    }

    List<String> runOn(Supplier<Jedis> source) {
      for (int borrow = 0; borrow < BORROWS; borrow++) {
        try (Jedis jedis = source.get()) {
          for (int steps = 1 + random.nextInt(8); steps > 0; steps--) {
            log(() -> step(jedis));
          }
          if (random.nextInt(8) == 0) {
            log(() -> jedis.sendCommand(raw("multi")));
            log(() -> jedis.set(key(), "never committed"));
          }
        }
      }
      return log;
    }

    List<String> runOn(RedisClient client) {
      for (int steps = 0; steps < 4 * BORROWS; steps++) {
        log(() -> step(client));
      }
      return log;
    }

    private Object step(Jedis jedis) {
      return switch (random.nextInt(14)) {
        case 0 -> jedis.select(random.nextInt(3) == 0 ? 99 : random.nextInt(3));
        case 1 -> jedis.sendCommand(raw("select"), Integer.toString(random.nextInt(3)));
        case 2 -> jedis.watch(key());
        case 3 -> jedis.unwatch();
        case 4 -> transaction(jedis.multi());
        case 5 -> pipeline(jedis.pipelined(), true);
        case 6 -> jedis.sendCommand(raw("nonsense"), key());
        default -> plain(jedis);
      };
    }

    private Object step(RedisClient client) {
      return switch (random.nextInt(8)) {
        case 0 -> transaction(client.multi());
        case 1 -> pipeline(client.pipelined(), false);
        case 2 -> client.sendCommand(raw("nonsense"), key());
        default -> plain(client);
      };
    }

    private Object plain(JedisCommands redis) {
      String key = key();
      return switch (random.nextInt(13)) {
        case 0 -> redis.set(key, value());
        case 1 -> redis.incrBy(key, random.nextInt(100));
        case 2 -> redis.del(key);
        case 3 -> redis.rpush(key, value(), value());
        case 4 -> redis.lrange(key, 0, -1);
        case 5 -> redis.hset(key, "f" + random.nextInt(3), value());
        case 6 -> new TreeMap<>(redis.hgetAll(key));
        case 7 -> redis.zadd(key, random.nextInt(9) / 2.0, value());
        case 8 -> redis.zrangeWithScores(key, 0, -1);
        case 9 -> redis.eval("return {redis.call('type', KEYS[1]), ARGV[1]}", 1, key, value());
        case 10 -> redis.exists(key) ? redis.blpop(1, key) : redis.mget(key, key());
        default -> redis.get(key);
      };
    }

    private Object transaction(AbstractTransaction transaction) {
      try (transaction) {
        for (int commands = random.nextInt(4); commands > 0; commands--) {
          queue(transaction);
        }
        return random.nextInt(4) == 0 ? transaction.discard() : transaction.exec();
      }
    }

    private Object pipeline(Pipeline pipeline, boolean maySelect) {
      try (pipeline) {
        for (int commands = random.nextInt(12); commands > 0; commands--) {
          if (maySelect && random.nextInt(10) == 0) {
            pipeline.select(random.nextInt(3));
          }
          queue(pipeline);
        }
        return pipeline.syncAndReturnAll();
      }
    }

    private void queue(PipeliningBase commands) {
      switch (random.nextInt(12)) {
        case 0 -> commands.sendCommand(raw("GET"), new String[0]);
        case 1, 2 -> commands.set(key(), value());
        case 3, 4 -> commands.incr(key());
        case 5, 6 -> commands.rpush(key(), value());
        case 7 -> commands.del(key());
        default -> commands.get(key());
      }
    }

    private String key() {
      return caller + ":" + random.nextInt(5);
    }

    private String value() {
      return random.nextInt(60) == 0 ? "x".repeat(70_000) : Integer.toString(random.nextInt(1000));
    }

    private void log(Supplier<Object> call) {
      String result;
      try {
        result = String.valueOf(SafeEncoder.encodeObject(call.get()));
      } catch (JedisDataException error) {
        result = error.toString();
      }
      log.add(result.length() < 300 ? result : result.length() + "#" + result.hashCode());
    }
  }
}
