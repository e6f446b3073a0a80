package dev.carpool.comparison;

import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.comparison.app.Side;
import dev.carpool.comparison.run.Timeline;
import dev.carpool.jedis.JedisCarpool;
import dev.carpool.lettuce.LettuceCarpool;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Threads;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.api.StatefulRedisConnection;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufAllocatorMetricProvider;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.Response;

/** Work that needs much memory. Each kind measures where it holds the most for a while. */
enum HeavyWork {
  LETTUCE_FUTURES_KEPT {
    @Override
    void run(Bench bench) {
      bench.onLettuce(redis -> {
        List<RedisFuture<String>> kept = new ArrayList<>();
        for (int i = 1; i <= 100_000; i++) {
          kept.add(redis.async().set("key", KILOBYTE));
          if (i % 1000 == 0) {
            join(kept.getLast());
          }
        }
        bench.measure();
        assertThat(kept).allMatch(reply -> join(reply).equals("OK"));
      });
    }
  },

  LETTUCE_BACKLOG_IN_A_FREEZE {
    @Override
    void run(Bench bench) {
      bench.onLettuce(redis -> {
        bench.server.freeze();
        List<RedisFuture<Long>> replies =
            IntStream.range(0, 100_000).mapToObj(_ -> redis.async().incr("count")).toList();
        Timeline.sleep(SETTLE);
        bench.measure();
        bench.server.thaw();
        assertThat(join(replies.getLast())).isEqualTo(100_000);
      });
    }
  },

  LETTUCE_FAN_OUT_IN_A_CALLBACK {
    @Override
    void run(Bench bench) {
      bench.onLettuce(redis -> {
        RedisFuture<?> trigger = redis.async().blpop(0.1, "empty");
        List<RedisFuture<Long>> replies =
            trigger
                .thenApply(_ ->
                    IntStream.range(0, 50_000).mapToObj(_ -> redis.async().incr("count")).toList())
                .toCompletableFuture()
                .join();
        replies.forEach(HeavyWork::join);
        bench.measure();
        assertThat(join(replies.getLast())).isEqualTo(50_000);
      });
    }
  },

  LETTUCE_SLOW_READER {
    @Override
    void run(Bench bench) {
      String fill = "for i = 1, 8000 do redis.call('RPUSH', KEYS[1], string.rep('x', 10000)) end";
      bench.server.command("EVAL", fill, "1", "list");
      bench.onLettuce(redis -> {
        Sinks.Empty<Void> goOn = Sinks.empty();
        CompletableFuture<Long> count =
            redis
                .reactive()
                .lrange("list", 0, -1)
                .concatMap(item -> goOn.asMono().then(Mono.just(item)))
                .count()
                .toFuture();
        Timeline.sleep(SETTLE);
        bench.measure();
        goOn.tryEmitEmpty().orThrow();
        assertThat(count.join()).isEqualTo(8000);
      });
    }
  },

  LETTUCE_COPIES_IN_A_FLAT_MAP {
    @Override
    void run(Bench bench) {
      bench.server.command("SETRANGE", "source", "199999", "x");
      bench.onLettuce(redis -> {
        Flux<String> copies =
            Flux.range(0, 600)
                .flatMap(_ ->
                    redis
                        .reactive()
                        .get("source")
                        .flatMap(value -> redis.reactive().set("copy", value)));
        assertThat(copies.count().block()).isEqualTo(600);
        bench.measure();
      });
    }
  },

  LETTUCE_HUGE_VALUE {
    @Override
    void run(Bench bench) {
      bench.onLettuce(redis -> {
        redis.sync().set("key", "x".repeat(HUGE));
        assertThat(redis.sync().strlen("key")).isEqualTo(HUGE);
        bench.measure();
      });
    }
  },

  JEDIS_LONG_PIPELINE {
    @Override
    void run(Bench bench) {
      bench.onJedis(redis -> {
        try (Pipeline pipeline = redis.pipelined()) {
          List<Response<String>> replies =
              IntStream.range(0, 200_000).mapToObj(_ -> pipeline.set("key", KILOBYTE)).toList();
          bench.measure();
          pipeline.sync();
          assertThat(replies).allMatch(reply -> reply.get().equals("OK"));
        }
      });
    }
  },

  JEDIS_HUGE_VALUE {
    @Override
    void run(Bench bench) {
      bench.onJedis(redis -> {
        redis.set("key", "x".repeat(HUGE));
        assertThat(redis.get("key").length()).isEqualTo(HUGE);
        bench.measure();
      });
    }
  },

  JEDIS_MANY_CALLERS {
    @Override
    void run(Bench bench) {
      bench.server.command("SETRANGE", "key", "99999", "x");
      bench.onJedis(redis -> {
        Threads.VIRTUAL.run(4000, _ -> assertThat(redis.get("key").length()).isEqualTo(100_000));
        bench.measure();
      });
    }
  };

  private static final String KILOBYTE = "x".repeat(1000);
  private static final int HUGE = 60_000_000;
  private static final Duration SETTLE = Duration.ofMillis(500);

  abstract void run(Bench bench);

  /** Runs every kind on the side that is named, and prints what each added, in kilobytes. */
  public static void main(String[] arguments) {
    try (var server = RedisServer.start()) {
      for (HeavyWork work : values()) {
        server.command("FLUSHALL");
        work.run(new Bench(work, Side.valueOf(arguments[0]), server));
      }
    }
  }

  private static <T> T join(RedisFuture<T> reply) {
    return reply.toCompletableFuture().join();
  }

  static final class Bench {
    final RedisServer server;

    private final HeavyWork work;
    private final Side side;
    private final long before = bytesInUse();

    Bench(HeavyWork work, Side side, RedisServer server) {
      this.work = work;
      this.side = side;
      this.server = server;
    }

    void onLettuce(Consumer<StatefulRedisConnection<String, String>> task) {
      if (side == Side.STOCK) {
        try (var client = io.lettuce.core.RedisClient.create(server.url())) {
          task.accept(client.connect());
        }
      } else {
        try (var shared = LettuceCarpool.of(server.url()).shared()) {
          task.accept(shared);
        }
      }
    }

    void onJedis(Consumer<RedisClient> task) {
      try (RedisClient client =
          side == Side.STOCK
              ? RedisClient.builder()
                  .hostAndPort(server.host(), server.port())
                  .poolConfig(side.poolConfig())
                  .build()
              : JedisCarpool.standalone(server.url()).client()) {
        task.accept(client);
      }
    }

    void measure() {
      System.out.println(work + " " + (bytesInUse() - before) / 1000);
    }

    private static long bytesInUse() {
      System.gc();
      var netty = (ByteBufAllocatorMetricProvider) ByteBufAllocator.DEFAULT;
      return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed()
          + netty.metric().usedDirectMemory();
    }
  }
}
