package dev.carpool.jedis.faults;

import static dev.carpool.jedis.faults.Mode.socketTimeout;
import static dev.carpool.jedis.faults.Mode.trusting;
import static dev.carpool.jedis.faults.Waiting.eventually;
import static dev.carpool.jedis.faults.Waiting.pause;
import static dev.carpool.jedis.faults.Waiting.resultOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.carpool.PoolConfig;
import dev.carpool.jedis.JedisCarpool;
import dev.carpool.testing.ChildJvm;
import dev.carpool.testing.DroppingAddress;
import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Stall;
import dev.carpool.testing.Threads;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.DefaultRedisCredentials;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.commands.ProtocolCommand;
import redis.clients.jedis.exceptions.JedisAccessControlException;

/** Guarantee 10: no timer of Carpool's own fails a call that stock Jedis completes. */
class NoOwnTimersTest {
  private static final Mode POOL = new Mode(false, true, Threads.PLATFORM);
  private static final Mode CLIENT = new Mode(true, true, Threads.VIRTUAL);

  @AutoClose private final RedisServer server = RedisServer.start();
  @AutoClose private final FaultProxy proxy = FaultProxy.start(server);

  @ParameterizedTest
  @SideBySide
  @ValueSource(ints = {10_000, 0})
  void aStallWithinTheTimeoutFailsNoCallAndRetiresNoSocket(int timeout) {
    try (Subject idle = POOL.open(server.url(), PoolConfig.builder(), socketTimeout(timeout));
        Subject empty = POOL.open(server.url(), PoolConfig.builder(), socketTimeout(timeout))) {
      idle.warm(8);
      pause(700);
      Stall stall = server.stall(ofSeconds(4));
      Future<Long> connecting = empty.start(() -> empty.incr("first"));
      Threads.PLATFORM.run(12, caller -> assertThat(idle.incr("n" + caller)).isOne());
      assertThat(resultOf(connecting)).isOne();
      stall.awaitEnd();
      assertThat(idle.stats().destroyed()).isZero();
    }
  }

  @ParameterizedTest
  @SideBySide
  @ValueSource(booleans = {true, false})
  void listenersOutlastAStallThatIsLongerThanTheTimeout(boolean batching)
      throws InterruptedException {
    BlockingQueue<String> heard = new LinkedBlockingQueue<>();
    JedisPubSub listener =
        new JedisPubSub() {
          @Override
          public void onSubscribe(String channel, int count) {
            heard.add(channel);
          }
        };
    try (Subject subject = new Mode(false, batching, Threads.PLATFORM).open(server.url()).warm(4)) {
      Future<List<String>> blockedBefore = subject.start(() -> subject.blpop(2, "a"));
      eventually(() -> assertThat(server.info("blocked_clients")).isEqualTo("1"));
      pause(600);
      Stall stall = server.stall(ofSeconds(7));
      // These find idle sockets, whose validation times out.
      Future<List<String>> blockedAfter = subject.start(() -> subject.blpop(1, "b"));
      Future<Throwable> subscriber = subject.startFailing(() -> subject.subscribe(listener, "c"));
      stall.awaitEnd();

      assertThat(resultOf(blockedBefore)).isNull();
      assertThat(resultOf(blockedAfter)).isNull();
      assertThat(heard.poll(20, SECONDS)).isEqualTo("c");
      listener.unsubscribe();
      assertThat(resultOf(subscriber)).isNull();
    }
  }

  @Test
  @SideBySide
  void twelveWorkersTakeTurnsOnEightSockets() {
    try (Subject subject = POOL.open(server.url())) {
      Threads.PLATFORM.run(12, _ -> assertThat(subject.blpop(3, "q")).isNull());
    }
  }

  @Test
  @SideBySide
  void pipelinesWaitAsLongAsThePoolMoves() {
    proxy.delay(ofMillis(100));
    try (Subject subject = CLIENT.open(proxy.url())) {
      Threads.VIRTUAL.run(
          300, _ -> subject.pipeline(pipeline -> List.of(pipeline.incr("n"), pipeline.get("n"))));
    }
    assertThat(server.command("GET", "n")).isEqualTo("300");
  }

