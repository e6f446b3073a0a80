package dev.carpool.comparison.app;

import static dev.carpool.launcher.ReservedPort.HOST;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.carpool.spring.CarpoolConnectionFactory;
import dev.carpool.testing.SentinelGroup;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.task.VirtualThreadTaskExecutor;
import org.springframework.data.redis.ClusterRedirectException;
import org.springframework.data.redis.connection.ClusterCommandExecutionFailureException;
import org.springframework.data.redis.connection.MessageListener;
import org.springframework.data.redis.connection.ReactiveRedisConnectionFactory;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.stream.MapRecord;
import org.springframework.data.redis.connection.stream.ReadOffset;
import org.springframework.data.redis.connection.stream.StreamOffset;
import org.springframework.data.redis.core.ReactiveStringRedisTemplate;
import org.springframework.data.redis.core.RedisCallback;
import org.springframework.data.redis.core.RedisOperations;
import org.springframework.data.redis.core.SessionCallback;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.listener.ChannelTopic;
import org.springframework.data.redis.listener.RedisMessageListenerContainer;
import org.springframework.data.redis.listener.Topic;
import org.springframework.data.redis.stream.StreamListener;
import org.springframework.data.redis.stream.StreamMessageListenerContainer;
import org.springframework.data.redis.stream.StreamMessageListenerContainer.StreamMessageListenerContainerOptions;
import org.springframework.data.redis.stream.StreamMessageListenerContainer.StreamReadRequest;
import org.springframework.data.redis.stream.StreamReceiver;
import org.springframework.data.redis.stream.StreamReceiver.StreamReceiverOptions;
import reactor.core.Disposable;
import reactor.core.Disposables;

/** A Boot service, with the starter turned on or off, and Spring's listener containers. */
public final class BootApplication implements Application {
  /** In place of Spring's 5 s, so that a scenario need not wait as long for stock to recover. */
  private static final Duration RESUBSCRIBE_AFTER = Duration.ofMillis(200);

  private static final Duration POLL_TIMEOUT = Duration.ofSeconds(1);

  @EnableAutoConfiguration
  static class Service {}

  private final AnnotationConfigApplicationContext context =
      new AnnotationConfigApplicationContext();
  private final Executor executor = new VirtualThreadTaskExecutor();
  private final List<RedisMessageListenerContainer> containers = new CopyOnWriteArrayList<>();
  private final StreamMessageListenerContainer<String, MapRecord<String, String, String>> streams;
  private final Disposable.Composite receivers = Disposables.composite();
  private final RedisConnectionFactory factory;
  private final StringRedisTemplate redis;
  private final Settings settings;

  BootApplication(Side side, Settings settings, String driver, boolean pooled) {
    this.settings = settings;
    Map<String, Object> properties = new HashMap<>();
    properties.put("carpool.enabled", side == Side.CARPOOL);
    properties.put("spring.data.redis.client-type", driver);
    properties.put("spring.data.redis." + driver + ".pool.enabled", pooled);
    properties.put(
        "spring.data.redis." + driver + ".pool.max-wait", side.poolConfig().getMaxWaitDuration());
    properties.put("spring.data.redis.repositories.enabled", false);
    connection(settings)
        .forEach((name, value) -> properties.put("spring.data.redis." + name, value));
    context
        .getEnvironment()
        .getPropertySources()
        .addFirst(new MapPropertySource("app", properties));
    context.register(Service.class);
    context.refresh();

    factory = context.getBean(RedisConnectionFactory.class);
    if ((factory instanceof CarpoolConnectionFactory) != (side == Side.CARPOOL)) {
      throw new IllegalStateException(side + " got a " + factory.getClass().getName());
    }
    redis = context.getBean(StringRedisTemplate.class);

    streams =
        StreamMessageListenerContainer.create(
            factory,
            StreamMessageListenerContainerOptions.builder()
                .executor(executor)
                .pollTimeout(POLL_TIMEOUT)
                .build());
    streams.start();
  }

  private static Map<String, Object> connection(Settings settings) {
    String nodes = settings.ports().stream().map(port -> HOST + ":" + port).collect(joining(","));
    Map<String, Object> properties =
        new HashMap<>(
            switch (settings.topology()) {
              case STANDALONE -> Map.of("host", HOST, "port", settings.ports().getFirst());
              case SENTINEL ->
                  Map.of("sentinel.master", SentinelGroup.NAME, "sentinel.nodes", nodes);
              case CLUSTER -> Map.of("cluster.nodes", nodes);
            });
    properties.put("database", settings.database());
    if (settings.login() != null) {
      properties.put("username", settings.login().user());
      properties.put("password", settings.login().password());
    }
    if (settings.timeout() != null) {
      properties.put("timeout", settings.timeout().toMillis() + "ms");
    }
    return properties;
  }

  @Override
  public @Nullable String get(String key) {
    return redis.opsForValue().get(key);
  }

