package dev.carpool.redis.health;

import static dev.carpool.redis.time.Nanos.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.redis.time.Nanos;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ServerSilenceTest {
  private final ServerSilence silence = new ServerSilence(ofMillis(2000));
  private long now = 1;
  private int connects;

  @Test
  void onlyATimeoutThatNothingFollowsIsSilence() {
    assertThat(silence.isSilent(ofMillis(60_000))).isFalse();
    silence.onTimeout(ofMillis(60_000));
    assertThat(silence.isSilent(ofMillis(60_100))).isFalse();
    assertThat(silence.isSilent(ofMillis(61_000))).isTrue();
    silence.onHeard();
    assertThat(silence.isSilent(ofMillis(61_000))).isFalse();
  }

  @Test
  void anOldTimeoutSaysNothingOfTheServerNow() {
    silence.onTimeout(ofMillis(1000));
    assertThat(silence.isSilent(ofMillis(6000))).isFalse();
  }

  @Test
  void withoutATimeoutCallersNeverGiveUp() {
    ServerSilence endless = new ServerSilence(Nanos.NEVER);
    endless.onTimeout(ofMillis(1000));
    assertThat(endless.isSilent(ofMillis(1_000_000))).isFalse();
  }

  @Test
  void theServerIsAskedOnlyWhileCallersWaitAndNothingIsHeard() {
    ServerProbe probe =
        new ServerProbe(
            () -> {
              connects++;
              return new CompletableFuture<>();
            },
            () -> now);
    for (int check = 0; check < 20; check++, now += SilenceMonitor.PERIOD) {
      if (check >= 10) {
        silence.onHeard();
      }
      silence.watch(probe, check >= 10);
    }
    assertThat(connects).isZero();
    now += ofMillis(500);
    silence.watch(probe, true);
    assertThat(connects).isOne();
  }
}