  @Test
  @SideBySide
  void theFirstCallReachesADistantServerEvenWithCommonsPoolsShortMaxWait() {
    server.command("ACL", "SETUSER", "app", "on", ">pw", "~*", "+@all");
    proxy.delay(ofMillis(800));
    var client = DefaultJedisClientConfig.builder().user("app").password("pw").database(1);
    var config = PoolConfig.builder().maxWaitWhenExhausted(ofMillis(100));
    try (Subject subject = POOL.open(proxy.url(), config, client)) {
      assertThat(subject.incr("n")).isOne();
      pause(700);
      assertThat(subject.incr("n")).isEqualTo(2);
      assertThat(subject.stats().destroyed()).isZero();
    }
  }

  @Test
  @SideBySide
  void aSlowCredentialsProviderIsNoSilenceOfTheServer() {
    var client =
        DefaultJedisClientConfig.builder()
            .credentialsProvider(() -> {
              pause(5500);
              return new DefaultRedisCredentials(null, (char[]) null);
            });
    try (Subject subject = POOL.open(server.url(), PoolConfig.builder(), client)) {
      assertThat(subject.incr("n")).isOne();
    }
  }

  @Test
  @SideBySide
  void transfersThatMoveGoOnAndFailNoBystander() {
    String value = "x".repeat(30_000_000);
    server.command("SETRANGE", "large", "29999999", "x");
    proxy.throttle(5_000_000);
    try (Subject subject = POOL.open(proxy.url(), PoolConfig.builder().maxTotal(4));
        Bystanders crowd = new Bystanders(subject, 32)) {
      crowd.awaitProgress();
      Future<String> upload = subject.start(() -> subject.set("other", value));
      assertThat(subject.get("large")).hasSameSizeAs(value);
      assertThat(resultOf(upload)).isEqualTo("OK");
      assertThat(crowd.failures()).isEmpty();
    }
  }

  /** Stock has 8 of them at the server at once, which is well within the timeout. */
  @Test
  @SideBySide
  void slowCommandsAreNotBatchedPastTheTimeout() {
    // It holds the server as a script of 40 ms would, and spares the processor.
    ProtocolCommand nap = () -> "NAP".getBytes(UTF_8);
    try (RedisServer slow = RedisServer.startWithConfig("rename-command DEBUG NAP");
        RedisClient client = JedisCarpool.standalone(slow.url()).writeCommands("NAP").client()) {
      CommandArguments sleep = new CommandArguments(nap).addObjects("SLEEP", "0.04");
      client.executeCommand(sleep);
      // Quick commands would let batches grow again.
      for (int i = 0; i < 50; i++) {
        client.get("k");
      }
      Threads.VIRTUAL.run(150, _ -> client.executeCommand(sleep));
      assertThat(slow.calls("debug")).isEqualTo(151);
    }
  }

  @Test
  @SideBySide
  void anEarlierInterruptStopsNoCommandThatNeedsAValidationOrAConnect() {
    try (Subject subject = POOL.open(server.url())) {
      for (int i = 0; i < 2; i++) {
        Thread.currentThread().interrupt();
        try {
          subject.transaction(multi -> multi.incr("n"));
          subject.incr("n");
        } finally {
          assertThat(Thread.interrupted()).isTrue();
        }
        pause(700);
      }
    }
    assertThat(server.command("GET", "n")).isEqualTo("4");
  }

  @Test
  @SideBySide
  void noLimitRefusesAFloodOfCallers() {
    proxy.delay(ofMillis(100));
    try (Subject subject = CLIENT.open(proxy.url(), PoolConfig.builder(), socketTimeout(20_000))) {
      Threads.VIRTUAL.run(40_000, _ -> subject.incr("n"));
    }
    assertThat(server.command("GET", "n")).isEqualTo("40000");
  }

  @Test
  @SideBySide
  void callsFailWithoutAPauseWhileConnectsAreRefused() {
    try (Subject subject = POOL.open(server.url())) {
      server.kill();
      // With a pause of the back-off before each, these would take half a minute.
      Threads.PLATFORM.run(
          1,
          ofSeconds(10),
          _ -> {
            for (int i = 0; i < 100; i++) {
              assertThatThrownBy(() -> subject.get("k")).hasMessageContaining("refused");
            }
          });
      server.restart();
      assertThat(subject.incr("n")).isOne();
    }
  }

