package dev.carpool.spring;

import static java.util.stream.Collectors.joining;
import static org.awaitility.Awaitility.await;

import dev.carpool.PoolConfig;
import dev.carpool.spring.internal.CarpoolAutoConfiguration;
import dev.carpool.testing.RedisServer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.dao.DataAccessException;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Starts Boot applications, and closes what a test opened, last first. */
final class Apps implements AutoCloseable {
  /** The promised five seconds, with slack for a loaded machine. */
  static final Duration RECOVERY = Duration.ofSeconds(8);

  /** Redis and Carpool alone, which starts several times faster than everything. */
  @ImportAutoConfiguration({
    SslAutoConfiguration.class,
    DataRedisAutoConfiguration.class,
    CarpoolAutoConfiguration.class
  })
  static class Minimal {}

  private final Deque<AutoCloseable> opened = new ArrayDeque<>();

  <T extends AutoCloseable> T closing(T resource) {
    opened.push(resource);
    return resource;
  }

  ConfigurableApplicationContext start(String path, String... properties) {
    return start(new SpringApplicationBuilder(Minimal.class), path, properties);
  }

  ConfigurableApplicationContext start(Class<?> beans, String path, String... properties) {
    return start(new SpringApplicationBuilder(Minimal.class, beans), path, properties);
  }

  /**
   * Starts an application.
   *
   * @param path a driver, then any of unshared, validated, pool (of Jedis) and unpooled
   * @param properties those that start with a dot are under {@code spring.data.redis}
   */
  ConfigurableApplicationContext start(
      SpringApplicationBuilder app, String path, String... properties) {
    List<String> words = List.of(path.split(" "));
    String driver = words.getFirst();
    String pooling = "." + driver + ".pool.enabled=" + !words.contains("unpooled");
    String[] arguments =
        Stream.concat(Stream.of(".client-type=" + driver, pooling), Stream.of(properties))
            .map(property -> (property.startsWith(".") ? "--spring.data.redis" : "--") + property)
            .toArray(String[]::new);
    return closing(
        app.web(WebApplicationType.NONE)
            .bannerMode(Banner.Mode.OFF)
            .registerShutdownHook(false)
            .initializers(bean(BeanPostProcessor.class, switches(words)))
            .run(arguments));
  }

  static <T> ApplicationContextInitializer<GenericApplicationContext> bean(Class<T> type, T bean) {
    return context -> context.registerBean(type, () -> bean);
  }

  /** How applications reach the switches that Boot has no property for. */
  private static BeanPostProcessor switches(List<String> words) {
    return new BeanPostProcessor() {
      @Override
      public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof LettuceConnectionFactory lettuce) {
          lettuce.setShareNativeConnection(!words.contains("unshared"));
          lettuce.setValidateConnection(words.contains("validated"));
        } else if (bean instanceof JedisConnectionFactory jedis) {
          jedis.setUseUnifiedJedis(!words.contains("pool"));
        }
        return bean;
      }
    };
  }

  static StringRedisTemplate redis(ApplicationContext app) {
    return app.getBean(StringRedisTemplate.class);
  }

  static PoolConfig poolOf(ApplicationContext app) {
    return app.getBean(CarpoolConnectionFactory.class).pools().getFirst().config();
  }

  static String addresses(List<RedisServer> servers) {
    return servers.stream().map(node -> node.host() + ":" + node.port()).collect(joining(","));
  }

  /** Repeats until it passes, and prints how long that took. */
  static void eventually(String what, ThrowingRunnable check) {
    long start = System.nanoTime();
    await(what)
        .atMost(RECOVERY)
        .pollInterval(Duration.ofMillis(20))
        .ignoreExceptionsInstanceOf(DataAccessException.class)
        .untilAsserted(check);
    System.out.printf("%s: %d ms%n", what, (System.nanoTime() - start) / 1_000_000);
  }

  @Override
  public void close() throws Exception {
    while (!opened.isEmpty()) {
      opened.pop().close();
    }
  }
}
