package dev.carpool.lettuce;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.testing.RedisServer;
import io.lettuce.core.RedisException;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** It counts the JVM's threads, and so runs alone. */
@Isolated
class PoolCloseTest extends Fixture {
  private final RedisServer server = closing(RedisServer.start());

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
    eventually(
        "clean exit",
        () -> {
          assertThat(server.clients()).isZero();
          assertThat(Thread.getAllStackTraces().keySet())
              .filteredOn(thread -> !before.contains(thread))
              .noneMatch(thread -> thread.getName().matches("(lettuce|carpool)-.*"));
        });
    assertThat(failureOf(endless)).isInstanceOf(RedisException.class);
    assertThat(forgotten.isOpen()).isFalse();
  }
}
