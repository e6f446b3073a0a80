package dev.carpool.spring;

import static org.awaitility.Awaitility.await;

import dev.carpool.spring.internal.CarpoolAutoConfiguration;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.dao.DataAccessException;

/** Starts Boot applications, and closes what a test opened, last first. */
final class Apps implements AutoCloseable {
  /** The promised five seconds, with slack for a loaded machine. */
  static final Duration RECOVERY = Duration.ofSeconds(15);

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

  ConfigurableApplicationContext start(String driver, String... properties) {
    return start(new SpringApplicationBuilder(Minimal.class), driver, properties);
  }

  ConfigurableApplicationContext start(Class<?> beans, String driver, String... properties) {
    return start(new SpringApplicationBuilder(Minimal.class, beans), driver, properties);
  }

  /** A property that starts with a dot is under {@code spring.data.redis}. */
  ConfigurableApplicationContext start(
      SpringApplicationBuilder app, String driver, String... properties) {
    String[] arguments =
        Stream.concat(Stream.of(".client-type=" + driver), Stream.of(properties))
            .map(property -> (property.startsWith(".") ? "--spring.data.redis" : "--") + property)
            .toArray(String[]::new);
    return closing(
        app.web(WebApplicationType.NONE)
            .bannerMode(Banner.Mode.OFF)
            .registerShutdownHook(false)
            .run(arguments));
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
