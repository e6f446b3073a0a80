package dev.carpool.jedis.faults;

import static dev.carpool.jedis.faults.Waiting.eventually;
import static dev.carpool.jedis.faults.Waiting.pause;
import static dev.carpool.jedis.faults.Waiting.resultOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.PoolConfig;
import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Threads;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import redis.clients.jedis.StreamEntryID;
import redis.clients.jedis.params.XReadParams;

/** Waits that go on because something moves, as on stock. They run beside other classes. */
@Execution(ExecutionMode.CONCURRENT)
class LongWaitsTest {
  private static final Mode CLIENT = new Mode(true, true, Threads.VIRTUAL);

  @AutoClose private final RedisServer server = RedisServer.start();

  /** It takes longer than the 30 s after which a pool that does not move fails its waiters. */
  @ParameterizedTest
  @CsvSource({"0, true, true", "60000, true, true", "0, true, false", "0, false, false"})
  void aNinthStreamListenerWaitsAsLongAsTheOthersBlock(
      int blockMillis, boolean client, boolean batching) {
    XReadParams block = XReadParams.xReadParams().block(blockMillis);
    Map<String, StreamEntryID> stream = Map.of("stream", new StreamEntryID());
    try (Subject subject = new Mode(client, batching, Threads.VIRTUAL).open(server.url())) {
      var listeners =
          IntStream.range(0, 10)
              .mapToObj(_ -> subject.start(() -> subject.call(redis -> redis.xread(block, stream))))
              .toList();
      eventually(() -> assertThat(server.info("blocked_clients")).isEqualTo("8"));
      pause(32_000);
      server.command("XADD", "stream", "*", "field", "value");
      assertThat(listeners).allSatisfy(listener -> assertThat(resultOf(listener)).hasSize(1));
      assertThat(subject.stats().destroyed()).isZero();
    }
  }

  @Test
  void aTransactionWaitsBehindALongTransfer() {
    server.command("SETRANGE", "large", "3299999", "x");
    try (FaultProxy proxy = FaultProxy.start(server);
        Subject subject = CLIENT.open(proxy.url(), PoolConfig.builder().maxTotal(1))) {
      proxy.throttle(100_000);
      Future<String> transfer = subject.start(() -> subject.get("large"));
      eventually(() -> assertThat(server.calls("get")).isOne());
      assertThat(subject.transaction(multi -> multi.incr("n"))).containsExactly(1L);
      assertThat(resultOf(transfer)).hasSize(3_300_000);
    }
  }

  /** The kernel takes megabytes at once, and then no more for longer than the timeout. */
  @Test
  void aPipelineGoesOnOverASlowLinkWhileItsRepliesArrive() {
    String value = "x".repeat(2000);
    try (FaultProxy proxy = FaultProxy.start(server);
        Subject subject = CLIENT.open(proxy.url())) {
      proxy.throttle(200_000);
      subject.pipeline(
          pipeline -> IntStream.range(0, 3000).mapToObj(_ -> pipeline.set("k", value)).toList());
      assertThat(server.calls("set")).isEqualTo(3000);
    }
  }
}
