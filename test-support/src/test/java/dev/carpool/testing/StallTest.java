package dev.carpool.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class StallTest {
  @Test
  void theCallerGoesOnWhileTheServerIsSilent() {
    try (RedisServer server = RedisServer.start("--requirepass", "secret")) {
      long start = System.nanoTime();
      Stall stall = server.stall(Duration.ofSeconds(1));
      assertThat(stall.isOver()).isFalse();

      assertThat(server.command("PING")).isEqualTo("PONG");
      assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofSeconds(1));
      stall.awaitEnd();
      assertThat(stall.isOver()).isTrue();
    }
  }
}
