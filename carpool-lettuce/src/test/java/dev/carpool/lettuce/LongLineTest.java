package dev.carpool.lettuce;

import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.Threads;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

@Isolated("It fills the scheduler of virtual threads, which other tests share")
class LongLineTest extends Fixture {
  @Test
  void aLongLineOfTransactionsOrOfDistantPipelinesIsServed() {
    RedisServer server = closing(RedisServer.start());
    FaultProxy proxy = closing(FaultProxy.start(server));
    proxy.delay(Duration.ofMillis(100));
    var near = closing(LettuceCarpool.of(server.url()).pool());
    var far = closing(LettuceCarpool.of(proxy.url()).pool());

    Threads.VIRTUAL.run(
        50_200,
        caller -> {
          try (var connection = (caller < 200 ? far : near).borrow().get()) {
            var _ = connection.async().multi();
            var _ = connection.async().incr("key");
            assertThat(connection.sync().exec()).hasSize(1);
          }
        });

    assertThat(server.command("GET", "key")).isEqualTo("50200");
  }
}
