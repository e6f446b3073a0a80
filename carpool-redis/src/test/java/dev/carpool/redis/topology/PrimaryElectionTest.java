package dev.carpool.redis.topology;

import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.redis.topology.PrimaryElection.Candidate;
import dev.carpool.redis.topology.PrimaryElection.Doubt;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * A server is a letter, and "A1" names it in epoch 1. Servers are primaries, but R is a replica and
 * S and T are silent. There are three Sentinels, the last report has just come, and nothing is
 * connected to.
 */
class PrimaryElectionTest {
  @ParameterizedTest
  @CsvSource({
    "A0 A0 B1, B",
    "A0 B0 B0, B",
    "R5 A0, A",
    "S0 S0 A0, A",
    "S1 A0 A0, A",
    "S1 A0, S",
    "R0, R",
  })
  void startsWith(String reports, String chosen) {
    assertThat(result(election(reports).first()).address().host()).isEqualTo(chosen);
  }

  @ParameterizedTest(name = "{3}")
  @CsvSource({
    "A0, A0 A0 B1, B1, the Sentinel that ran the failover knows first",
    "B1, B1 A0 A0, B1, the others lag",
    "B1, A0 A0,    B1, only those that lag still answer",
    "A0, A0 A0 S1, A0, one Sentinel names a server that is gone",
    "A0, A0 S1 S1, S1, the new primary is out of reach",
    "T0, T0 T0 S1, S1, both are out of reach",
    "S1, S1 A0 A0, S1, the new primary is silent and the others lag",
    "A0, A0 A0 R1, A0, a later epoch names a replica",
    "A0, B0,       A0, only a wrong Sentinel answers",
    "S0, B0,       S0, only a wrong Sentinel answers while the primary is silent",
    "A0, A0 B0 B0, B0, most were pointed elsewhere",
    "A0, A0 S0 S0, A0, most name a server that is not there",
    "S5, B0 B0,    B0, all were set up anew and the old primary is gone",
    "R5, B0,       B0, the old primary has been demoted",
    "A5, A0 A0 B1, B1, all were set up anew and then failed over",
  })
  void movesOn(String incumbent, String reports, String chosen, String when) {
    assertThat(after(incumbent, reports, false)).as(when).isEqualTo(chosen);
  }

  @ParameterizedTest(name = "{3}")
  @CsvSource({
    "A5, B0 B0,    B0, most were set up anew while the old primary is still up",
    "A5, B0,       A5, one was and the others are silent",
    "A5, A5 B0 B0, A5, one still names the old primary in its epoch",
    "S5, B0,       B0, the only one left was pointed away from a dead primary",
    "A5, R0 R0 R0, A5, all were pointed at a replica",
    "A5, S0 S0 S0, S0, all were pointed at a server that is still down",
  })
  void aSentinelThatHasNamedThePrimaryDoesNotLag(
      String incumbent, String reports, String chosen, String when) {
    assertThat(after(incumbent, reports, true)).as(when).isEqualTo(chosen);
  }

  private static String after(String incumbent, String reports, boolean changedItsMind) {
    SentinelReport was = report(incumbent);
    Address proposed = report(reports.substring(reports.length() - 2)).primary();
    Candidate present = new Candidate(was.primary(), was.epoch(), 1, Doubt.NONE);
    Candidate now = result(election(reports).after(present, proposed, changedItsMind));
    return now.address().host() + now.epoch();
  }

  @ParameterizedTest
  @CsvSource({
    "S1 A0, S1 A0 A0, A",
    "R3,    R3 A2,    A",
    "S1,    S1 A0,    S",
    "B1,    B1 A0 A0, B",
  })
  void lateReportsCorrectAGuessAtTheStart(String early, String all, String chosen) {
    Candidate started = result(election(early).first());
    started = result(election(early).after(started, started.address(), true));

    Candidate now = result(election(all).after(started, report("A0").primary(), false));

    assertThat(now.address().host()).isEqualTo(chosen);
  }

  @Test
  void aSentinelThatLagsCostsNoQuestion() {
    SentinelReport agreed = report("A1");
    PrimaryElection election =
        new PrimaryElection(
            List.of(agreed, agreed, report("B0")),
            3,
            server -> {
              throw new AssertionError("Asked " + server);
            });
    Candidate present = new Candidate(agreed.primary(), 1, 1, Doubt.NONE);

    assertThat(result(election.after(present, report("B0").primary(), false)).votes()).isEqualTo(2);
  }

  private static Candidate result(CompletionStage<Candidate> election) {
    return election.toCompletableFuture().resultNow();
  }

  private static PrimaryElection election(String reports) {
    Map<String, Role> roles = Map.of("R", Role.REPLICA, "S", Role.UNKNOWN, "T", Role.UNKNOWN);
    return new PrimaryElection(
        Arrays.stream(reports.split(" ", -1)).map(PrimaryElectionTest::report).toList(),
        3,
        server ->
            CompletableFuture.completedFuture(roles.getOrDefault(server.host(), Role.PRIMARY)));
  }

  private static SentinelReport report(String text) {
    Address server = new Address(text.substring(0, 1), 1);
    long epoch = Long.parseLong(text.substring(1));
    return new SentinelReport(0, server, epoch, SentinelReport.Activity.AT_REST);
  }
}
