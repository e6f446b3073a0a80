package dev.carpool.spring;

import static dev.carpool.spring.Apps.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.carpool.spring.Shop.People;
import dev.carpool.spring.Shop.Person;
import dev.carpool.spring.Shop.Service;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Threads;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.stream.StreamOffset;
import org.springframework.data.redis.core.ReactiveStringRedisTemplate;
import org.springframework.data.redis.core.RedisCallback;
import org.springframework.data.redis.core.RedisOperations;
import org.springframework.data.redis.core.ScanOptions;
import org.springframework.data.redis.core.SessionCallback;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.listener.ChannelTopic;
import org.springframework.data.redis.listener.RedisMessageListenerContainer;
import org.springframework.data.redis.stream.StreamMessageListenerContainer;
import org.springframework.session.Session;
import org.springframework.session.SessionRepository;
import reactor.core.publisher.Flux;

/** What applications do with Spring Data Redis, in a whole Boot application, on each path. */
@ParameterizedClass
@ValueSource(
    strings = {
      "lettuce",
      "lettuce unshared",
      "lettuce validated",
      "jedis",
      "jedis pool",
      "jedis pool unpooled"
    })
class FeaturesTest {
  private static final Apps APPS = new Apps();
  private static RedisServer server;
  private static ConfigurableApplicationContext app;
  private static StringRedisTemplate redis;

  @Parameter String path;

  @BeforeParameterizedClassInvocation
  static void start(String path) {
    server = APPS.closing(RedisServer.start());
    app =
        APPS.start(
            new SpringApplicationBuilder(Shop.class),
            path,
            ".url=" + server.url() + "/2",
            ".timeout=20s",
            ".lettuce.pool.max-wait=20s",
            ".jedis.pool.max-wait=20s");
    redis = app.getBean(StringRedisTemplate.class);
    server.command("SELECT", "2");
  }

  @AfterParameterizedClassInvocation
  static void stop() throws Exception {
    APPS.close();
  }

  @AfterEach
  void everyConnectionIsBack() {
    assertThat(app.getBean(CarpoolConnectionFactory.class).pools())
        .isNotEmpty()
        .allSatisfy(pool -> eventually("back", () -> assertThat(pool.stats().active()).isZero()));
  }

  @Test
  void manyThreadsGetTheirOwnReplies() {
    Threads.PLATFORM.run(
        32,
        caller -> {
          for (int i = 1; i <= 30; i++) {
            assertThat(redis.opsForValue().increment("count" + caller)).isEqualTo(i);
          }
        });

    assertThat(server.command("GET", "count7")).isEqualTo("30");
  }

  @Test
  void theReactiveTemplateIsThereForLettuceAlone() {
    var template = app.getBeanProvider(ReactiveStringRedisTemplate.class).getIfAvailable();
    assertThat(template != null).isEqualTo(path.startsWith("lettuce"));
    if (template != null) {
      Flux.range(0, 200)
          .flatMap(i -> template.opsForList().rightPush("reactive", "" + i), 32)
          .blockLast();

      assertThat(template.opsForList().range("reactive", 0, -1).count().block()).isEqualTo(200);
      assertThat(template.opsForList().leftPop("reactive", Apps.RECOVERY).block()).isNotNull();
    }
  }

  @Test
  void cacheable() {
    Service service = app.getBean(Service.class);
    int first = service.cached("key");

    eventually("cached", () -> assertThat(server.command("EXISTS", "numbers::key")).isEqualTo("1"));
    assertThat(service.cached("key")).isEqualTo(first);
  }

  @Test
  void transactionalCommitsOrDiscards() {
    Service service = app.getBean(Service.class);

    service.write("committed", false);
    assertThatThrownBy(() -> service.write("discarded", true)).hasMessage("roll back");

    assertThat(redis.opsForValue().multiGet(List.of("committed", "discarded")))
        .containsExactly("x", null);
  }

  @Test
  void aSessionCallbackSeesItsWatch() {
    assertThat(transaction(() -> {})).containsExactly(1L);
    assertThat(transaction(() -> server.command("SET", "watched", "10"))).isNullOrEmpty();

    assertThat(redis.opsForValue().get("watched")).isEqualTo("10");
  }

  @Test
  void anAbandonedSessionCommitsNothingAndLeavesNothing() {
    assertThatThrownBy(() ->
            session(operations -> {
              operations.multi();
              operations.opsForValue().set("abandoned", "x");
              throw new IllegalStateException("gave up");
            }))
        .hasMessage("gave up");

    assertThat(redis.opsForValue().get("abandoned")).isNull();
  }

