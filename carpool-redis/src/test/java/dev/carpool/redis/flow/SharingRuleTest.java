package dev.carpool.redis.flow;

import static dev.carpool.redis.Words.command;
import static dev.carpool.redis.flow.SharingRule.Placement.ALONE;
import static dev.carpool.redis.flow.SharingRule.Placement.SHARED;
import static dev.carpool.redis.flow.SharingRule.Placement.UNTRIED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.redis.flow.SharingRule.Placement;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SharingRuleTest {
  private final SharingRule rule = new SharingRule();

  private Placement place(String line) {
    return rule.place(command(line), line.length());
  }

  private void answer(String line) {
    rule.onAnswered(command(line), 10);
  }

  @Test
  void aKindSharesOnceTheServerHasAnsweredIt() {
    assertThat(place("EXPIRE a 1")).isEqualTo(UNTRIED);
    answer("EXPIRE a 1");
    assertThat(place("expire b 2")).isEqualTo(SHARED);
    assertThat(place("EXPIRE a 1 NX")).isEqualTo(UNTRIED);
    answer("EVAL script 1 key");
    assertThat(place("EVAL script 0 argument")).isEqualTo(UNTRIED);
  }

  @ParameterizedTest
  @ValueSource(strings = {"SCAN 0", "KEYS *", "SORT list", "SUNION a b", "VSIM set ELE a"})
  void unboundedAndBackgroundCommandsNeverShare(String line) {
    answer(line);
    assertThat(place(line)).isEqualTo(ALONE);
  }

  @Test
  void aLargeRequestTravelsAloneAndSoDoesAKeyWhileItsReplyIsLarge() {
    rule.onAnswered(command("GET large"), SharingRule.LARGE + 1);
    assertThat(place("GET large")).isEqualTo(ALONE);
    assertThat(place("GET small")).isEqualTo(SHARED);
    assertThat(rule.place(command("GET small"), SharingRule.LARGE + 1)).isEqualTo(ALONE);
    answer("GET large");
    assertThat(place("GET large")).isEqualTo(SHARED);
  }

  @Test
  void whatHasCutAConnectionTravelsAloneUntilItIsAnswered() {
    answer("GET a");
    rule.onCut(command("GET a"));
    assertThat(place("GET b")).isEqualTo(ALONE);
    answer("GET b");
    assertThat(place("GET b")).isEqualTo(SHARED);
    assertThat(place("GET a")).isEqualTo(ALONE);
  }

  @Test
  void manyLargeKeysDoNotMakeOthersTravelAlone() {
    for (int i = 0; i < 10_000; i++) {
      rule.onAnswered(command("GET large:" + i), SharingRule.LARGE + 1);
    }
    assertThat(place("GET large:9999")).isEqualTo(ALONE);
    for (int i = 0; i < 10_000; i++) {
      assertThat(place("GET small:" + i)).isEqualTo(SHARED);
    }
  }
}
