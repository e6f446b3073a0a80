package dev.carpool.commons.internal;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class RecentMeanTest {
  @Test
  void forgetsOldSamplesButAlwaysCoversAHundred() {
    RecentMean mean = new RecentMean();
    assertThat(mean.of(0, ofMillis(0))).isZero();
    assertThat(mean.of(1000, ofMillis(10_000))).isEqualTo(ofMillis(10));
    assertThat(mean.of(1001, ofMillis(10_500))).isEqualTo(ofMillis(10));
    assertThat(mean.of(1100, ofMillis(60_000))).isEqualTo(ofMillis(500));
    assertThat(mean.of(1100, ofMillis(60_000))).isEqualTo(ofMillis(500));
  }
}
