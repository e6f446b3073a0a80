package dev.carpool.lettuce;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.carpool.launcher.ReservedPort;
import dev.carpool.testing.RedisServer;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisException;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** It counts the JVM's threads, and so runs alone. */
@Isolated
class CleanExitTest extends Fixture {
  private final RedisServer server = closing(RedisServer.start());

  @Test
  void nothingIsLeftAfterACloseOrAFailedStart() {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    ReservedPort nobody = closing(ReservedPort.reserve());

    try (var connection = LettuceCarpool.of(server.url()).shared();
        var pool = LettuceCarpool.of(server.url()).pool()) {
      connection.sync().ping();
      pool.borrow(RECOVERY).close();
    }
    assertThatThrownBy(() -> LettuceCarpool.of("127.0.0.1:" + nobody.number()).shared())
        .isInstanceOf(RedisConnectionException.class);

    assertNothingLeftBut(before);
  }

  @Test
  void borrowersMayFinishAndWhatIsNeverReturnedLeavesNothing() throws Exception {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    var pool = pool(server.url(), 4);
    var forgotten = pool.borrow().get();
    var returned = pool.borrow().get();
    var endless = pool.borrow().get().async().blpop(0, "never");
    var finite = pool.borrow().get().async().blpop(2, "none");

    pool.close();

    assertThat(returned.sync().ping()).isEqualTo("PONG");
    returned.close();
    assertThat(finite.get(20, SECONDS)).isNull();
    assertNothingLeftBut(before);
    assertThat(failureOf(endless)).isInstanceOf(RedisException.class);
    assertThat(forgotten.isOpen()).isFalse();
  }

  private void assertNothingLeftBut(Set<Thread> before) {
    eventually(
        "clean exit",
        () -> {
          assertThat(server.clients()).isZero();
          assertThat(Thread.getAllStackTraces().keySet())
              .filteredOn(thread -> !before.contains(thread))
              .noneMatch(thread -> thread.getName().matches("(lettuce|carpool)-.*"));
        });
  }
}
