package dev.carpool.spring;

import static dev.carpool.spring.Apps.eventually;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.connection.Message;
import org.springframework.data.redis.connection.MessageListener;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.SubscriptionListener;
import org.springframework.data.redis.connection.stream.Consumer;
import org.springframework.data.redis.connection.stream.MapRecord;
import org.springframework.data.redis.connection.stream.ReadOffset;
import org.springframework.data.redis.connection.stream.StreamOffset;
import org.springframework.data.redis.core.RedisTemplate;
import org.springframework.data.redis.listener.ChannelTopic;
import org.springframework.data.redis.listener.RedisMessageListenerContainer;
import org.springframework.data.redis.serializer.RedisSerializer;
import org.springframework.data.redis.stream.StreamListener;
import org.springframework.data.redis.stream.StreamMessageListenerContainer;
import org.springframework.data.redis.stream.StreamMessageListenerContainer.StreamMessageListenerContainerOptions;
import org.springframework.session.data.redis.RedisIndexedSessionRepository;
import org.springframework.session.events.SessionExpiredEvent;

/** Spring's listener containers with their default settings, under which one error is the last. */
class ListenersTest {
  private static final List<String> PATHS =
      List.of("lettuce", "lettuce unpooled", "jedis", "jedis pool");

  @AutoClose private final Apps apps = new Apps();
  private final RedisServer server =
      apps.closing(
          RedisServer.start(
              "--appendonly", "yes", "--appendfsync", "no", "--notify-keyspace-events", "Egx"));
  private final FaultProxy proxy = apps.closing(FaultProxy.start(server));

  private final Queue<Throwable> errors = new ConcurrentLinkedQueue<>();
  private final List<Queue<String>> heard = new ArrayList<>();
  private final List<String> sent = new ArrayList<>();

  private RedisConnectionFactory factory(String path) {
    return apps.start(path, ".url=" + proxy.url()).getBean(RedisConnectionFactory.class);
  }

  /** Starts listeners on the stream "events", every other one in a consumer group of its own. */
  private void listenToStream(String path, int listeners, Duration pollTimeout) {
    var container =
        StreamMessageListenerContainer.create(
            factory(path),
            StreamMessageListenerContainerOptions.builder()
                .pollTimeout(pollTimeout)
                .errorHandler(errors::add)
                .build());
    for (int i = 0; i < listeners; i++) {
      Queue<String> entries = new ConcurrentLinkedQueue<>();
      heard.add(entries);
      StreamListener<String, MapRecord<String, String, String>> listener =
          entry -> entries.add(String.valueOf(entry.getValue().get("what")));
      if (i % 2 == 0) {
        container.receive(StreamOffset.fromStart("events"), listener);
      } else {
        String group = "group" + heard.size();
        server.command("XGROUP", "CREATE", "events", group, "0", "MKSTREAM");
        container.receiveAutoAck(
            Consumer.from(group, "worker"),
            StreamOffset.create("events", ReadOffset.lastConsumed()),
            listener);
      }
    }
    container.start();
    apps.closing(container::stop);
  }

  private void assertAllHear(String what) {
    sent.add(what);
    server.command("XADD", "events", "*", "what", what);
    eventually(
        what,
        () -> {
          assertThat(errors).isEmpty();
          assertThat(heard).allSatisfy(one -> assertThat(one).containsExactlyElementsOf(sent));
        });
  }

  private void awaitBlocked(int clients) {
    eventually("blocked", () -> assertThat(server.info("blocked_clients")).isEqualTo("" + clients));
  }

  @Test
  void moreStreamListenersThanConnectionsAllOutliveAFreeze() throws Exception {
    PATHS.forEach(path -> listenToStream(path, 12, Duration.ofSeconds(2)));
    assertAllHear("start");
    Thread.sleep(Duration.ofSeconds(3));
    assertAllHear("a quiet time");
    awaitBlocked(8 + 12 + 8 + 8);

    server.freeze();
    Thread.sleep(Duration.ofSeconds(6));
    server.thaw();

    assertAllHear("freeze");
  }

