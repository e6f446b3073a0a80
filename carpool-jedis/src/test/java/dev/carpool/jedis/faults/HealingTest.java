package dev.carpool.jedis.faults;

import static dev.carpool.jedis.faults.Mode.patient;
import static dev.carpool.jedis.faults.Mode.trusting;
import static dev.carpool.jedis.faults.Waiting.DEADLINE;
import static dev.carpool.jedis.faults.Waiting.SLACK;
import static dev.carpool.jedis.faults.Waiting.eventually;
import static dev.carpool.jedis.faults.Waiting.pause;
import static dev.carpool.jedis.faults.Waiting.resultOf;
import static dev.carpool.jedis.faults.Waiting.within;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.carpool.jedis.OutcomeUnknownException;
import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Threads;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.exceptions.JedisDataException;

/** Guarantee 4: dead, silent and demoted sockets are replaced without help. */
class HealingTest {
  @InEveryMode
  void serviceReturnsAfterOpenSocketsAreBlackHoled(Mode mode) {
    try (RedisServer server = RedisServer.start();
        FaultProxy proxy = FaultProxy.start(server);
        Subject subject = mode.open(proxy.url()).warm(8);
        Bystanders callers = new Bystanders(subject, 12)) {
      Future<Throwable> blocked = subject.startFailing(() -> subject.blpop(20, "list"));
      eventually(() -> assertThat(server.info("blocked_clients")).isEqualTo("1"));
      proxy.blackHole();
      long before = callers.rounds();
      within(ofSeconds(5), () -> assertThat(callers.rounds()).isGreaterThan(before + 24));
      assertThat(resultOf(blocked, DEADLINE.plus(SLACK)))
          .isInstanceOf(OutcomeUnknownException.class);
    }
  }

  @InEveryMode
  void oneSilentSocketCostsOneCall(Mode mode) {
    assertOnlyTheFirstCallFails(mode, FaultProxy::blackHole);
  }

  @InEveryMode
  void oneClosedSocketCostsOneCall(Mode mode) {
    assertOnlyTheFirstCallFails(mode, FaultProxy::cutAll);
  }

  private static void assertOnlyTheFirstCallFails(Mode mode, Consumer<FaultProxy> fault) {
    try (RedisServer server = RedisServer.start();
        FaultProxy proxy = FaultProxy.start(server);
        Subject subject = mode.open(proxy.url(), trusting().maxWait(ofSeconds(30))).warm(8)) {
      fault.accept(proxy);
      subject.assertFails(() -> subject.incr("lost")).isInstanceOf(OutcomeUnknownException.class);
      assertEveryCallWorks(mode, subject);
    }
  }

  @InEveryMode
  void noCallFailsAfterARestartAndASecondOfQuiet(Mode mode) {
    try (RedisServer server = RedisServer.start();
        Subject subject = mode.open(server.url(), patient()).warm(8)) {
      server.restart();
      pause(1000);
      assertEveryCallWorks(mode, subject);
    }
  }

  @InEveryMode
  void noCallFailsAfterTheServerClosedIdleSockets(Mode mode) {
    try (RedisServer server = RedisServer.start();
        Subject subject = mode.open(server.url(), patient()).warm(8)) {
      server.command("CONFIG", "SET", "timeout", "1");
      eventually(() -> assertThat(server.clients()).isZero());
      server.command("CONFIG", "SET", "timeout", "0");
      assertEveryCallWorks(mode, subject);
    }
  }

  @InEveryMode
  void noCallFailsAfterAMiddleboxDroppedIdleFlows(Mode mode) {
    try (RedisServer server = RedisServer.start();
        FaultProxy proxy = FaultProxy.start(server);
        Subject subject = mode.open(proxy.url(), patient()).warm(8)) {
      proxy.blackHole();
      pause(1000);
      assertEveryCallWorks(mode, subject);
    }
  }

