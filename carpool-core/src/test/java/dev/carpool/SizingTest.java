package dev.carpool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SizingTest {
  @ParameterizedTest
  @CsvSource({
    "0,1000,1,1",
    "10000,1000,10,2",
    "50000,1000,50,3",
    "30000,100,3,2",
    "10001,1000,11,2"
  })
  void theMinimumIsRateTimesTime(double rate, long micros, int minimum, int withBatching) {
    Sizing sizing = Sizing.of(rate, Duration.ofNanos(micros * 1000));
    assertThat(sizing.minimum()).isEqualTo(minimum);
    assertThat(sizing.withBatching()).isEqualTo(withBatching);
  }

  @ParameterizedTest
  @ValueSource(doubles = {0.5, 1, 10, 50, 100})
  void headroomIsTheLeastAtWhichOnePercentWait(double load) {
    int size = Sizing.ofLoad(load).withHeadroom();
    assertThat(erlangC(load, size)).isLessThanOrEqualTo(0.01);
    assertThat(erlangC(load, size - 1)).isGreaterThan(0.01);
  }

  /** The textbook's sum, as a check on the recurrence. */
  private static double erlangC(double load, int servers) {
    double term = 1;
    double sum = 0;
    for (int k = 1; k <= servers; k++) {
      sum += term;
      term *= load / k;
    }
    double queueing = term * servers / (servers - load);
    return queueing / (sum + queueing);
  }

  @Test
  void sizesUpToItsLimitAndRefusesTheRest() {
    assertThat(Sizing.ofLoad(Sizing.MAX_LOAD).withHeadroom()).isBetween(1_002_000, 1_003_000);
    for (double rate : new double[] {-1, Double.NaN, Double.POSITIVE_INFINITY, 1e7}) {
      assertThatIllegalArgumentException().isThrownBy(() -> Sizing.of(rate, Duration.ofSeconds(1)));
    }
  }
}
