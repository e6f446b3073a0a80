package dev.carpool.bench.driver;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.carpool.testing.SentinelGroup;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.task.SyncTaskExecutor;
import org.springframework.data.redis.core.RedisOperations;
import org.springframework.data.redis.core.SessionCallback;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.data.redis.listener.ChannelTopic;
import org.springframework.data.redis.listener.RedisMessageListenerContainer;

/** The {@code StringRedisTemplate} of a Boot application, with the starter on or off. */
public final class TemplateDriver implements FullDriver {

  private final ConfigurableApplicationContext application;
  private final StringRedisTemplate template;
  private final Map<String, RedisScript<String>> scripts = new ConcurrentHashMap<>();

  /** Starts the application on the client type {@code jedis} or {@code lettuce}. */
  public TemplateDriver(Endpoint at, String clientType, boolean carpool) {
    application =
        new SpringApplicationBuilder(Application.class)
            .properties(
                "spring.main.banner-mode=off",
                "carpool.enabled=" + carpool,
                "spring.data.redis.client-type=" + clientType,
                "spring.data.redis.client-name=" + at.clientName(),
                "spring.data.redis.ssl.enabled=" + at.tls())
            .properties(address(at))
            .run();
    template = application.getBean(StringRedisTemplate.class);
    String factory = template.getRequiredConnectionFactory().getClass().getName();
    if (factory.startsWith("dev.carpool.") != carpool) {
      throw new IllegalStateException("carpool.enabled=" + carpool + " gave a " + factory);
    }
  }

  @Override
  public @Nullable String get(String key) {
    return template.opsForValue().get(key);
  }

  @Override
  public String set(String key, String value) {
    // Spring hides the status reply, and throws if it is an error.
    template.opsForValue().set(key, value);
    return "OK";
  }

  @Override
  public List<?> mget(String[] keys) {
    return Objects.requireNonNull(template.opsForValue().multiGet(Arrays.asList(keys)));
  }

  @Override
  public Map<?, ?> hgetAll(String key) {
    return template.opsForHash().entries(key);
  }

  @Override
  public Object eval(String script, String key) {
    return template.execute(
        scripts.computeIfAbsent(script, text -> RedisScript.of(text, String.class)), List.of(key));
  }

  @Override
  public List<?> getOnOneBorrow(String[] keys) {
    return template.execute(new Session(() -> Arrays.stream(keys).map(this::get).toList()));
  }

  @Override
  public List<?> getPipelined(String[] keys) {
    return template.executePipelined(
        new Session(() -> {
          Arrays.stream(keys).forEach(this::get);
          return null;
        }));
  }

  @Override
  public List<?> swap(String key, String value) {
    return template.execute(
        new Session(() -> {
          template.watch(key);
          String old = get(key);
          template.multi();
          set(key, value);
          return Arrays.asList(old, List.of(true).equals(template.exec()));
        }));
  }

  @Override
  public void publish(String channel, String message) {
    template.convertAndSend(channel, message);
  }

  @Override
  public Runnable subscribe(String channel, Consumer<String> listener) {
    RedisMessageListenerContainer container = new RedisMessageListenerContainer();
    container.setConnectionFactory(template.getRequiredConnectionFactory());
    // The default starts a thread for every message.
    container.setTaskExecutor(new SyncTaskExecutor());
    container.setSubscriptionExecutor(task -> new Thread(task).start());
    container.addMessageListener(
        (message, pattern) -> listener.accept(new String(message.getBody(), UTF_8)),
        new ChannelTopic(channel));
    container.afterPropertiesSet();
    container.start();
    return container::stop;
  }

  @Override
  public void push(String queue, String job) {
    template.opsForList().rightPush(queue, job);
  }

  @Override
  public @Nullable String pop(String queue) {
    return template.opsForList().leftPop(queue, Duration.ofSeconds(POP_SECONDS));
  }

  @Override
  public void close() {
    application.close();
  }

  private static Map<String, Object> address(Endpoint at) {
    String nodes =
        at.ports().stream()
            .map(port -> Endpoint.HOST + ":" + port)
            .collect(Collectors.joining(","));
    return switch (at.topology()) {
      case STANDALONE ->
          Map.of("spring.data.redis.host", Endpoint.HOST, "spring.data.redis.port", at.port());
      case SENTINEL ->
          Map.of(
              "spring.data.redis.sentinel.master",
              SentinelGroup.NAME,
              "spring.data.redis.sentinel.nodes",
              nodes);
      case CLUSTER -> Map.of("spring.data.redis.cluster.nodes", nodes);
    };
  }

  /** While a session runs, the template itself is bound to one connection. */
  private record Session(Supplier<@Nullable List<?>> body)
      implements SessionCallback<@Nullable List<?>> {
    @Override
    public <K, V> @Nullable List<?> execute(RedisOperations<K, V> sameAsTemplate) {
      return body.get();
    }
  }

  @EnableAutoConfiguration
  static class Application {}
}
