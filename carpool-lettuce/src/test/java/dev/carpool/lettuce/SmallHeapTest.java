package dev.carpool.lettuce;

import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.testing.RedisServer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SmallHeapTest {
  /** Writes as fast as it can to a frozen server, with small values and then with large ones. */
  static final class Flood {
    private Flood() {}

    public static void main(String[] args) {
      try (RedisServer server = RedisServer.start()) {
        for (int size : new int[] {10, 200_000}) {
          try (var connection = LettuceCarpool.of(server.url()).shared()) {
            connection.setTimeout(Duration.ofMillis(200));
            server.freeze();
            long end = System.nanoTime() + Duration.ofSeconds(3).toNanos();
            while (System.nanoTime() < end) {
              var _ = connection.async().set("key", "x".repeat(size));
            }
            server.thaw();
          }
        }
      }
    }
  }

  @Test
  void aFloodAtAFrozenServerFitsInASmallHeap(@TempDir Path folder) throws Exception {
    Path log = folder.resolve("log");
    Process flood =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                // One queue of 32 MiB sent and one unsent, each as strings and as bytes, is 128
                // MiB.
                "-Xmx256m",
                "-XX:+ExitOnOutOfMemoryError",
                "-cp",
                System.getProperty("java.class.path"),
                Flood.class.getName())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    try {
      assertThat(flood.waitFor(2, TimeUnit.MINUTES)).isTrue();
    } finally {
      flood.destroyForcibly();
    }

    assertThat(flood.exitValue()).as(Files.readString(log)).isZero();
  }
}
