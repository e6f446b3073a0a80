package dev.carpool.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class SentinelGroupTest {
  @Test
  void failsOverOnRequestAndAgainAfterACrash() {
    try (SentinelGroup group = SentinelGroup.builder().downAfter(Duration.ofSeconds(2)).start()) {
      RedisServer first = group.primary();
      first.command("SET", "key", "value");

      RedisServer second = group.failover();
      assertThat(second.command("GET", "key")).isEqualTo("value");
      assertThat(second.info("role")).isEqualTo("master");
      group.awaitReady();
      assertThat(group.replicas()).containsExactly(first);
      assertThat(first.info("role")).isEqualTo("slave");

      second.kill();
      assertThat(group.awaitPrimaryOtherThan(second)).isSameAs(first);
    }
  }

  @Test
  void failsOverWithSeparateCredentialsTlsAndAFrozenSentinel() {
    try (SentinelGroup group =
        SentinelGroup.builder()
            .credentials("app", "data-secret")
            .sentinelCredentials("default", "sentinel-secret")
            .tls(Certificates.trusted().server())
            .start()) {
      RedisServer sentinel = group.sentinels().get(1);
      assertThat(group.sentinelPorts()).contains(sentinel.plainPort());
      assertThat(sentinel.command("AUTH", "sentinel-secret")).isEqualTo("OK");
      group.sentinels().get(0).freeze();

      RedisServer promoted = group.failover();
      assertThat(promoted).isSameAs(group.nodes().get(1));
      assertThat(promoted.url()).startsWith("rediss://");
      assertThat(promoted.command("AUTH", "app", "data-secret")).isEqualTo("OK");
    }
  }
}
