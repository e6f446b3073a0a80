package dev.carpool.jedis.internal.batch;

import static dev.carpool.redis.time.Nanos.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.testing.Threads;
import org.junit.jupiter.api.Test;

class AdaptationTest {
  private static Pace after(long roundTrip, long replyBytes) {
    return after(roundTrip, replyBytes, 1);
  }

  private static Pace after(long roundTrip, long replyBytes, int servers) {
    Pace pace = new Pace(() -> servers, ofMillis(2000));
    for (int i = 0; i < 1000; i++) {
      pace.observe(roundTrip, 1, replyBytes);
    }
    return pace;
  }

  @Test
  void aDistantServerGetsItsSocketsSpreadOutAndNoYielding() {
    Pace far = after(ofMillis(80), 10);
    assertThat(far.gap(8)).isBetween(ofMillis(10), ofMillis(11));
    assertThat(far.directCallers(1000)).isEqualTo(1000);
    assertThat(far.yields()).isZero();
  }

  @Test
  void theServersOfAClusterShareTheDeparturesUpToALimit() {
    long alone = after(20_000, 10).gap(8);
    assertThat(after(20_000, 10, 3).gap(8)).isEqualTo(3 * alone);
    assertThat(after(20_000, 10, 100).gap(8)).isEqualTo(3 * alone);
    assertThat(after(ofMillis(80), 10, 3).gap(8)).isEqualTo(after(ofMillis(80), 10).gap(8));
  }

  @Test
  void aNearServerIsAwaitedByYieldingOnPlatformThreadsOnly() {
    Pace near = after(20_000, 10);
    near.observe(ofMillis(2000), 1, 10);
    for (Threads threads : Threads.values()) {
      threads.run(
          1, caller -> assertThat(near.yields() > 0).isEqualTo(threads == Threads.PLATFORM));
    }
  }

  @Test
  void aLonePlatformThreadWatchesItsSocketOnlyDuringARunOfCallsToANearServer() {
    Pace near = after(20_000, 10);
    Pace far = after(ofMillis(1), 10);
    long now = ofMillis(1000);
    assertThat(near.pollTime(now)).isZero();
    for (int call = 0; call < 100; call++) {
      now += 40_000;
      near.pollTime(now);
      assertThat(far.pollTime(now)).isZero();
    }
    assertThat(near.pollTime(now + 40_000)).isPositive();
    assertThat(near.pollTime(now + ofMillis(1))).isZero();
  }

  @Test
  void slowCommandsMakeBatchesSmallAndDistanceDoesNot() {
    Pace pace = after(ofMillis(300), 10);
    pace.observeWork(ofMillis(303), 1, ofMillis(300));
    assertThat(pace.load(30)).isLessThan(0.001);
    pace.observeWork(ofMillis(400), 1, ofMillis(400));
    assertThat(pace.load(30)).isGreaterThanOrEqualTo(1);
    for (int trip = 0; trip < 12; trip++) {
      pace.observeWork(ofMillis(301), 100, ofMillis(300));
    }
    assertThat(pace.load(30)).isLessThan(0.001);
  }

  @Test
  void largeRepliesTravelAlone() {
    assertThat(after(20_000, 1 << 20).directCallers(2)).isGreaterThan(1000);
    assertThat(after(20_000, 64).directCallers(2)).isEqualTo(2);
    assertThat(after(20_000, 1 << 20).load(30)).isGreaterThan(1);
    assertThat(after(20_000, 64).load(30)).isLessThan(0.001);
  }

  @Test
  void yieldingGoesOnThroughStallsThatManyDriversSeeAndThatTakeLessThanHalfOfTheTime() {
    Yielding yielding = new Yielding();
    for (long now = ofMillis(1000); now < ofMillis(2000); now += ofMillis(8)) {
      for (int driver = 0; driver < 6; driver++) {
        yielding.observe(now + driver, now + ofMillis(3) + driver, 16);
      }
      assertThat(yielding.isAllowed(now + ofMillis(3) + 6)).isTrue();
    }
  }

  @Test
  void yieldingGoesOnThroughTwoLossesInARow() {
    Yielding yielding = new Yielding();
    for (long now = ofMillis(1000); now < ofMillis(2000); now += ofMillis(50)) {
      yielding.observe(now, now + ofMillis(10), 16);
      yielding.observe(now + ofMillis(10), now + ofMillis(20), 16);
      assertThat(yielding.isAllowed(now + ofMillis(20))).isTrue();
    }
  }

  @Test
  void yieldingPausesWhileItKeepsLosingTimeSlicesButNotForOneLongPause() {
    Yielding yielding = new Yielding();
    yielding.observe(ofMillis(1000), ofMillis(1200), 16);
    assertThat(yielding.isAllowed(ofMillis(1200))).isTrue();

    long lost = 0;
    long now = ofMillis(1200);
    for (; now < ofMillis(11_200); now += ofMillis(3)) {
      if (yielding.isAllowed(now)) {
        yielding.observe(now, now + ofMillis(3), 16);
        lost += ofMillis(3);
      }
    }
    assertThat(lost).isBetween(ofMillis(3), ofMillis(300));
    assertThat(yielding.isAllowed(now + ofMillis(500))).isTrue();
  }
}
