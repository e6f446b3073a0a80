package dev.carpool.comparison;

import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.comparison.app.Side;
import dev.carpool.testing.ChildJvm;
import java.time.Duration;
import java.util.List;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** Heavy work in a small heap: Carpool must finish it, and hold little more memory than stock. */
@Isolated("It keeps both cores busy, which would delay the calls of other scenarios")
class MemoryTest {
  private static final List<String> SMALL_HEAP = List.of("-Xmx256m", "-XX:+ExitOnOutOfMemoryError");
  private static final Duration LIMIT = Duration.ofMinutes(2);

  /** Netty takes direct memory in chunks of some megabytes. */
  private static final long ALLOWANCE_KILOBYTES = 12_000;

  @Test
  void carpoolHoldsAtMostHalfAsMuchAgain() {
    try (var stock = ChildJvm.start(SMALL_HEAP, HeavyWork.class, Side.STOCK.name());
        var carpool = ChildJvm.start(SMALL_HEAP, HeavyWork.class, Side.CARPOOL.name())) {
      var softly = new SoftAssertions();
      for (HeavyWork work : HeavyWork.values()) {
        long onStock = Long.parseLong(stock.awaitLine(work + " ", LIMIT));
        long onCarpool = Long.parseLong(carpool.awaitLine(work + " ", LIMIT));
        System.out.printf("%-28s stock %7d kB, Carpool %7d kB%n", work, onStock, onCarpool);
        softly
            .assertThat(onCarpool)
            .as("kilobytes held in %s, where stock holds %d", work, onStock)
            .isLessThan(Math.max(onStock, 0) * 3 / 2 + ALLOWANCE_KILOBYTES);
      }
      softly.assertAll();
      assertThat(carpool.awaitExit(LIMIT)).as(carpool.output()).isZero();
    }
  }
}
