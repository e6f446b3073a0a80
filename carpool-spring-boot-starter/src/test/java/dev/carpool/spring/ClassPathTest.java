package dev.carpool.spring;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.testing.RedisServer;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Runs an application in a JVM that really lacks the optional libraries. */
class ClassPathTest {
  private static final String EXTRAS =
      "spring-boot-(actuator|health|micrometer|session|webmvc|tomcat|servlet|cache|http-conv)"
          + "|micrometer-(core|registry|jakarta)|spring-session";

  @EnableAutoConfiguration
  static final class Application {
    private Application() {}

    public static void main(String[] args) {
      try (var app = SpringApplication.run(Application.class, args)) {
        app.getBean(StringRedisTemplate.class).opsForValue().set("ran", "yes");
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"Jedis, lettuce-core|reactor-core", "Lettuce, jedis-|commons-pool2"})
  void oneDriverAndNoActuator(String driver, String others, @TempDir Path folder) throws Exception {
    String classPath =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .filter(
                entry -> !new File(entry).getName().matches("(" + others + "|" + EXTRAS + ").*"))
            .collect(joining(File.pathSeparator));
    Path log = folder.resolve("log");
    try (RedisServer server = RedisServer.start()) {
      Process app =
          new ProcessBuilder(
                  Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                  "-XX:TieredStopAtLevel=1",
                  "-cp",
                  classPath,
                  Application.class.getName(),
                  "--spring.main.web-application-type=none",
                  "--spring.data.redis.url=" + server.url())
              .redirectErrorStream(true)
              .redirectOutput(log.toFile())
              .start();
      try {
        assertThat(app.waitFor(2, TimeUnit.MINUTES)).isTrue();
      } finally {
        app.destroyForcibly();
      }

      assertThat(Files.readString(log))
          .contains("Carpool is under 'redisConnectionFactory': " + driver)
          .doesNotContain("WARN", "Exception");
      assertThat(server.command("GET", "ran")).isEqualTo("yes");
    }
  }
}
