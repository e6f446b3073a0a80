package dev.carpool.jedis.faults;

import static dev.carpool.jedis.faults.Mode.patient;
import static dev.carpool.jedis.faults.Mode.trusting;
import static dev.carpool.jedis.faults.Waiting.eventually;
import static dev.carpool.jedis.faults.Waiting.pause;
import static dev.carpool.jedis.faults.Waiting.resultOf;
import static dev.carpool.jedis.faults.Waiting.within;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.carpool.Carpool;
import dev.carpool.PoolConfig;
import dev.carpool.jedis.CommandNotSentException;
import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisServer;
import java.net.ConnectException;
import java.util.concurrent.Future;
import org.awaitility.core.ThrowingRunnable;
import redis.clients.jedis.exceptions.JedisDataException;

/** Guarantee 4 while the server turns clients away: few connects, a named cause, and recovery. */
class UnavailableServerTest {
  @InEveryMode
  void aServerThatIsDownIsNamedAndMinIdleReturnsWithoutTraffic(Mode mode) {
    try (RedisServer server = RedisServer.start();
        Subject subject = mode.open(server.url(), PoolConfig.builder().minIdle(3)).warm(3)) {
      server.kill();
      eventually(() ->
          assertThatThrownBy(() -> subject.incr("n"))
              .isInstanceOf(CommandNotSentException.class)
              .hasMessageContaining("Connection refused")
              .hasRootCauseInstanceOf(ConnectException.class));
      server.restart();
      within(ofSeconds(1), () -> assertThat(server.clients()).isEqualTo(3));
      assertThat(subject.incr("n")).isOne();
    }
  }

  @InEveryMode
  void callersThatFailTogetherShareTheirConnects(Mode mode) {
    try (RedisServer server = RedisServer.start();
        FaultProxy proxy = FaultProxy.start(server);
        Subject subject = mode.open(proxy.url())) {
      proxy.refuseNew(true);
      proxy.cutAll();
      try (Bystanders callers = new Bystanders(subject, 30)) {
        eventually(() -> assertThat(callers.failures()).hasSizeGreaterThan(1000));
        // Stock makes one for each call.
        assertThat(proxy.acceptedConnections()).isLessThan(callers.failures().size());
        proxy.heal();
        callers.awaitProgress();
      }
    }
  }

  @InEveryMode
  void atMaxclientsLiveSocketsKeepServing(Mode mode) throws Exception {
    try (RedisServer server = RedisServer.start();
        Subject subject = mode.open(server.url(), trusting().maxWait(ofSeconds(30))).warm(2)) {
      server.command("CONFIG", "SET", "maxclients", "3");
      long start = System.nanoTime();
      mode.threads()
          .run(
              16,
              caller -> {
                for (int i = 1; i <= 20; i++) {
                  assertThat(subject.incr("n" + caller)).isEqualTo(i);
                }
              });

      try (AutoCloseable first = subject.pin();
          AutoCloseable second = subject.pin()) {
        subject
            .engine()
            .reconfigure(subject.engine().config().toBuilder().maxWait(ofSeconds(2)).build());
        subject
            .assertFails(() -> subject.get("k"))
            .isInstanceOf(CommandNotSentException.class)
            .hasMessageContaining("max number of clients");
        long seconds = NANOSECONDS.toSeconds(System.nanoTime() - start) + 1;
        assertThat(Long.parseLong(server.info("rejected_connections")))
            .isLessThan(16 + 4 * seconds);
        server.command("CONFIG", "SET", "maxclients", "100");
        within(ofSeconds(1), () -> assertThat(subject.get("n0")).isEqualTo("20"));
      }
    }
  }

  @InEveryMode
  void atMaxclientsACallWaitsForAPinnedSocket(Mode mode) throws Exception {
    assertWaitsForAPinnedSocket(mode, "CONFIG", "SET", "maxclients", "2");
  }

  @InEveryMode
  void afterAChangeOfPasswordACallWaitsForAPinnedSocket(Mode mode) throws Exception {
    assertWaitsForAPinnedSocket(mode, "ACL", "SETUSER", "app", "resetpass", ">other");
  }

