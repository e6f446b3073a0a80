package dev.carpool.lettuce;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisServer;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisReadOnlyException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.protocol.ProtocolVersion;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Execution(ExecutionMode.CONCURRENT)
class SharedHealingTest extends Fixture {
  private final RedisServer server = closing(RedisServer.start());
  private final FaultProxy proxy = closing(FaultProxy.start(server));

  @Test
  void aFrozenServerFailsCallsInTimeAndServesAfterTheThaw() {
    var connection = shared(server.url() + "?timeout=1500ms");
    var redis = connection.sync();
    long id = redis.clientId();
    server.freeze();

    assertThatThrownBy(() -> redis.incr("sent"))
        .isInstanceOf(RedisCommandTimeoutException.class)
        .hasMessageContaining("1500 ms")
        .hasCauseInstanceOf(OutcomeUnknownException.class);
    assertThatThrownBy(() -> redis.incr("held"))
        .isInstanceOf(RedisCommandTimeoutException.class)
        .hasCauseInstanceOf(CommandNotSentException.class)
        .hasMessageContaining("silent");

    server.thaw();
    eventually("shared, after a thaw", redis::ping);
    assertThat(redis.get("held")).isNull();
    assertThat(redis.get("sent")).isEqualTo("1");
    assertThat(redis.clientId()).isEqualTo(id);
  }

  @Test
  void anIdleBlackHoleIsNoticedWithoutTrafficAndTheDatabaseIsKept() {
    var redis = shared(proxy.url() + "/3").sync();
    long id = redis.clientId();
    redis.set("key", "three");
    proxy.blackHole();

    eventually("idle black hole", () -> assertThat(server.calls("select")).isEqualTo(2));
    assertThat(redis.get("key")).isEqualTo("three");
    assertThat(redis.clientId()).isNotEqualTo(id);
  }

  @Test
  void aBlackHoleIsLeftLongBeforeALongTimeoutAndTheReadIsRetried() throws Exception {
    var redis = shared(proxy.url() + "?timeout=60s").async();
    redis.set("key", "value").get();
    proxy.blackHole();

    var write = redis.incr("counter");
    var read = redis.get("key");

    eventually("black hole, long timeout", () -> assertThat(read.isDone()).isTrue());
    assertThat(read.get()).isEqualTo("value");
    assertThat(failureOf(write)).isInstanceOf(OutcomeUnknownException.class);
  }

  @Test
  void aLongBlockingCommandIsNoDeadPeerAndThoseBehindItWait() throws Exception {
    var redis = shared(proxy.url() + "?timeout=2s").async();
    long id = redis.clientId().get();

    var pop = redis.blpop(4.5, "empty");
    var behind = redis.incr("counter");

    assertThat(pop.get(20, SECONDS)).isNull();
    assertThat(behind.get(20, SECONDS)).isEqualTo(1);
    assertThat(redis.clientId().get()).isEqualTo(id);
  }

  @Test
  void commandsGatheredBehindUnansweredOnesGoOutOnTheNextSocket() throws Exception {
    var connection = shared(server.url() + "?timeout=60s");
    for (int quick = 0; quick < 3000; quick++) {
      connection.sync().ping();
    }
    var redis = connection.async();
    var pops = Stream.generate(() -> redis.blpop(30, "empty")).limit(20).toList();
    eventually("blocked", () -> assertThat(server.info("blocked_clients")).isEqualTo("1"));
    var gathered = redis.exists("empty");
    pops.forEach(pop -> pop.cancel(false));

    server.command("CLIENT", "KILL", "TYPE", "normal");
    assertThat(gathered.get(20, SECONDS)).isZero();
  }

  @Test
  void aBlockingCommandWithATimeoutEndsInABlackHole() {
    var redis = shared(proxy.url()).async();
    proxy.blackHole();

    var pop = redis.blpop(0.5, "empty");

    eventually("black hole, short block", () -> assertThat(pop.isDone()).isTrue());
    assertThat(failureOf(pop)).isInstanceOf(OutcomeUnknownException.class);
  }

  @Test
  void aLongScriptWithinTheUsersTimeoutIsLeftToFinish() {
    var redis = shared(server.url() + "?timeout=30s").sync();
    String sleepFourSeconds =
        "local t = redis.call('TIME')[1] + 4 while redis.call('TIME')[1] + 0 < t do end return 7";
    server.command("CONFIG", "SET", "busy-reply-threshold", "500");

    assertThat(redis.<Long>eval(sleepFourSeconds, ScriptOutputType.INTEGER)).isEqualTo(7);
  }

  @Test
  void aBlackHoleIsLeftThoughTheUserMayRunNoScript() throws Exception {
    server.command("ACL", "SETUSER", "default", "-@scripting");
    var redis = shared(proxy.url() + "?timeout=60s").async();

    proxy.blackHole();

    assertThat(redis.get("key").get(RECOVERY.toSeconds(), SECONDS)).isNull();
  }

  @Test
  void aDemotedPrimaryIsLeftForWhereTheAddressNowLeads() {
    RedisServer promoted = closing(RedisServer.start());
    var redis = shared(proxy.url()).sync();
    server.command("REPLICAOF", promoted.host(), "" + promoted.port());
    proxy.repoint(promoted);

    assertThatThrownBy(() -> redis.set("key", "old")).isInstanceOf(RedisReadOnlyException.class);
    eventually("demotion", () -> redis.set("key", "new"));

    assertThat(promoted.command("GET", "key")).isEqualTo("new");
  }

  @Test
  void aReplicaOnPurposeIsNotReconnectedForEachRefusedWrite() {
    RedisServer primary = closing(RedisServer.start());
    server.command("REPLICAOF", primary.host(), "" + primary.port());
    var redis = shared(proxy.url()).sync();

    long start = System.nanoTime();
    for (int i = 0; i < 300; i++) {
      assertThatThrownBy(() -> redis.set("key", "v")).isInstanceOf(RedisReadOnlyException.class);
    }

    // After the first few, the role is asked for every two seconds, each time on a new connection.
    int seconds = (int) Duration.ofNanos(System.nanoTime() - start).toSeconds();
    assertThat(proxy.acceptedConnections()).isLessThan(8 + seconds / 2);
  }

  @ParameterizedTest
  @EnumSource(ProtocolVersion.class)
  void aBlackHoledSubscriberSubscribesAgain(ProtocolVersion protocol) {
    ClientOptions options = ClientOptions.builder().protocolVersion(protocol).build();
    var client = closing(CarpoolClient.of(RedisURI.create(proxy.url()), options, null));
    var subscriber = client.lettuce().connectPubSub();
    Queue<String> heard = new ConcurrentLinkedQueue<>();
    subscriber.addListener(
        new RedisPubSubAdapter<>() {
          @Override
          public void message(String channel, String message) {
            heard.add(message);
          }
        });
    subscriber.sync().subscribe("news");
    long pings = server.calls("ping");
    eventually("idle PING", () -> assertThat(server.calls("ping")).isGreaterThan(pings));
    proxy.blackHole();

    eventually(
        "subscriber",
        () -> {
          server.command("PUBLISH", "news", "back");
          assertThat(heard).containsOnly("back");
        });
    assertThat(server.calls("subscribe")).isEqualTo(2);
  }
}