  @Test
  @SideBySide
  void aCallNeverGetsAnEarlierAttemptsError() {
    server.command("ACL", "SETUSER", "app", "on", ">right", "~*", "+@all");
    var password = new AtomicReference<String>();
    var client =
        DefaultJedisClientConfig.builder()
            .credentialsProvider(() -> new DefaultRedisCredentials("app", password.get()));
    try (Subject subject = POOL.open(server.url(), PoolConfig.builder(), client)) {
      for (int i = 1; i <= 30; i++) {
        password.set("wrong");
        subject.engine().retireAll();
        assertThatThrownBy(() -> subject.incr("n")).isInstanceOf(JedisAccessControlException.class);
        password.set("right");
        assertThat(subject.incr("n")).isEqualTo(i);
      }
    }
  }

  @Test
  @SideBySide
  void closingThePoolLetsADistantServersRepliesArrive() {
    Subject subject = POOL.open(proxy.url(), trusting());
    Future<Long> shared;
    Future<?> piped;
    try (subject) {
      subject.warm(2);
      proxy.delay(ofSeconds(1));
      shared = subject.start(() -> subject.incr("a"));
      piped = subject.start(() -> subject.pipeline(p -> List.of(p.incr("b"), p.incr("b"))));
      eventually(() -> assertThat(subject.stats().active()).isEqualTo(2));
      pause(100);
    }
    assertThat(resultOf(shared)).isOne();
    resultOf(piped);
  }

  @Test
  @SideBySide
  void anAddressThatDropsPacketsIsPassedOver(@TempDir Path directory) throws IOException {
    try (DroppingAddress dropping = DroppingAddress.start(server.port())) {
      String hosts = dropping.hostsFlag(directory, "redis.test", server.host());
      ChildJvm.run(List.of(hosts), ofSeconds(60), Connects.class, "redis.test:" + server.port());
    }
    assertThat(server.command("GET", "n")).isEqualTo("16");
  }

  /** Its connect timeout outlasts the test, and half of its connects try the bad address first. */
  static final class Connects {
    private Connects() {}

    public static void main(String[] url) {
      var client = socketTimeout(20_000).connectionTimeoutMillis(120_000);
      try (Subject subject = POOL.open(url[0], PoolConfig.builder(), client)) {
        for (int i = 0; i < 16; i++) {
          subject.engine().clear();
          subject.incr("n");
        }
      }
    }
  }

  @Test
  @SideBySide
  void aStoppedJvmLosesNoReply() {
    proxy.delay(ofMillis(20));
    try (ChildJvm child = ChildJvm.start(List.of(), Load.class, proxy.url())) {
      child.awaitLine("running", ofSeconds(60));
      for (int stop = 0; stop < 2; stop++) {
        child.freeze();
        pause(5000);
        child.thaw();
        pause(1000);
      }
      child.tell("end");
      child.awaitSuccess(ofSeconds(60));
    }
  }

  /** Keeps callers busy until it is told to end, and fails if any call did. */
  static final class Load {
    private Load() {}

    public static void main(String[] url) throws IOException {
      try (Subject subject = POOL.open(url[0]).warm(8);
          Bystanders crowd = new Bystanders(subject, 64)) {
        crowd.awaitProgress();
        System.out.println("running");
        System.in.read();
        assertThat(crowd.failures()).isEmpty();
      }
    }
  }

  @Test
  @SideBySide
  void closingThePoolLetsAPipelineReadItsLastReply() {
    try (Subject subject = POOL.open(server.url(), trusting())) {
      subject.onConnection(connection -> {
        connection.sendCommand(Protocol.Command.INCR, "n");
        connection.sendCommand(Protocol.Command.INCR, "n");
        assertThat(connection.getOne()).isEqualTo(1L);
        Future<Throwable> closing = subject.startFailing(subject::close);
        pause(300);
        assertThat(connection.getOne()).isEqualTo(2L);
        assertThat(resultOf(closing)).isNull();
      });
    }
  }
}
