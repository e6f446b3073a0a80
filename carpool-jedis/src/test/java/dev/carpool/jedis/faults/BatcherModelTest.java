package dev.carpool.jedis.faults;

import static dev.carpool.jedis.faults.BatcherRace.Step.BOARD_UNBIDDEN;
import static dev.carpool.jedis.faults.BatcherRace.Step.CALL;
import static dev.carpool.jedis.faults.BatcherRace.Step.CALL_AND_EXPIRE;
import static dev.carpool.jedis.faults.BatcherRace.Step.CALL_INTERRUPTED;
import static dev.carpool.jedis.faults.BatcherRace.Step.CALL_LARGE;
import static dev.carpool.jedis.faults.BatcherRace.Step.CALL_UNLESS_REFUSED;
import static dev.carpool.jedis.faults.BatcherRace.Step.CLOSE;
import static dev.carpool.jedis.faults.BatcherRace.Step.DRIVE;
import static dev.carpool.jedis.faults.BatcherRace.Step.EXPIRE;
import static dev.carpool.jedis.faults.BatcherRace.Step.FAIL_FIRST_CONNECT;
import static dev.carpool.jedis.faults.BatcherRace.Step.HOLD_FIRST_DRIVER;
import static dev.carpool.jedis.faults.BatcherRace.Step.LINE_UP_AND_DRIVE;
import static dev.carpool.jedis.faults.BatcherRace.Step.REFUSE_DRIVERS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.carpool.jedis.faults.BatcherRace.Step;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import org.jetbrains.kotlinx.lincheck.Actor;
import org.jetbrains.kotlinx.lincheck.execution.ExecutionScenario;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.verifier.EpsilonVerifier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/**
 * Model-checks {@link BatcherRace}s. They share one test, since Lincheck instruments the batcher
 * anew for each check. The system property {@code interleavings} sets how many are tried for each.
 */
@Isolated
class BatcherModelTest {
  private static final int USUAL = 300;
  private static final int INTERLEAVINGS = Integer.getInteger("interleavings", USUAL);

  @Test
  void everyRideIsSettledOnceAndRightly() throws Exception {
    check(
        // Every caller gets its own reply, and a large ride has no company.
        race(steps(), CALL, CALL),
        race(steps(), CALL, CALL_LARGE),
        // Nor does it get any if the ride ahead is withdrawn as the batch fills.
        race(steps(HOLD_FIRST_DRIVER), LINE_UP_AND_DRIVE, EXPIRE),
        // A ride that is withdrawn as its driver comes is sent or refused, but not both.
        race(steps(HOLD_FIRST_DRIVER), CALL_AND_EXPIRE, DRIVE),
        race(steps(HOLD_FIRST_DRIVER), CALL_INTERRUPTED, DRIVE),
        // Closing strands nobody, even if no driver comes.
        race(steps(REFUSE_DRIVERS), CALL_UNLESS_REFUSED, CLOSE),
        // A failure to connect strands nobody.
        race(steps(FAIL_FIRST_CONNECT), CALL_UNLESS_REFUSED, CALL_UNLESS_REFUSED));
  }

  @Test
  void theHarnessFindsAPlantedRace() {
    assertThatThrownBy(() -> check(race(steps(), BOARD_UNBIDDEN, BOARD_UNBIDDEN)))
        .hasMessageContaining("two drivers board at once");
  }

  private static void check(ExecutionScenario... races) {
    ModelCheckingOptions options =
        new ModelCheckingOptions()
            .iterations(0) // No random scenarios.
            .invocationsPerIteration(INTERLEAVINGS)
            .minimizeFailedScenario(false)
            .verifier(EpsilonVerifier.class); // BatcherRace.audit judges.
    for (ExecutionScenario race : races) {
      options.addCustomScenario(race);
    }
    BatcherRace.built.set(0);
    options.check(BatcherRace.class);
    // A long loop in a step is enough to make Lincheck stop early, and pass.
    assertThat(BatcherRace.built)
        .as("interleavings tried")
        .hasValueGreaterThanOrEqualTo(races.length * Math.min(INTERLEAVINGS, USUAL));
  }

  private static ExecutionScenario race(List<Actor> before, Step oneThread, Step otherThread)
      throws NoSuchMethodException {
    return new ExecutionScenario(
        before, List.of(steps(oneThread), steps(otherThread)), List.of(), null);
  }

  private static List<Actor> steps(Step... steps) throws NoSuchMethodException {
    Method perform = BatcherRace.class.getMethod("perform", Step.class);
    return Arrays.stream(steps).map(step -> new Actor(perform, List.of(step))).toList();
  }
}
