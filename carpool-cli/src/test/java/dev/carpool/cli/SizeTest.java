package dev.carpool.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import dev.carpool.Sizing;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SizeTest {
  private static final Sizing FIFTY = Sizing.of(50_000, Duration.ofMillis(1));

  @ParameterizedTest
  @CsvSource({
    "10000,1ms,10",
    "50k,1ms,50",
    "50_000,0.5ms,25",
    "50k/s,500us,25",
    "10k,1.01ms,11",
    "1,1us,1"
  })
  void connectionsAreRateTimesTime(String qps, String latency, int connections) {
    JsonObject size =
        Run.of("size", "--json", "--qps", qps, "--latency", latency).succeeded().json();
    assertThat(size.get("connections").getAsInt()).isEqualTo(connections);
  }

  @Test
  void printsSettingsToPaste() {
    assertThat(size().succeeded().out())
        .startsWith("50,000 commands/s x 1ms = 50 connections per instance")
        .contains("PoolConfig.builder().maxTotal(" + FIFTY.withBatching() + ").build()")
        .contains("config.setMaxTotal(" + FIFTY.withHeadroom() + ");")
        .containsPattern("Fits maxclients 10,000 +yes +yes");
  }

  @Test
  void holdsAllInstancesAndTheirSparesAgainstMaxclients() {
    int needed = 100 * (FIFTY.withBatching() + 1);
    JsonObject size =
        size("--json", "--instances", "100", "--maxclients", "" + needed).succeeded().json();
    assertThat(size.getAsJsonObject("classic").get("sockets").getAsInt())
        .isEqualTo(100 * FIFTY.withHeadroom());
    assertThat(size.getAsJsonObject("classic").get("fits").getAsBoolean()).isFalse();
    assertThat(size.getAsJsonObject("batching").get("fits").getAsBoolean()).isTrue();

    Run tooFew = size("--instances", "100", "--maxclients", "" + (needed - 1));
    assertThat(tooFew.failed(1, "raise maxclients to " + needed).out()).containsPattern("no +no");
  }

  @Test
  void aHugeFleetDoesNotOverflow() {
    size("--instances", "1000M", "--maxclients", "1000M").failed(1, "Neither pool fits");
  }

  @Test
  void refusesWhatIsMissingAmbiguousOrAbsurd() {
    Run.of("size", "--qps", "10k").failed(2, "--latency");
    Run.of("size", "--qps", "10k", "--latency", "1").failed(2, "--latency", "no unit");
    Run.of("size", "--qps", "10.000", "--latency", "1ms").failed(2, "--qps", "10000 or 10");
    Run.of("size", "--qps", "10M", "--latency", "1h").failed(2, "check the units");
  }

  private static Run size(String... options) {
    return Run.of(("size --qps 50k --latency 1ms " + String.join(" ", options)).split(" "));
  }
}