  /** Stock Jedis loses its listeners to these, and so may Carpool. */
  @Test
  void lettucesStreamListenersOutliveAResetAndARestart() throws Exception {
    listenToStream("lettuce", 10, Duration.ofSeconds(1));
    listenToStream("lettuce unpooled", 2, Duration.ofSeconds(10));
    assertAllHear("start");

    awaitBlocked(8 + 2);
    proxy.resetAll();
    Thread.sleep(500);
    assertAllHear("reset");

    awaitBlocked(8 + 2);
    server.kill();
    Thread.sleep(Duration.ofSeconds(4));
    // A LOADING reply would end a listener, on stock too.
    proxy.refuseNew(true);
    server.restart();
    eventually("loaded", () -> assertThat(server.info("loading")).isEqualTo("0"));
    proxy.refuseNew(false);
    assertAllHear("restart");
  }

  private RedisMessageListenerContainer container(RedisConnectionFactory factory) {
    RedisMessageListenerContainer container = new RedisMessageListenerContainer();
    container.setConnectionFactory(factory);
    container.setMaxSubscriptionRegistrationWaitingTime(Apps.RECOVERY.toMillis());
    container.afterPropertiesSet();
    apps.closing(container::destroy);
    return container;
  }

  @Test
  void aStallLosesNoMessageAndNoSessionExpiry() {
    Queue<String> expired = new ConcurrentLinkedQueue<>();
    List<RedisIndexedSessionRepository> repositories = new ArrayList<>();
    for (String path : PATHS) {
      RedisConnectionFactory factory = factory(path);
      RedisTemplate<String, Object> template = new RedisTemplate<>();
      template.setConnectionFactory(factory);
      template.setKeySerializer(RedisSerializer.string());
      template.setHashKeySerializer(RedisSerializer.string());
      template.afterPropertiesSet();
      RedisIndexedSessionRepository sessions = new RedisIndexedSessionRepository(template);
      sessions.setRedisKeyNamespace("sessions" + repositories.size());
      sessions.setDefaultMaxInactiveInterval(Duration.ofSeconds(3));
      sessions.setApplicationEventPublisher(event -> {
        if (event instanceof SessionExpiredEvent expiry) {
          expired.add(expiry.getSessionId());
        }
      });
      repositories.add(sessions);
      Queue<String> messages = new ConcurrentLinkedQueue<>();
      heard.add(messages);
      RedisMessageListenerContainer container = container(factory);
      container.addMessageListener(sessions, new ChannelTopic(sessions.getSessionExpiredChannel()));
      container.addMessageListener(
          (message, _) -> messages.add(message.toString()), new ChannelTopic("news"));
      container.start();
    }
    List<String> ids = new ArrayList<>();
    for (var sessions : repositories) {
      var session = sessions.createSession();
      sessions.save(session);
      ids.add(session.getId());
    }
    List<String> news = IntStream.range(0, 100).mapToObj(Integer::toString).toList();

    server.stall(Duration.ofSeconds(5));
    news.forEach(message -> server.command("PUBLISH", "news", message));

    eventually(
        "heard",
        () -> {
          assertThat(heard)
              .allSatisfy(one -> assertThat(one).containsExactlyInAnyOrderElementsOf(news));
          assertThat(expired).containsExactlyInAnyOrderElementsOf(ids);
        });
  }

  private static final class Unsubscriptions implements MessageListener, SubscriptionListener {
    final Semaphore confirmed = new Semaphore(0);

    @Override
    public void onMessage(Message message, byte @Nullable [] pattern) {}

    @Override
    public void onChannelUnsubscribed(byte[] channel, long count) {
      confirmed.release();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void stoppingAContainerTellsItsListenersAndLeavesNoSubscriber(String path) throws Exception {
    RedisMessageListenerContainer container = container(factory(path));
    Unsubscriptions listener = new Unsubscriptions();
    container.addMessageListener(listener, new ChannelTopic("news"));
    proxy.delay(Duration.ofMillis(10));

    for (int round = 0; round < 10; round++) {
      container.start();
      container.stop();
      assertThat(listener.confirmed.tryAcquire(5, SECONDS)).as("round %d", round).isTrue();
    }

    eventually("closed", () -> assertThat(server.clients()).isLessThan(3));
    assertThat(server.command("PUBLISH", "news", "anyone")).isEqualTo("0");
  }
}
