package dev.carpool.jedis.faults;

import static dev.carpool.jedis.faults.Mode.socketTimeout;
import static dev.carpool.jedis.faults.Waiting.eventually;
import static dev.carpool.jedis.faults.Waiting.pause;
import static dev.carpool.jedis.faults.Waiting.resultOf;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.carpool.PoolConfig;
import dev.carpool.jedis.OutcomeUnknownException;
import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Threads;
import java.io.IOException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.ClientSetInfoConfig;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.Protocol;

/** Guarantee 6, in a crowd large enough that most commands share a round trip. */
class BystandersTest {
  private static final Mode POOL = new Mode(false, true, Threads.PLATFORM);

  @Test
  @SideBySide
  void aPauseOfWritesFailsNoRead() {
    try (RedisServer server = RedisServer.start();
        FaultProxy proxy = FaultProxy.start(server);
        Subject subject = POOL.open(proxy.url())) {
      proxy.delay(ofMillis(5));
      var ended = new AtomicBoolean();
      Future<?> crowd =
          subject.start(() -> {
            Threads.PLATFORM.run(
                36,
                caller -> {
                  long tries = 0;
                  for (; !ended.get(); tries++, pause(5)) {
                    if (caller < 4) {
                      var _ = catchThrowable(() -> subject.incr("n" + caller));
                    } else {
                      subject.get("k" + caller);
                    }
                  }
                  String applied = subject.get("n" + caller);
                  assertThat(applied == null ? 0 : Long.parseLong(applied)).isBetween(0L, tries);
                });
            return null;
          });
      eventually(() -> assertThat(server.calls("incr")).isGreaterThan(40));
      server.command("CLIENT", "PAUSE", "3000", "WRITE");
      pause(3500);
      ended.set(true);
      resultOf(crowd);
    }
  }

  @Test
  @SideBySide
  void scriptsWithLargeRepliesFailNobodyUnderAnOutputBufferLimit() {
    try (RedisServer server =
            RedisServer.startWithConfig("client-output-buffer-limit normal 8mb 0 0");
        FaultProxy proxy = FaultProxy.start(server);
        Subject subject =
            POOL.open(proxy.url(), PoolConfig.builder().maxTotal(2), socketTimeout(20_000))) {
      proxy.delay(ofMillis(50));
      for (int key = 0; key < 16; key++) {
        server.command("SETRANGE", "large" + key, "1999999", "x");
      }
      Function<String, Object> take =
          key -> subject.call(redis -> redis.eval("return redis.call('GETDEL', KEYS[1])", 1, key));
      var _ = take.apply("absent");
      beside(
          subject,
          () ->
              Threads.PLATFORM.run(
                  16, key -> assertThat((String) take.apply("large" + key)).hasSize(2_000_000)));
    }
  }

  @Test
  @SideBySide
  void repliesOverTheOutputBufferLimitFailNobody() {
    try (RedisServer server =
            RedisServer.startWithConfig("client-output-buffer-limit normal 8mb 0 0");
        FaultProxy proxy = FaultProxy.start(server);
        Subject subject =
            POOL.open(proxy.url(), PoolConfig.builder().maxTotal(2), socketTimeout(20_000))) {
      proxy.delay(ofMillis(50));
      // The limit is passed only if enough readers meet in one batch, on keys not yet known as
      // large.
      String passed = "overcoming of output buffer limits";
      for (int round = 0; round < 5 && !server.log().contains(passed); round++) {
        String prefix = "large" + round + ":";
        for (int key = 0; key < 16; key++) {
          server.command("SETRANGE", prefix + key, "1999999", "x");
        }
        beside(
            subject,
            () ->
                Threads.PLATFORM.run(
                    16, key -> assertThat(subject.get(prefix + key)).hasSize(2_000_000)));
      }
      assertThat(server.log()).contains(passed);
    }
  }

  @Test
  @SideBySide
  void commandsThatAProxyClosesTheConnectionForFailOnlyTheirCallers() throws IOException {
    throughAProxy(subject -> {
      for (int i = 0; i < 8; i++) {
        subject.assertFails(() -> subject.call(redis -> redis.scan("0")));
        subject.assertFails(() -> subject.call(redis -> redis.rename("a", "b")));
      }
    });
  }

  @Test
  @SideBySide
  void aFrozenShardFailsOnlyItsCallers() throws IOException {
    throughAProxy(subject -> {
      Future<Throwable> read = subject.startFailing(() -> subject.get(StrictPeer.FROZEN + "a"));
      subject.assertFails(() -> subject.set(StrictPeer.FROZEN + "b", "v"));
      assertThat(resultOf(read)).isInstanceOf(OutcomeUnknownException.class);
    });
  }

  @Test
  @SideBySide
  void aSlowSearchTravelsAlone() throws IOException {
    try (StrictPeer peer = new StrictPeer();
        Subject subject = POOL.open(peer.url(), PoolConfig.builder().maxTotal(4), plain())) {
      Bystanders crowd = new Bystanders(subject, 32);
      try (crowd) {
        crowd.awaitProgress();
        Threads.PLATFORM.run(16, _ -> subject.execute(vsim("quick")));
        Future<Throwable> slow =
            subject.startFailing(() -> subject.execute(vsim(StrictPeer.FROZEN)));
        assertThat(resultOf(slow)).isInstanceOf(OutcomeUnknownException.class);
      }
      assertThat(crowd.failures()).isEmpty();
      assertThat(peer.sharers()).contains("GET").doesNotContain("VSIM");
    }
  }

  private static CommandArguments vsim(String key) {
    return new CommandArguments(Protocol.Command.VSIM).addObjects(key, "ELE", "a");
  }

  private static DefaultJedisClientConfig.Builder plain() {
    return DefaultJedisClientConfig.builder().clientSetInfoConfig(ClientSetInfoConfig.DISABLED);
  }

  private static void throughAProxy(Consumer<Subject> mischief) throws IOException {
    try (StrictPeer peer = new StrictPeer();
        Subject subject = POOL.open(peer.url(), PoolConfig.builder().maxTotal(4), plain())) {
      beside(subject, () -> mischief.accept(subject));
    }
  }

  private static void beside(Subject subject, Runnable mischief) {
    Bystanders crowd = new Bystanders(subject, 32);
    try (crowd) {
      crowd.awaitProgress();
      crowd.awaitProgress();
      mischief.run();
      crowd.awaitProgress();
    }
    assertThat(crowd.failures()).isEmpty();
  }
}
