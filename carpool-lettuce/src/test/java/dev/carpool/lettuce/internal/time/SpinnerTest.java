package dev.carpool.lettuce.internal.time;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.Test;

class SpinnerTest {
  private final Spinner spinner = new Spinner();
  private long now = System.nanoTime();

  @Test
  void callsThatComeBackToBackAreARunAndIndependentOnesAreNot() {
    Random random = new Random(1);
    assertThat(shareInRun(() -> 5_000)).isGreaterThan(0.95);
    assertThat(shareInRun(() -> (long) (30_000 * random.nextExponential()))).isLessThan(0.05);
  }

  private double shareInRun(LongSupplier gap) {
    int inRun = 0;
    for (int call = 0; call < 2000; call++) {
      spinner.waitEnded(now);
      now += gap.getAsLong();
      inRun += spinner.isInRun(now) ? 1 : 0;
    }
    return inRun / 2000.0;
  }
}
