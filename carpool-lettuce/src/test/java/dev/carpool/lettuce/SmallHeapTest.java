package dev.carpool.lettuce;

import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.testing.ChildJvm;
import dev.carpool.testing.RedisServer;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.event.command.CommandListener;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Work that fits a heap on stock Lettuce fits it here, and a flood that does not is held back. */
@Isolated("It fills the cores, which would fail the tests that keep time")
class SmallHeapTest {
  @ParameterizedTest
  @CsvSource({
    "flood, -Xmx256m",
    "close, -Xmx256m",
    "million, -Xmx1g",
    "fan-out, -Xmx256m",
    "slow reader, -Xmx128m",
    "kept futures, -Xmx256m",
    "huge values, -Xmx256m -XX:MaxDirectMemorySize=160m"
  })
  void fits(String work, String memory) {
    List<String> flags = List.of((memory + " -XX:+ExitOnOutOfMemoryError").split(" "));

    assertThat(ChildJvm.run(flags, Duration.ofSeconds(170), Work.class, work))
        .contains("fitted")
        .doesNotContain("OutOf");
  }

  static final class Work {
    private Work() {}

    public static void main(String[] args) throws Exception {
      try (RedisServer server = RedisServer.start();
          var connection = LettuceCarpool.of(server.url() + "?timeout=150s").shared()) {
        switch (args[0]) {
          case "flood" -> flood(server);
          case "close" -> closeWithAFullQueue(server);
          case "million" -> queueAMillion(server, connection);
          case "fan-out" -> {
            fanOut(connection);
            queueBuffersThatAreReadOnce(server);
          }
          case "slow reader" -> readSlowly(server, connection);
          case "kept futures" -> keepFutures(connection);
          case "huge values" -> setHugeValues(server, connection);
          default -> throw new IllegalArgumentException(args[0]);
        }
      }
      System.out.println("fitted");
    }

    /** Writes as fast as it can to a frozen server, with small values and then with large ones. */
    private static void flood(RedisServer server) {
      for (int size : new int[] {10, 200_000}) {
        try (var connection = LettuceCarpool.of(server.url()).shared()) {
          connection.setTimeout(Duration.ofMillis(200));
          server.freeze();
          long end = System.nanoTime() + Duration.ofSeconds(3).toNanos();
          while (System.nanoTime() < end) {
            var _ = connection.async().set("key", "x".repeat(size));
          }
          server.thaw();
          connection.setTimeout(Duration.ofMinutes(1));
          assertThat(connection.sync().ping()).isEqualTo("PONG");
        }
      }
    }

    /** The values take over half of the heap, so their encoded copies must not be held as well. */
    private static void closeWithAFullQueue(RedisServer server) {
      var connection = LettuceCarpool.of(server.url()).shared();
      server.freeze();
      for (int i = 0; i < 700; i++) {
        var _ = connection.async().set("key", "x".repeat(200_000));
      }
      connection.close();
      server.thaw();
    }

    /** From a thread that cannot wait for room. */
    private static void queueAMillion(
        RedisServer server, StatefulRedisConnection<String, String> connection) throws Exception {
      server.freeze();
      Mono.fromRunnable(
              () -> {
                for (int i = 0; i < 1_000_000; i++) {
                  var _ = connection.async().set("key:" + i % 1000, "value:" + i);
                }
              })
          .subscribeOn(Schedulers.parallel())
          .block();
      server.thaw();
      assertThat(connection.async().get("key:999").get()).isEqualTo("value:999999");
      assertThat(server.calls("set")).isEqualTo(1_000_000);
    }

    private static void fanOut(StatefulRedisConnection<String, String> connection)
        throws Exception {
      var async = connection.async();
      var fromCallback =
          async
              .blpop(0.1, "empty")
              .thenCompose(_ ->
                  CompletableFuture.allOf(
                      Stream.generate(() -> async.incr("counter").toCompletableFuture())
                          .limit(50_000)
                          .toArray(CompletableFuture<?>[]::new)));
      fromCallback.toCompletableFuture().get();

      var reactive = connection.reactive();
      async.setrange("source", 200_000, "x").get();
      var copies =
          Flux.range(0, 600)
              .flatMap(i -> reactive.get("source").flatMap(value -> reactive.set("copy", value)));
      assertThat(copies.count().block()).isEqualTo(600);
    }

    /** Most are so far back in the queue that bytes which can be made again are dropped. */
    private static void queueBuffersThatAreReadOnce(RedisServer server) {
      try (var connection = LettuceCarpool.of(server.url(), new BufferCodec()).shared()) {
        connection.setAutoFlushCommands(false);
        for (int i = 0; i < 200; i++) {
          var _ = connection.async().append(BufferCodec.of("log"), ByteBuffer.allocate(100_000));
        }
        connection.flushCommands();
        connection.setAutoFlushCommands(true);
        assertThat(connection.sync().strlen(BufferCodec.of("log"))).isEqualTo(20_000_000);
      }
    }

    private static void readSlowly(
        RedisServer server, StatefulRedisConnection<String, String> connection) {
      String value = "x".repeat(100_000);
      IntStream.range(0, 2000).forEach(_ -> connection.sync().rpush("long", value));
      IntStream.range(0, 10).forEach(_ -> connection.sync().rpush("short", value));
      var reactive = connection.reactive();

      // The wait for the first element is long enough for all of the reply to arrive.
      var slow =
          reactive
              .lrange("long", 0, -1)
              .index()
              .concatMap(one -> Mono.delay(Duration.ofMillis(one.getT1() == 0 ? 4000 : 1)), 1);
      assertThat(slow.count().block()).isEqualTo(2000);

      // Each element waits for a command that is behind the rest of the reply.
      var nested = reactive.lrange("short", 0, -1).concatMap(_ -> reactive.incr("counter"), 1);
      assertThat(nested.blockLast(Duration.ofSeconds(30))).isEqualTo(10);

      // With a listener, stock Lettuce holds nothing back, however large the reply.
      try (var client = CarpoolClient.builder().of(RedisURI.create(server.url()))) {
        client.lettuce().addListener(new CommandListener() {});
        var heard = client.lettuce().connect().reactive();
        var large = heard.lrange("long", 0, 99).concatMap(_ -> heard.incr("counter"), 1);
        assertThat(large.blockLast(Duration.ofSeconds(30))).isEqualTo(110);
      }
    }

    private static void keepFutures(StatefulRedisConnection<String, String> connection)
        throws Exception {
      String value = "x".repeat(1000);
      List<RedisFuture<String>> kept =
          Stream.generate(() -> connection.async().set("key", value)).limit(300_000).toList();
      for (RedisFuture<String> one : kept) {
        assertThat(one.get()).isEqualTo("OK");
      }
    }

    private static void setHugeValues(
        RedisServer server, StatefulRedisConnection<String, String> connection) throws Exception {
      connection.sync().set("text", "x".repeat(60_000_000));
      try (var binary = LettuceCarpool.of(server.url(), ByteArrayCodec.INSTANCE).shared()) {
        // Looking into a silence must not take a second copy, for which there is no room.
        server.freeze();
        var held = binary.async().set(new byte[] {'b'}, new byte[140_000_000]);
        Thread.sleep(1000);
        server.thaw();
        assertThat(held.get()).isEqualTo("OK");
      }
      assertThat(connection.sync().strlen("text")).isEqualTo(60_000_000);
      assertThat(connection.sync().strlen("b")).isEqualTo(140_000_000);
    }
  }
}
