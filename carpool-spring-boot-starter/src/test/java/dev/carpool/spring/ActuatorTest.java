package dev.carpool.spring;

import static dev.carpool.spring.Apps.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.KeyedCarpool;
import dev.carpool.PoolConfig;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Threads;
import java.lang.management.ManagementFactory;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.stream.Stream;
import javax.management.ObjectName;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.data.redis.core.StringRedisTemplate;

class ActuatorTest {
  @AutoClose private final Apps apps = new Apps();
  private final HttpClient http = HttpClient.newHttpClient();
  private String base;

  @EnableAutoConfiguration
  static class Application {}

  private HttpResponse<String> get(String path) throws Exception {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(base + path)).timeout(Duration.ofSeconds(20)).build();
    return http.send(request, HttpResponse.BodyHandlers.ofString());
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void metersAdviceMBeansAndHealthOnAFrozenServer(String driver) throws Exception {
    RedisServer server = apps.closing(RedisServer.start());
    var app =
        apps.closing(
            SpringApplication.run(
                Application.class,
                "--server.address=127.0.0.1",
                "--server.port=0",
                "--spring.jmx.enabled=true",
                "--management.endpoints.jmx.exposure.include=*",
                "--management.endpoints.web.exposure.include=*",
                "--management.endpoint.health.show-details=always",
                "--spring.data.redis.client-type=" + driver,
                "--spring.data.redis.timeout=2m",
                "--carpool.health-timeout=2s",
                "--spring.data.redis.url=" + server.url()));
    base =
        "http://127.0.0.1:" + app.getEnvironment().getProperty("local.server.port") + "/actuator";
    StringRedisTemplate redis = app.getBean(StringRedisTemplate.class);
    redis.opsForList().rightPush("jobs", "job");
    redis.opsForList().leftPop("jobs", Duration.ofSeconds(1));

    assertThat(get("/prometheus").body())
        // On Jedis, the pool's own question about output buffers may have opened a second socket.
        .containsPattern(
            "carpool_idle\\{pool=\"redis\"} " + (driver.equals("jedis") ? "[12]" : "1") + "\\.0")
        .contains("carpool_active{pool=\"redis\"} 0.0")
        .contains("carpool_wait_seconds", "carpool_advised{pool=\"redis\"}")
        .containsPattern(
            driver.equals("lettuce")
                ? "carpool_lettuce_commands_total [1-9]"
                : "carpool_commands_per_round_trip\\{pool=\"redis\"} 1");
    try (var keyed = KeyedCarpool.create((String host) -> host, PoolConfig.defaults())) {
      assertThat(get("/carpool").body())
          .contains("\"redis\"", "\"advice\"", "\"reason\"", "\"" + keyed.name() + "\"");
    }
    assertThat(
            ManagementFactory.getPlatformMBeanServer()
                .queryNames(new ObjectName("dev.carpool:*"), null))
        .hasSize(1);
    eventually("up", () -> assertThat(get("/health").statusCode()).isEqualTo(200));
    assertThat(get("/health/redis").body()).contains("\"version\"", "\"pools\"");

    server.freeze();
    long start = System.nanoTime();
    HttpResponse<String> frozen = get("/health");
    assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(Duration.ofMillis(3500));
    server.thaw();

    assertThat(frozen.statusCode()).isEqualTo(503);
    assertThat(frozen.body()).contains("No answer within 2000 ms");
    eventually("up again", () -> assertThat(get("/health").statusCode()).isEqualTo(200));
  }

  @Test
  void withoutItsOwnTimeoutTheHealthCheckOutlastsAStall() {
    RedisServer server = apps.closing(RedisServer.start());
    var checks =
        Stream.of("lettuce", "jedis")
            .map(driver ->
                apps.start(
                        new SpringApplicationBuilder(Application.class),
                        driver,
                        ".url=" + server.url(),
                        ".timeout=20s")
                    .getBean("redisHealthContributor", HealthIndicator.class))
            .toList();

    server.stall(Duration.ofSeconds(3));

    Threads.PLATFORM.run(
        checks.size(),
        i -> assertThat(checks.get(i).health()).returns(Status.UP, Health::getStatus));
  }
}
