package dev.carpool.jedis.internal.node;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class RosterTest {
  @Test
  void holdsSeveralMembersOfOneThreadAndRemovesEachOnce() {
    Roster<String> roster = new Roster<>();
    Thread owner = Thread.currentThread();
    roster.add("in the slot", owner);
    roster.add("overflowed", owner);
    assertThat(roster.members()).containsExactlyInAnyOrder("in the slot", "overflowed");

    assertThat(roster.remove("overflowed", owner)).isTrue();
    assertThat(roster.remove("overflowed", owner)).isFalse();
    assertThat(roster.members()).containsExactly("in the slot");
    assertThat(roster.remove("in the slot", owner)).isTrue();
    assertThat(roster.members()).isEmpty();
  }
}