  @Test
  void closingAConnectionEndsWhateverIsOpenOnIt() {
    List<Consumer<RedisConnection>> openers =
        List.of(
            RedisConnection::ping,
            RedisConnection::multi,
            RedisConnection::openPipeline,
            connection -> connection.watch(new byte[] {1}));
    for (Consumer<RedisConnection> opener : openers) {
      RedisConnection connection = redis.getRequiredConnectionFactory().getConnection();
      opener.accept(connection);
      connection.keyCommands().exists(new byte[] {1});
      assertThat(connection.isClosed()).isFalse();
      connection.close();

      assertThat(connection.isClosed()).isTrue();
      everyConnectionIsBack();
    }
  }

  @Test
  void pipelinesAndScans() {
    List<Object> results =
        redis.executePipelined(
            (RedisCallback<?>)
                connection -> {
                  for (int i = 0; i < 500; i++) {
                    connection
                        .stringCommands()
                        .incr(redis.getStringSerializer().serialize("p" + i));
                  }
                  return null;
                });

    assertThat(results).hasSize(500).containsOnly(1L);
    try (var keys = redis.scan(ScanOptions.scanOptions().match("p[0-9]*").count(50).build())) {
      assertThat(keys.stream().distinct()).hasSize(500);
    }
  }

  @Test
  void aBlockingPopTakesAPooledConnectionAndHoldsUpNobody() throws Exception {
    var pop = Threads.PLATFORM.submit(() -> redis.opsForList().leftPop("jobs", Apps.RECOVERY));
    eventually("blocked", () -> assertThat(server.info("blocked_clients")).isEqualTo("1"));
    assertThat(app.getBean(CarpoolConnectionFactory.class).pools().get(0).stats().active()).isOne();

    redis.opsForList().rightPush("jobs", "job");

    assertThat(pop.get()).isEqualTo("job");
  }

  @Test
  void aCancelledTaskStillReleasesItsLock() {
    redis.opsForValue().set("lock", "mine");

    Thread.currentThread().interrupt();
    // Lettuce throws, and sends the command all the same.
    var _ = catchThrowable(() -> redis.delete("lock"));

    assertThat(Thread.interrupted()).isTrue();
    eventually("released", () -> assertThat(server.command("EXISTS", "lock")).isEqualTo("0"));
  }

  @Test
  void repositories() {
    People people = app.getBean(People.class);
    people.save(new Person("1", "Oslo"));

    assertThat(people.findByCity("Oslo")).containsExactly(new Person("1", "Oslo"));
  }

  @Test
  void messageListenerContainers() throws Exception {
    Queue<String> heard = new ConcurrentLinkedQueue<>();
    RedisMessageListenerContainer container = new RedisMessageListenerContainer();
    container.setConnectionFactory(app.getBean(RedisConnectionFactory.class));
    container.setMaxSubscriptionRegistrationWaitingTime(Apps.RECOVERY.toMillis());
    container.afterPropertiesSet();
    container.addMessageListener(
        (message, pattern) -> heard.add(message.toString()), new ChannelTopic("news"));
    container.start();

    redis.convertAndSend("news", "hello");

    eventually("heard", () -> assertThat(heard).containsExactly("hello"));
    container.destroy();
  }

  @Test
  void streamListenerContainers() {
    Queue<String> heard = new ConcurrentLinkedQueue<>();
    var container =
        StreamMessageListenerContainer.create(
            app.getBean(RedisConnectionFactory.class),
            StreamMessageListenerContainer.StreamMessageListenerContainerOptions.builder()
                .pollTimeout(Duration.ofMillis(100))
                .build());
    var subscription =
        container.receive(
            StreamOffset.fromStart("events"), record -> heard.add(record.getValue().get("n")));
    container.start();

    redis.opsForStream().add("events", Map.of("n", "1"));
    redis.opsForStream().add("events", Map.of("n", "2"));

    eventually("heard", () -> assertThat(heard).containsExactly("1", "2"));
    container.stop();
    eventually("stopped", () -> assertThat(subscription.isActive()).isFalse());
  }

  @Test
  @SuppressWarnings("unchecked")
  void springSession() {
    SessionRepository<Session> sessions = app.getBean(SessionRepository.class);
    Session session = sessions.createSession();
    session.setAttribute("user", "ada");
    sessions.save(session);

    assertThat(sessions.findById(session.getId()).<String>getAttribute("user")).isEqualTo("ada");
  }

  private static List<Object> transaction(Runnable meanwhile) {
    return session(operations -> {
      operations.watch("watched");
      meanwhile.run();
      operations.multi();
      operations.opsForValue().increment("watched");
      return operations.exec();
    });
  }

  private static <T> T session(Function<RedisOperations<String, String>, T> body) {
    return redis.execute(
        new SessionCallback<T>() {
          @Override
          @SuppressWarnings("unchecked")
          public <K, V> T execute(RedisOperations<K, V> operations) {
            return body.apply((RedisOperations<String, String>) operations);
          }
        });
  }
}
