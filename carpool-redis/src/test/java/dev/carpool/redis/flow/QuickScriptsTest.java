package dev.carpool.redis.flow;

import static dev.carpool.redis.Words.command;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class QuickScriptsTest {
  private final QuickScripts scripts = new QuickScripts();

  @Test
  void eachScriptIsDoubtedUntilItWasQuickAndAgainOnceItWasSlow() {
    scripts.onTimed(command("EVALSHA one 1 a"), false);
    assertThat(scripts.mayBeSlow(command("EVALSHA one 1 b"))).isFalse();
    assertThat(scripts.mayBeSlow(command("EVALSHA two 1 a"))).isTrue();
    scripts.onTimed(command("EVALSHA one 1 a"), true);
    assertThat(scripts.mayBeSlow(command("EVALSHA one 1 b"))).isTrue();
  }

  @Test
  void plainCommandsAreNeverDoubted() {
    scripts.onTimed(command("GET k"), true);
    assertThat(scripts.mayBeSlow(command("GET k"))).isFalse();
    assertThat(scripts.mayBeSlow(command("CL.THROTTLE k 1 1 1"))).isTrue();
  }
}
