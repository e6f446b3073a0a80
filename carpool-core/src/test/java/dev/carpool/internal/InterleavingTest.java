package dev.carpool.internal;

import static dev.carpool.internal.KeyedRace.Step.ALLOW_TWO;
import static dev.carpool.internal.KeyedRace.Step.BORROW_A;
import static dev.carpool.internal.KeyedRace.Step.CANCEL_B;
import static dev.carpool.internal.KeyedRace.Step.CLOSE_ALL;
import static dev.carpool.internal.KeyedRace.Step.CREATE_WITHOUT_A_PLACE;
import static dev.carpool.internal.KeyedRace.Step.INVALIDATE_A;
import static dev.carpool.internal.KeyedRace.Step.RETURN_A;
import static dev.carpool.internal.KeyedRace.Step.USE_A;
import static dev.carpool.internal.KeyedRace.Step.USE_B;
import static dev.carpool.internal.KeyedRace.Step.USE_B_UNLESS_CLOSED;
import static dev.carpool.internal.KeyedRace.Step.WAIT_FOR_B;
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

import java.util.ArrayList;
import java.util.List;
import org.jetbrains.kotlinx.lincheck.Actor;
import org.jetbrains.kotlinx.lincheck.execution.ExecutionScenario;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.verifier.EpsilonVerifier;
import org.junit.jupiter.api.Test;

/**
 * Model-checks {@link Race}s and {@link KeyedRace}s. Each kind shares one test, since Lincheck
 * instruments the engine anew for each check. The system property {@code interleavings} sets how
 * many are tried for each race.
 */
class InterleavingTest {
  private static final int USUAL = 150;
  private static final int INTERLEAVINGS = Integer.getInteger("interleavings", USUAL);

  @Test
  void everyInterleavingKeepsTheBooks() throws Exception {
    check(
        Race.class,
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
  void everyInterleavingKeepsTheLimitAcrossKeys() throws Exception {
    check(
        KeyedRace.class,
        // Two new keys do not both take the last place.
        race(steps(), steps(USE_A), steps(USE_B), steps()),
        // An object is not both displaced and lent by the express lane.
        race(steps(BORROW_A, RETURN_A), steps(USE_A), steps(USE_B), steps()),
        // The end of a loan reaches another key that is waiting for its place.
        race(steps(BORROW_A), steps(RETURN_A), steps(USE_B), steps()),
        // A key that leaves the pool and comes back has one set of objects.
        race(steps(ALLOW_TWO, BORROW_A), steps(INVALIDATE_A, USE_A), steps(USE_A), steps()),
        // A cancelled borrow loses no place.
        race(steps(BORROW_A, WAIT_FOR_B), steps(RETURN_A), steps(CANCEL_B), steps(USE_A)),
        // Closing during a displacement leaves nothing behind.
        race(steps(USE_A), steps(USE_B_UNLESS_CLOSED), steps(CLOSE_ALL), steps()));
  }

  @Test
  void theHarnessFindsAPlantedExcess() {
    assertThatThrownBy(() ->
            check(
                KeyedRace.class,
                race(steps(BORROW_A), steps(INVALIDATE_A), steps(CREATE_WITHOUT_A_PLACE), steps())))
        .hasMessageContaining("exceeded maxTotalAcrossKeys");
  }

  @Test
  void theHarnessFindsAPlantedRace() {
    assertThatThrownBy(() ->
            check(Race.class, race(steps(BEGIN), steps(USE), steps(USE_WITHOUT_A_LEASE), steps())))
        .hasMessageContaining("lent an object twice");
  }

  private static void check(Class<?> subject, ExecutionScenario... races) {
    ModelCheckingOptions options =
        new ModelCheckingOptions()
            .iterations(0) // No random scenarios.
            .invocationsPerIteration(INTERLEAVINGS)
            // Lincheck does not know their bitwise operations, and would never switch before one.
            .addGuarantee(
                forClasses(Entry.class.getName()).methods("flag", "unflag").treatAsAtomic())
            .minimizeFailedScenario(false)
            .verifier(EpsilonVerifier.class); // The subject's audit judges.
    for (ExecutionScenario race : races) {
      options.addCustomScenario(race);
    }
    Race.built.set(0);
    options.check(subject);
    // A long loop in a step is enough to make Lincheck stop early, and pass.
    assertThat(Race.built)
        .as("interleavings tried")
        .hasValueGreaterThanOrEqualTo(races.length * Math.min(INTERLEAVINGS, USUAL));
  }

  private static ExecutionScenario race(
      List<Actor> before, List<Actor> oneThread, List<Actor> otherThread, List<Actor> after) {
    return new ExecutionScenario(before, List.of(oneThread, otherThread), after, null);
  }

  private static List<Actor> steps(Enum<?>... steps) throws NoSuchMethodException {
    List<Actor> actors = new ArrayList<>();
    for (Enum<?> step : steps) {
      Class<?> type = step.getDeclaringClass();
      actors.add(new Actor(type.getEnclosingClass().getMethod("take", type), List.of(step)));
    }
    return actors;
  }
}
