package dev.carpool.jedis.internal.sentinel;

import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.jedis.internal.node.Role;
import dev.carpool.jedis.internal.sentinel.Ballot.Candidate;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import redis.clients.jedis.HostAndPort;

/**
 * A server is a letter, and "A1" names it in epoch 1. Servers are primaries, but R is a replica and
 * S and T are silent. There are three Sentinels, the last report has just come, and nothing is
 * connected to.
 */
class BallotTest {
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
    assertThat(ballot(reports).first().address().getHost()).isEqualTo(chosen);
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
    Report was = report(incumbent);
    Candidate now =
        ballot(reports)
            .after(
                new Candidate(was.primary(), was.epoch(), 1, false),
                report(reports.substring(reports.length() - 2)).primary());
    assertThat(now.address().getHost() + now.epoch()).as(when).isEqualTo(chosen);
  }

  @ParameterizedTest
  @CsvSource({
    "S1 A0, S1 A0 A0, A",
    "R3,    R3 A2,    A",
    "S1,    S1 A0,    S",
    "B1,    B1 A0 A0, B",
  })
  void lateReportsCorrectAGuessAtTheStart(String early, String all, String chosen) {
    Candidate started = ballot(early).first();
    started = ballot(early).after(started, started.address());

    Candidate now = ballot(all).after(started, report("A0").primary());

    assertThat(now.address().getHost()).isEqualTo(chosen);
  }

  @Test
  void aSentinelThatLagsCostsNoQuestion() {
    Report agreed = report("A1");
    Ballot ballot =
        new Ballot(
            List.of(agreed, agreed, report("B0")),
            3,
            server -> {
              throw new AssertionError("Asked " + server);
            });
    assertThat(
            ballot
                .after(new Candidate(agreed.primary(), 1, 1, false), report("B0").primary())
                .votes())
        .isEqualTo(2);
  }

  private static Ballot ballot(String reports) {
    Map<String, Role> roles = Map.of("R", Role.REPLICA, "S", Role.UNKNOWN, "T", Role.UNKNOWN);
    return new Ballot(
        Arrays.stream(reports.split(" ", -1)).map(BallotTest::report).toList(),
        3,
        server -> roles.getOrDefault(server.getHost(), Role.PRIMARY));
  }

  private static Report report(String text) {
    HostAndPort server = new HostAndPort(text.substring(0, 1), 1);
    return new Report(0, server, Long.parseLong(text.substring(1)), false, true, "", Map.of());
  }
}