  @InEveryMode
  void afterAChangeOfPasswordASocketOutlivesItsLifetime(Mode mode) {
    try (RedisServer server = RedisServer.start()) {
      server.command("ACL", "SETUSER", "app", "on", ">pw", "~*", "+@all");
      var client = Mode.socketTimeout(20_000).user("app").password("pw");
      try (Subject subject = mode.open(server.url(), trusting(), client).warm(1)) {
        server.command("ACL", "SETUSER", "app", "resetpass", ">other");
        Carpool<?> engine = subject.engine();
        engine.reconfigure(engine.config().toBuilder().maxLifetime(ofSeconds(1)).build());
        eventually(() -> assertThat(server.command("ACL", "LOG")).contains("auth"));
        pause(200);
        assertThat(subject.incr("n")).isOne();
      }
    }
  }

  private static void assertWaitsForAPinnedSocket(Mode mode, String... turnAway) throws Exception {
    try (RedisServer server = RedisServer.start()) {
      server.command("ACL", "SETUSER", "app", "on", ">pw", "~*", "+@all");
      var client = Mode.socketTimeout(20_000).user("app").password("pw");
      try (Subject subject = mode.open(server.url(), trusting().maxTotal(1), client).warm(1)) {
        server.command(turnAway);
        Future<Long> call;
        try (AutoCloseable _ = subject.pin()) {
          call = subject.start(() -> subject.incr("n"));
          pause(1500);
          assertThat(call).isNotDone();
        }
        assertThat(resultOf(call)).isOne();
        subject.assertAtRest();
      }
    }
  }

  @InEveryMode
  void aLoadingServerIsNamedAndKeepsItsSockets(Mode mode) {
    // The load takes 10 ms a key until the test ends the delay.
    try (RedisServer server =
            RedisServer.start(
                "--key-load-delay", "10000", "--loading-process-events-interval-bytes", "1024");
        Subject subject = mode.open(server.url(), patient(), Mode.socketTimeout(30_000))) {
      server.command("CONFIG", "SET", "rdbcompression", "no");
      server.command("DEBUG", "POPULATE", "5000", "key", "1024");
      server.command("SAVE");
      server.restart();
      ThrowingRunnable refused =
          () ->
              assertThatThrownBy(() -> subject.get("key:1"))
                  .isInstanceOf(JedisDataException.class)
                  .hasMessageStartingWith("LOADING");
      eventually(refused);
      long destroyed = subject.stats().destroyed();
      subject.engine().suspectAll();
      for (int i = 0; i < 10; i++) {
        eventually(refused);
      }
      server.command("CONFIG", "SET", "key-load-delay", "0");
      eventually(() -> assertThat(subject.get("key:1")).startsWith("value:1"));
      assertThat(subject.stats().destroyed()).isEqualTo(destroyed);
    }
  }

  @InEveryMode
  void whileAllSocketsArePinnedOnlyBatchingOpensASpareAndThatHealsToo(Mode mode) throws Exception {
    try (RedisServer server = RedisServer.start();
        FaultProxy proxy = FaultProxy.start(server);
        Subject subject = mode.open(proxy.url(), trusting().maxTotal(1)).warm(1)) {
      AutoCloseable pin = subject.pin();
      if (mode.batching()) {
        eventually(() -> subject.get("n"));
        server.command("CLIENT", "KILL", "ID", clientThatRead(server));
        assertThat(subject.get("n")).isNull();
        assertThat(subject.stats().sharing().spare()).isOne();
      } else {
        Carpool<?> engine = subject.engine();
        engine.reconfigure(engine.config().toBuilder().maxWait(ofSeconds(1)).build());
        subject.assertFails(() -> subject.get("n")).isInstanceOf(CommandNotSentException.class);
        assertThat(subject.stats().sharing().spare()).isZero();
        assertThat(subject.stats().created()).isOne();
      }
      pin.close();
      subject.assertAtRest();
    }
  }

  private static String clientThatRead(RedisServer server) {
    String line =
        server
            .command("CLIENT", "LIST")
            .lines()
            .filter(l -> l.contains("cmd=get"))
            .findAny()
            .orElseThrow();
    return line.substring("id=".length(), line.indexOf(' '));
  }
}
