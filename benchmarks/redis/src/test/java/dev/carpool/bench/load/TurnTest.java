package dev.carpool.bench.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.ref.Reference;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TurnTest {
  private static final Callers ONE = new Callers(1, 0);
  private static final Duration WINDOW = Duration.ofMillis(300);

  @ParameterizedTest
  @CsvSource({"120,130,1", "90,110,0.5", "190,230,0.25", "0,400,0.25", "10,90,0", "200,210,0"})
  void countsThePartOfAnOperationThatLiesInTheWindow(long start, long end, double share) {
    assertThat(Turn.share(start, end, 100, 200)).isEqualTo(share);
  }

  @Test
  void aClosedLoopTimesEachOperationAndCountsItsCommands() throws InterruptedException {
    Map<Metric, Double> figures =
        new Turn((caller, random) -> Thread.sleep(10), ONE, 0).measure(WINDOW, 1000, List.of());

    assertThat(figures.get(Metric.P50)).isGreaterThan(9_900);
    assertThat(figures.get(Metric.THROUGHPUT)).isBetween(1_000.0, 101_000.0);
  }

  @Test
  void anOpenLoopChargesTheBacklogToLatency() throws InterruptedException {
    // Work arrives four times as fast as it is done, so the last of it waits for three windows.
    Map<Metric, Double> figures =
        new Turn((caller, random) -> Thread.sleep(2), ONE, 2000).measure(WINDOW, 1, List.of());

    assertThat(figures.get(Metric.P99)).isGreaterThan(2 * WINDOW.toNanos() / 1e3);
    assertThat(figures.get(Metric.THROUGHPUT)).isLessThan(510);
  }

  @Test
  void weighsWhatCallersHoldAndNotTheirGarbage() throws InterruptedException {
    Operation holding =
        (caller, random) -> {
          byte[] held = new byte[16_000_000];
          try {
            Thread.sleep(20);
          } finally {
            Reference.reachabilityFence(held);
          }
        };

    long peak = new Turn(holding, ONE, 0).weigh(Duration.ofMillis(400));

    assertThat(peak - LiveHeap.now()).isBetween(12_000_000L, 28_000_000L);
  }

  @Test
  void oneFailedCallerFailsTheTurn() {
    Operation operation = (caller, random) -> Data.expect(false, caller == 2);

    assertThatThrownBy(
            () -> new Turn(operation, new Callers(3, 0), 0).measure(Duration.ZERO, 1, List.of()))
        .hasMessageContaining("Wrong reply");
  }
}
