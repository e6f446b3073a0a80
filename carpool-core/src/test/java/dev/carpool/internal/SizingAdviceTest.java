package dev.carpool.internal;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.carpool.Carpool;
import dev.carpool.PoolConfig;
import dev.carpool.Sharing;
import dev.carpool.SizingAdvice;
import java.time.Duration;
import java.util.Random;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.Test;

/** Simulates workloads whose answer is known. */
class SizingAdviceTest {
  private final ManualScheduler time = ManualScheduler.inline();
  private final Random random = new Random(7);
  private Carpool<Object> pool;
  private int borrows;
  private int waits;

  private void open(int maxTotal) {
    PoolConfig config = PoolConfig.builder().maxTotal(maxTotal).build();
    pool = new Engine<>("test", Object::new, config, time);
    pool.reconfigure(config);
  }

  private void use(long holdNanos, Runnable then) {
    var future = pool.borrowAsync();
    borrows++;
    waits += future.isDone() ? 0 : 1;
    var _ =
        future.thenAccept(lease ->
            time.schedule(
                holdNanos,
                () -> {
                  lease.close();
                  then.run();
                }));
  }

  private void repeat(LongSupplier gap, Runnable action) {
    time.schedule(
        gap.getAsLong(),
        () -> {
          action.run();
          repeat(gap, action);
        });
  }

  private void loop(long holdNanos) {
    use(holdNanos, () -> loop(holdNanos));
  }

  private long around(long meanMillis) {
    return (long) (random.nextExponential() * meanMillis * 1e6);
  }

  private SizingAdvice adviceAfter(Duration traffic) {
    time.advance(traffic);
    return pool.sizingAdvice();
  }

  /** Returns the share of borrowers who wait once the advice has been followed. */
  private double waitingAfter(SizingAdvice advice) {
    pool.reconfigure(pool.config().toBuilder().maxTotal(advice.maxTotal()).build());
    time.advance(ofSeconds(10));
    borrows = 0;
    waits = 0;
    time.advance(ofSeconds(20));
    return (double) waits / borrows;
  }

  @Test
  void withNoTrafficKeepsTheSize() {
    open(8);
    assertThat(adviceAfter(ofSeconds(90)).maxTotal()).isEqualTo(8);
    assertThat(pool.sizingAdvice().reason()).contains("no recent traffic");
  }

  @Test
  void aSteadyLoadNeedsRateTimesTime() {
    open(100);
    repeat(() -> 1_000_000, () -> use(9_999_000, () -> {}));
    SizingAdvice advice = adviceAfter(ofSeconds(20));
    assertThat(advice.maxTotal()).isEqualTo(10);
    assertThat(advice.load()).isCloseTo(10, within(0.05));
    assertThat(advice.reason())
        .isEqualTo(
            "1000.0 borrows a second, held for 10.00 ms each, need 10.0 objects on average, and 10 cover the peaks.");
    assertThat(waitingAfter(advice)).isZero();
  }

  @Test
  void randomArrivalsThatOverloadThePoolNeedErlangsSize() {
    open(8);
    repeat(() -> around(1), () -> use(around(10), () -> {}));
    SizingAdvice advice = adviceAfter(ofSeconds(20));
    assertThat(advice.load()).isCloseTo(10, within(0.4));
    assertThat(advice.maxTotal()).isBetween(19, 20);
    assertThat(waitingAfter(advice)).isLessThan(0.02);
  }

  @Test
  void randomArrivalsThatOnlyQueueNeedTheSame() {
    open(11);
    repeat(() -> around(1), () -> use(around(10), () -> {}));
    assertThat(adviceAfter(ofSeconds(20)).maxTotal()).isBetween(19, 20);
  }

  @Test
  void anOversizedPoolIsToldToShrink() {
    open(200);
    repeat(() -> around(1), () -> use(around(10), () -> {}));
    SizingAdvice advice = adviceAfter(ofSeconds(20));
    assertThat(advice.maxTotal()).isBetween(19, 20);
    assertThat(waitingAfter(advice)).isLessThan(0.02);
  }

  @Test
  void aFixedCrowdNeedsOneEach() {
    open(8);
    for (int caller = 0; caller < 32; caller++) {
      loop(20_000_000);
    }
    SizingAdvice advice = adviceAfter(ofSeconds(20));
    assertThat(advice.maxTotal()).isEqualTo(32);
    assertThat(waitingAfter(advice)).isZero();
    assertThat(pool.sizingAdvice().maxTotal()).isEqualTo(32);
  }

  @Test
  void burstsNeedTheirPeakThoughTheMeanIsLow() {
    open(8);
    repeat(
        () -> 400_000_000,
        () -> {
          for (int caller = 0; caller < 20; caller++) {
            use(10_000_000, () -> {});
          }
        });
    SizingAdvice advice = adviceAfter(ofSeconds(20));
    assertThat(advice.load()).isLessThan(1);
    assertThat(advice.maxTotal()).isEqualTo(20);
    assertThat(waitingAfter(advice)).isZero();
  }

  @Test
  void theBusiestWindowCountsForTenMinutes() {
    open(50);
    for (int caller = 0; caller < 20; caller++) {
      use(5_000_000_000L, () -> {});
    }
    repeat(() -> 400_000_000, () -> use(1_000_000, () -> {}));
    assertThat(adviceAfter(Duration.ofMinutes(9)).maxTotal()).isEqualTo(21);
    assertThat(adviceAfter(Duration.ofMinutes(2)).maxTotal()).isEqualTo(1);
  }

  @Test
  void sharedSocketsNeedFewPlusThePinnedOnes() {
    open(8);
    for (int subscriber = 0; subscriber < 3; subscriber++) {
      pool.borrow().holdIndefinitely();
    }
    loop(1_000_000);
    pool.reportSharing(() -> new Sharing(borrows * 50L, borrows, 0, 3, 0, 0, 0));
    time.advance(ofMillis(1));
    pool.reconfigure(pool.config().toBuilder().maxTotal(9).build());
    SizingAdvice advice = adviceAfter(ofSeconds(20));
    assertThat(advice.maxTotal()).isEqualTo(3 + 3);
    assertThat(advice.reason()).contains("50000 commands a second", "3 pinned");
  }

  @Test
  void aFullyPinnedPoolCountsItsWaitersAndTheSpareSocket() {
    open(4);
    for (int blocker = 0; blocker < 6; blocker++) {
      var _ = pool.borrowAsync(PoolConfig.FOREVER);
    }
    pool.reportSharing(
        () -> new Sharing(time.elapsed().toSeconds(), time.elapsed().toSeconds(), 0, 4, 1, 0, 0));
    SizingAdvice advice = adviceAfter(ofSeconds(50));
    assertThat(advice.maxTotal()).isBetween(4 + 2 + 1, 4 + 2 + 2);
    assertThat(advice.reason()).contains("4 pinned", "2 waiting", "spare");
  }
}
