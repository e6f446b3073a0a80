package dev.carpool.lettuce.internal.outbox;

import static dev.carpool.lettuce.internal.outbox.OutboxRace.Step.ANSWER;
import static dev.carpool.lettuce.internal.outbox.OutboxRace.Step.CANCEL_WRITE;
import static dev.carpool.lettuce.internal.outbox.OutboxRace.Step.CLOSE;
import static dev.carpool.lettuce.internal.outbox.OutboxRace.Step.COMPLETE_WRITE;
import static dev.carpool.lettuce.internal.outbox.OutboxRace.Step.CONNECT;
import static dev.carpool.lettuce.internal.outbox.OutboxRace.Step.EXPIRE_WRITE;
import static dev.carpool.lettuce.internal.outbox.OutboxRace.Step.FLUSH;
import static dev.carpool.lettuce.internal.outbox.OutboxRace.Step.FLUSH_BY_HAND;
import static dev.carpool.lettuce.internal.outbox.OutboxRace.Step.LOSE_SOCKET;
import static dev.carpool.lettuce.internal.outbox.OutboxRace.Step.READ;
import static dev.carpool.lettuce.internal.outbox.OutboxRace.Step.SEND_WITHOUT_CLAIM;
import static dev.carpool.lettuce.internal.outbox.OutboxRace.Step.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.carpool.lettuce.internal.call.EncodedCommand;
import dev.carpool.lettuce.internal.client.GuardedClient;
import dev.carpool.lettuce.internal.client.Roster;
import dev.carpool.lettuce.internal.client.Supervisor;
import dev.carpool.lettuce.internal.outbox.OutboxRace.Step;
import dev.carpool.redis.CommandCatalog;
import dev.carpool.redis.time.Nanos;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisURI;
import io.lettuce.core.protocol.DefaultEndpoint;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import org.jetbrains.kotlinx.lincheck.Actor;
import org.jetbrains.kotlinx.lincheck.execution.ExecutionScenario;
import org.jetbrains.lincheck.datastructures.ManagedStrategyGuaranteeKt;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.verifier.EpsilonVerifier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/**
 * Model-checks {@link OutboxRace}s. They share one test, since Lincheck instruments the classes
 * anew for each check. The system property {@code interleavings} sets how many are tried for each.
 */
@Isolated
class OutboxModelTest {
  private static final int USUAL = 200;
  private static final int INTERLEAVINGS = Integer.getInteger("interleavings", USUAL);

  // It never connects: only its settings and its counters are used, and those are not checked.
  private static final GuardedClient CLIENT =
      GuardedClient.create(
          null,
          ClientOptions.create(),
          RedisURI.create("127.0.0.1", 1),
          false,
          new CommandCatalog(List.of(), List.of(), Nanos::now));
  private static final DefaultEndpoint ENDPOINT =
      new DefaultEndpoint(CLIENT.getOptions(), CLIENT.getResources());

  static Supervisor supervisor() {
    return CLIENT.supervisor();
  }

  static DefaultEndpoint endpoint() {
    return ENDPOINT;
  }

  @AfterAll
  static void shutDown() {
    CLIENT.shutdown();
  }

  @Test
  void everyCallEndsOnceAndKnowsWhetherItWasSent() throws Exception {
    check(
        // No wake-up is lost, between two callers or to a socket that is just arriving.
        race(steps(CONNECT), steps(WRITE), steps(READ)),
        race(steps(), steps(WRITE), steps(CONNECT)),
        // A call that ends as it is queued, sent or answered gives its room back once.
        race(steps(CONNECT), steps(WRITE), steps(EXPIRE_WRITE)),
        race(steps(WRITE), steps(CONNECT, ANSWER), steps(CANCEL_WRITE)),
        race(steps(CONNECT, WRITE), steps(ANSWER), steps(EXPIRE_WRITE)),
        race(steps(CONNECT, FLUSH_BY_HAND, WRITE), steps(FLUSH), steps(COMPLETE_WRITE)),
        // A lost socket sends no write twice, and strands no read.
        race(steps(CONNECT, READ), steps(WRITE), steps(LOSE_SOCKET, CONNECT)),
        // Closing strands nobody, not even a read on its way back to the outbox.
        race(steps(CONNECT), steps(WRITE), steps(CLOSE)),
        race(steps(CONNECT, READ), steps(LOSE_SOCKET), steps(CLOSE)));
  }

  @Test
  void theHarnessFindsAPlantedRace() {
    assertThatThrownBy(() ->
            check(race(steps(SEND_WITHOUT_CLAIM, WRITE), steps(CONNECT), steps(EXPIRE_WRITE))))
        .hasMessageContaining("a call's ending is untrue");
  }

  private static void check(ExecutionScenario... races) {
    ModelCheckingOptions options =
        new ModelCheckingOptions()
            .iterations(0) // No random scenarios.
            .invocationsPerIteration(INTERLEAVINGS)
            .minimizeFailedScenario(false)
            .addGuarantee(
                ManagedStrategyGuaranteeKt.forClasses(
                        OutboxModelTest.class.getName(),
                        Supervisor.class.getName(),
                        Roster.class.getName(),
                        CommandCatalog.class.getName(),
                        EncodedCommand.class.getName())
                    .allMethods()
                    .ignore())
            .verifier(EpsilonVerifier.class); // OutboxRace.audit judges.
    for (ExecutionScenario race : races) {
      options.addCustomScenario(race);
    }
    OutboxRace.built.set(0);
    options.check(OutboxRace.class);
    // A long loop in a step is enough to make Lincheck stop early, and pass.
    assertThat(OutboxRace.built)
        .as("interleavings tried")
        .hasValueGreaterThanOrEqualTo(races.length * Math.min(INTERLEAVINGS, USUAL));
  }

  private static ExecutionScenario race(List<Actor> before, List<Actor> one, List<Actor> other) {
    return new ExecutionScenario(before, List.of(one, other), List.of(), null);
  }

  private static List<Actor> steps(Step... steps) throws NoSuchMethodException {
    Method perform = OutboxRace.class.getMethod("perform", Step.class);
    return Arrays.stream(steps).map(step -> new Actor(perform, List.of(step))).toList();
  }
}