  @Override
  public void set(String key, String value) {
    redis.opsForValue().set(key, value);
  }

  @Override
  public void increment(String key, String field) {
    redis.opsForHash().increment(key, field, 1);
  }

  @Override
  public void incrementInTransaction(String key, String field) {
    List<Object> replies =
        redis.execute(
            new SessionCallback<List<Object>>() {
              @Override
              public <K, V> List<Object> execute(RedisOperations<K, V> bound) {
                redis.watch(key + ":watched");
                redis.multi();
                increment(key, field);
                return redis.exec();
              }
            });
    if (replies.isEmpty()) {
      throw new IllegalStateException("EXEC was aborted");
    }
  }

  @Override
  public List<String> getAll(List<String> keys) {
    if (settings.isCluster()) {
      return getAllFromCluster(keys);
    }
    RedisCallback<Object> gets =
        connection -> {
          keys.forEach(key -> connection.stringCommands().get(key.getBytes(UTF_8)));
          return null;
        };
    return redis.executePipelined(gets).stream().map(String.class::cast).toList();
  }

  /** Spring's MGET follows no redirection, on either side, and chance decides who meets one. */
  private List<String> getAllFromCluster(List<String> keys) {
    try {
      return redis.opsForValue().multiGet(keys);
    } catch (ClusterCommandExecutionFailureException e) {
      if (!e.contains(ClusterRedirectException.class)) {
        throw e;
      }
      return keys.stream().map(this::get).toList();
    }
  }

  @Override
  public String custom(String command, String key, String... arguments) {
    byte[][] words =
        Stream.concat(Stream.of(key), Stream.of(arguments))
            .map(word -> word.getBytes(UTF_8))
            .toArray(byte[][]::new);
    RedisCallback<Object> call = connection -> connection.execute(command, words);
    return new String((byte[]) redis.execute(call), UTF_8);
  }

  @Override
  public @Nullable String pop(String key, int seconds) {
    return redis.opsForList().leftPop(key, Duration.ofSeconds(seconds));
  }

  @Override
  public void subscribe(String channel, Consumer<String> listener) {
    listen(
        (message, _) -> listener.accept(new String(message.getBody(), UTF_8)),
        List.of(ChannelTopic.of(channel)));
  }

  /** Hears the value of each entry of a stream. By Spring's default, any error ends that. */
  public void readStream(String key, Consumer<String> listener, Consumer<Throwable> ended) {
    var request =
        StreamReadRequest.builder(StreamOffset.fromStart(key)).errorHandler(ended::accept);
    streams.register(request.build(), valuesTo(listener));
  }

  /** As {@link #readStream}, as a member of a consumer group. */
  public void readStreamInGroup(
      String key, String group, Consumer<String> listener, Consumer<Throwable> ended) {
    var request =
        StreamReadRequest.builder(StreamOffset.create(key, ReadOffset.lastConsumed()))
            .consumer(org.springframework.data.redis.connection.stream.Consumer.from(group, "only"))
            .autoAcknowledge(true)
            .errorHandler(ended::accept);
    streams.register(request.build(), valuesTo(listener));
  }

  /** As {@link #increment}, through the reactive template. */
  public void incrementReactively(String key, String field) {
    context
        .getBean(ReactiveStringRedisTemplate.class)
        .opsForHash()
        .increment(key, field, 1)
        .block();
  }

  /** As {@link #readStream}, through the reactive receiver, which any error ends too. */
  public void receiveStream(String key, Consumer<String> listener, Consumer<Throwable> ended) {
    var options = StreamReceiverOptions.builder().pollTimeout(POLL_TIMEOUT).build();
    receivers.add(
        StreamReceiver.create((ReactiveRedisConnectionFactory) factory, options)
            .receive(StreamOffset.fromStart(key))
            .subscribe(valuesTo(listener)::onMessage, ended));
  }

  /** Starts Spring Session, and hears the label of each session that expires. */
  public Sessions sessions(String namespace, Consumer<String> expired) {
    var sessions = new Sessions(factory, namespace, settings.database(), expired);
    listen(sessions.listener(), sessions.topics());
    return sessions;
  }

  private void listen(MessageListener listener, List<Topic> topics) {
    var container = new RedisMessageListenerContainer();
    containers.add(container);
    container.setConnectionFactory(factory);
    container.setTaskExecutor(executor);
    container.setRecoveryInterval(RESUBSCRIBE_AFTER.toMillis());
    container.setMaxSubscriptionRegistrationWaitingTime(Duration.ofSeconds(30).toMillis());
    container.addMessageListener(listener, topics);
    container.afterPropertiesSet();
    container.start();
  }

  private static StreamListener<String, MapRecord<String, String, String>> valuesTo(
      Consumer<String> listener) {
    return entry -> entry.getValue().values().forEach(listener);
  }

  @Override
  public void close() {
    try (context) {
      receivers.dispose();
      streams.stop();
      containers.forEach(RedisMessageListenerContainer::stop);
    }
  }
}
