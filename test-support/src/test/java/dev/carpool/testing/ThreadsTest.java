package dev.carpool.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ThreadsTest {
  @ParameterizedTest
  @EnumSource(Threads.class)
  void runsEveryCallerOnItsKindOfThread(Threads kind) {
    Set<Integer> ran = ConcurrentHashMap.newKeySet();
    kind.run(
        3,
        index -> {
          String type = Thread.currentThread().getClass().getSimpleName();
          assertThat(type).isEqualTo(kind == Threads.VIRTUAL ? "VirtualThread" : "Thread");
          ran.add(index);
        });
    assertThat(ran).containsExactlyInAnyOrder(0, 1, 2);
  }

  @Test
  void rethrowsACallersFailure() {
    var failure = new IOException("broken");
    Threads.Caller lastOneFails =
        index -> {
          if (index == 2) {
            throw failure;
          }
        };
    assertThatThrownBy(() -> Threads.PLATFORM.run(3, lastOneFails))
        .hasMessageStartingWith("1 of 3 callers failed")
        .hasCause(failure);
  }

  @Test
  void failsWhenACallerOutlastsTheLimit() {
    assertThatThrownBy(
            () -> Threads.PLATFORM.run(1, Duration.ofMillis(50), index -> Thread.sleep(60_000)))
        .hasMessageContaining("caller-0 still runs");
  }
}
