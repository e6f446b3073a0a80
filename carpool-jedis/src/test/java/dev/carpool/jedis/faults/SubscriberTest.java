package dev.carpool.jedis.faults;

import static dev.carpool.jedis.faults.Waiting.eventually;
import static dev.carpool.jedis.faults.Waiting.pause;
import static dev.carpool.jedis.faults.Waiting.resultOf;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.carpool.PoolConfig;
import dev.carpool.jedis.JedisCarpool;
import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Threads;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.exceptions.JedisConnectionException;

/** A subscriber learns that its socket is dead, and never sees the PINGs that find it out. */
@SuppressWarnings("deprecation") // JedisPool is under test.
@Execution(ExecutionMode.CONCURRENT)
class SubscriberTest {
  @AutoClose private final RedisServer server = RedisServer.start();
  @AutoClose private final FaultProxy proxy = FaultProxy.start(server);
  @AutoClose private RedisClient client = JedisCarpool.standalone(proxy.url()).client();
  private final BlockingQueue<String> events = new LinkedBlockingQueue<>();
  private final JedisPubSub listener =
      new JedisPubSub() {
        @Override
        public void onSubscribe(String channel, int count) {
          events.add("+" + channel);
        }

        @Override
        public void onMessage(String channel, String message) {
          events.add(message);
        }

        @Override
        public void onPong(String echo) {
          events.add("pong " + echo);
        }
      };

  @Test
  void aBlackHoleEndsTheSubscriptionEvenWithNoSocketTimeout() throws Exception {
    configure(DefaultJedisClientConfig.builder().socketTimeoutMillis(0));
    Future<Throwable> end = subscribe();
    proxy.blackHole();

    assertThat(resultOf(end, Duration.ofSeconds(5).plus(Waiting.SLACK)))
        .isInstanceOf(JedisConnectionException.class)
        .hasMessageContaining("a new connection works");
    Future<Throwable> again = subscribe();
    assertHears();
    assertThat(again).isNotDone();
  }

  @Test
  void aBlackHoleIsNoticedWhileAReplicaRefusesWrites() throws Exception {
    try (RedisServer primary = RedisServer.start()) {
      server.command("REPLICAOF", primary.host(), Integer.toString(primary.port()));
      Future<Throwable> end = subscribe();
      proxy.blackHole();

      await()
          .atMost(Duration.ofSeconds(5).plus(Waiting.SLACK))
          .pollInterval(Duration.ofMillis(5))
          .until(() -> catchThrowable(() -> client.incr("refused")) != null && end.isDone());

      assertThat(resultOf(end)).hasMessageContaining("a new connection works");
    }
  }

  @Test
  void aFrozenServerKeepsItsSubscriber() throws Exception {
    Future<Throwable> end = subscribe();
    server.freeze();
    pause(7000);
    server.thaw();
    awaitPings(2);

    assertHears();
    listener.unsubscribe();
    assertThat(resultOf(end)).isNull();
  }

  @ParameterizedTest
  @EnumSource(names = {"RESP2", "RESP3"})
  void onlyItsOwnPongReachesTheSubscriber(RedisProtocol protocol) throws Exception {
    configure(DefaultJedisClientConfig.builder().protocol(protocol));
    Future<Throwable> end = subscribe();
    awaitPings(1);
    // Jedis expects the pong only once it has sent the PING, so the pong must wait until then.
    server.freeze();
    listener.ping("mine");
    server.thaw();

    assertThat(events.poll(20, SECONDS)).isEqualTo("pong mine");
    assertHears();
    assertThat(end).isNotDone();
  }

  @Test
  void aForbiddenPingIsNoErrorOfTheSubscriberButAForbiddenChannelIs() throws Exception {
    server.command("ACL", "SETUSER", "reader", "on", ">secret", "+@pubsub", "&news");
    configure(DefaultJedisClientConfig.builder().user("reader").password("secret"));
    Future<Throwable> end = subscribe();
    server.command("ACL", "LOG", "RESET");
    eventually(() -> assertThat(server.command("ACL", "LOG")).contains("ping"));
    assertHears();

    listener.subscribe("secrets");
    assertThat(resultOf(end)).hasMessageContaining("NOPERM").hasMessageContaining("channel");
  }

  @Test
  void pongsDoNotProlongTheBlockingTimeout() throws Exception {
    client.close();
    client =
        JedisCarpool.standalone(proxy.url())
            .config(PoolConfig.builder().maxWait(Duration.ofHours(1)).build())
            .clientConfig(
                DefaultJedisClientConfig.builder().blockingSocketTimeoutMillis(4000).build())
            .client();

    assertThat(resultOf(subscribe())).hasRootCauseInstanceOf(SocketTimeoutException.class);
  }

  @Test
  void aBlockingCommandAfterTheSubscriptionIsLeftAlone() throws Exception {
    var impatient = DefaultJedisClientConfig.builder().socketTimeoutMillis(1000).build();
    try (JedisPool pool =
            JedisCarpool.standalone(proxy.url()).clientConfig(impatient).batching(false).pool();
        Jedis jedis = pool.getResource()) {
      Future<Throwable> end = listen(() -> jedis.subscribe(listener, "news"));
      listener.unsubscribe();
      assertThat(resultOf(end)).isNull();

      assertThat(jedis.blpop(6, "nothing")).isNull();
    }
  }

  @Test
  void repliesStayInStepOnTheSocketOfAnEndedSubscription() throws Exception {
    try (JedisPool pool = JedisCarpool.standalone(proxy.url()).batching(false).pool();
        Jedis jedis = pool.getResource()) {
      Future<Throwable> end = listen(() -> jedis.subscribe(listener, "news"));
      assertHears();
      awaitPings(1);
      assertHears();
      listener.unsubscribe();
      assertThat(resultOf(end)).isNull();

      assertThat(jedis.waitReplicas(0, 100)).isZero();
      assertThat(jedis.incrBy("count", 100)).isEqualTo(100);
    }
  }

  @Test
  void silentSubscribersShareOneProbe() throws Exception {
    for (int i = 0; i < 8; i++) {
      JedisPubSub another = new JedisPubSub() {};
      var _ = Threads.PLATFORM.submit(() -> catchThrowable(() -> client.subscribe(another, "x")));
      eventually(() -> assertThat(another.isSubscribed()).isTrue());
    }
    int before = proxy.acceptedConnections();
    server.freeze();
    eventually(() -> assertThat(proxy.acceptedConnections()).isGreaterThan(before));
    pause(500);

    assertThat(proxy.acceptedConnections() - before).isLessThan(4);
    server.thaw();
  }

  private void configure(DefaultJedisClientConfig.Builder config) {
    client.close();
    client = JedisCarpool.standalone(proxy.url()).clientConfig(config.build()).client();
  }

  private Future<Throwable> subscribe() throws InterruptedException {
    return listen(() -> client.subscribe(listener, "news"));
  }

  private Future<Throwable> listen(Runnable subscribe) throws InterruptedException {
    Future<Throwable> end = Threads.PLATFORM.submit(() -> catchThrowable(subscribe::run));
    assertThat(events.poll(20, SECONDS)).isEqualTo("+news");
    return end;
  }

  private void awaitPings(int count) {
    long before = server.calls("ping");
    eventually(() -> assertThat(server.calls("ping")).isGreaterThanOrEqualTo(before + count));
  }

  private void assertHears() throws InterruptedException {
    server.command("PUBLISH", "news", "hello");
    assertThat(events.poll(20, SECONDS)).isEqualTo("hello");
  }
}