  @InEveryMode
  void aBusyPoolPaysNoPing(Mode mode) {
    try (RedisServer server = RedisServer.start();
        Subject subject = mode.openPatient(server.url()).warm(1)) {
      long before = server.calls("ping");
      mode.threads()
          .run(
              1,
              caller -> {
                for (int i = 0; i < 300; i++) {
                  subject.incr("n");
                  pause(5);
                }
              });
      // A caller that the machine holds up for half a second does cause one.
      assertThat(server.calls("ping") - before).isLessThan(3);
    }
  }

  @InEveryMode
  void writesFollowTheAddressToTheNewPrimary(Mode mode) {
    try (RedisServer old = RedisServer.start();
        RedisServer successor = RedisServer.start();
        FaultProxy address = FaultProxy.start(old);
        Subject subject = mode.open(address.url(), patient()).warm(8)) {
      subject.set("k", "old");
      address.repoint(successor);
      demote(old, successor);
      within(ofSeconds(1), () -> subject.set("k", "new"));
      assertThat(successor.command("GET", "k")).isEqualTo("new");
      assertEveryCallWorks(mode, subject);
    }
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void theSpareSocketFollowsTheAddressToo() throws Exception {
    Mode mode = new Mode(false, true, Threads.PLATFORM);
    try (RedisServer old = RedisServer.start();
        RedisServer successor = RedisServer.start();
        FaultProxy address = FaultProxy.start(old);
        Subject subject = mode.open(address.url(), patient().maxTotal(1));
        AutoCloseable pin = subject.pin()) {
      subject.set("k", "old");
      address.repoint(successor);
      demote(old, successor);
      within(ofSeconds(1), () -> subject.set("k", "new"));
    }
  }

  @InEveryMode
  void aNameThatChangesLateIsLookedUpAgainAtALimitedRate(Mode mode) {
    try (RedisServer old = RedisServer.start();
        RedisServer successor = RedisServer.start()) {
      var target = new AtomicReference<>(old);
      var lookUps = new AtomicInteger();
      var client =
          DefaultJedisClientConfig.builder()
              .hostAndPortMapper(name -> {
                lookUps.incrementAndGet();
                return new HostAndPort(old.host(), target.get().port());
              });
      try (Subject subject = mode.open(old.url(), patient(), client).warm(1)) {
        ThrowingRunnable write =
            () -> subject.call(redis -> redis.eval("return redis.call('INCR', KEYS[1])", 1, "n"));
        eventually(write);
        demote(old, successor);
        lookUps.set(0);
        long start = System.nanoTime();
        within(
            ofSeconds(3),
            () -> {
              assertThatThrownBy(write::run).hasMessageContaining("READONLY");
              assertThat(lookUps).hasValueGreaterThanOrEqualTo(4);
            });
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(ofMillis(750));
        target.set(successor);
        within(ofSeconds(2), write);
      }
    }
  }

  @InEveryMode
  void aPoolAimedAtAReplicaDoesNotChurn(Mode mode) {
    try (RedisServer primary = RedisServer.start();
        RedisServer replica = RedisServer.start()) {
      demote(replica, primary);
      replica.command("ACL", "SETUSER", "app", "on", ">pw", "~*", "+@all", "-@dangerous");
      var client = Mode.socketTimeout(30_000).user("app").password("pw");
      try (Subject subject = mode.open(replica.url(), trusting(), client).warm(1)) {
        long before = Long.parseLong(replica.info("total_connections_received"));
        long start = System.nanoTime();
        for (int i = 0; i < 100; i++) {
          assertThatThrownBy(() -> subject.set("k", "v")).isInstanceOf(JedisDataException.class);
          pause(30);
        }
        assertThat(subject.stats().destroyed()).isZero();
        assertThat(Long.parseLong(replica.info("total_connections_received")) - before)
            .isLessThan(5 + Duration.ofNanos(System.nanoTime() - start).toSeconds() / 2);
      }
    }
  }

  private static void demote(RedisServer server, RedisServer primary) {
    server.command("REPLICAOF", primary.host(), Integer.toString(primary.port()));
  }

  private static void assertEveryCallWorks(Mode mode, Subject subject) {
    mode.threads()
        .run(
            12,
            caller -> {
              for (int i = 1; i <= 5; i++) {
                assertThat(subject.incr("n" + caller)).isEqualTo(i);
              }
            });
  }
}
