package dev.carpool.internal;

import static dev.carpool.internal.Race.Step.BEGIN;
import static dev.carpool.internal.Race.Step.BORROW;
import static dev.carpool.internal.Race.Step.CANCEL_WAIT;
import static dev.carpool.internal.Race.Step.CLOSE_POOL;
import static dev.carpool.internal.Race.Step.END_WAIT;
import static dev.carpool.internal.Race.Step.FIND_NONE_FREE;
import static dev.carpool.internal.Race.Step.INVALIDATE;
import static dev.carpool.internal.Race.Step.RETIRE_AND_USE;
import static dev.carpool.internal.Race.Step.RETURN;
import static dev.carpool.internal.Race.Step.USE;
import static dev.carpool.internal.Race.Step.USE_IF_FREE;
import static dev.carpool.internal.Race.Step.USE_UNLESS_CLOSED;
import static dev.carpool.internal.Race.Step.USE_WITHOUT_A_LEASE;
import static dev.carpool.internal.Race.Step.WAIT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.jetbrains.lincheck.datastructures.ManagedStrategyGuaranteeKt.forClasses;

import dev.carpool.internal.Race.Step;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import org.jetbrains.kotlinx.lincheck.Actor;
import org.jetbrains.kotlinx.lincheck.execution.ExecutionScenario;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.verifier.EpsilonVerifier;
import org.junit.jupiter.api.Test;

/**
 * Model-checks {@link Race}s. They share one test, since Lincheck instruments the engine anew for
 * each check. The system property {@code interleavings} sets how many are tried for each race.
 */
class InterleavingTest {
  private static final int USUAL = 150;
  private static final int INTERLEAVINGS = Integer.getInteger("interleavings", USUAL);

  @Test
  void everyInterleavingKeepsTheBooks() throws Exception {
    check(
        // Borrowers neither share an object nor strand each other.
        race(steps(BEGIN), steps(USE), steps(USE), steps()),
        race(steps(BEGIN, BORROW), steps(RETURN), steps(USE), steps()),
        // A search of the idle list loses no object that returns meanwhile.
        race(steps(BEGIN, BORROW), steps(RETURN), steps(USE_IF_FREE), steps(USE)),
        // Only the first ending of a lease counts, and a second does not end the next loan.
        race(steps(BEGIN, BORROW), steps(RETURN), steps(INVALIDATE), steps(USE)),
        race(steps(BEGIN, BORROW), steps(RETURN), steps(RETURN, USE), steps()),
        // A cancelled borrow loses no object.
        race(steps(BEGIN, BORROW, WAIT), steps(RETURN), steps(CANCEL_WAIT), steps()),
        // The express lane does not overtake a waiter whose turn it is.
        race(steps(BEGIN, BORROW, WAIT), steps(RETURN), steps(FIND_NONE_FREE), steps(END_WAIT)),
        // A retired object is not lent again.
        race(steps(BEGIN), steps(USE), steps(RETIRE_AND_USE), steps()),
        // Closing leaves no object behind.
        race(steps(BEGIN), steps(USE_UNLESS_CLOSED), steps(CLOSE_POOL), steps()));
  }

  @Test
  void theHarnessFindsAPlantedRace() {
    assertThatThrownBy(
            () -> check(race(steps(BEGIN), steps(USE), steps(USE_WITHOUT_A_LEASE), steps())))
        .hasMessageContaining("lent an object twice");
  }

  private static void check(ExecutionScenario... races) {
    ModelCheckingOptions options =
        new ModelCheckingOptions()
            .iterations(0) // No random scenarios.
            .invocationsPerIteration(INTERLEAVINGS)
            // Lincheck does not know their bitwise operations, and would never switch before one.
            .addGuarantee(
                forClasses(Entry.class.getName()).methods("flag", "unflag").treatAsAtomic())
            .minimizeFailedScenario(false)
            .verifier(EpsilonVerifier.class); // Race.audit judges.
    for (ExecutionScenario race : races) {
      options.addCustomScenario(race);
    }
    Race.built.set(0);
    options.check(Race.class);
    // A long loop in a step is enough to make Lincheck stop early, and pass.
    assertThat(Race.built)
        .as("interleavings tried")
        .hasValueGreaterThanOrEqualTo(races.length * Math.min(INTERLEAVINGS, USUAL));
  }

  private static ExecutionScenario race(
      List<Actor> before, List<Actor> oneThread, List<Actor> otherThread, List<Actor> after) {
    return new ExecutionScenario(before, List.of(oneThread, otherThread), after, null);
  }

  private static List<Actor> steps(Step... steps) throws NoSuchMethodException {
    Method take = Race.class.getMethod("take", Step.class);
    return Arrays.stream(steps).map(step -> new Actor(take, List.of(step))).toList();
  }
}
