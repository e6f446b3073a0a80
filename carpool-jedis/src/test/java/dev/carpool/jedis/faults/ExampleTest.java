package dev.carpool.jedis.faults;

import static dev.carpool.jedis.faults.Mode.trusting;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.jedis.CommandNotSentException;
import dev.carpool.jedis.JedisCarpool;
import dev.carpool.jedis.OutcomeUnknownException;
import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisServer;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.RedisClient;

/** Runs the example of docs/guarantees.md. */
class ExampleTest {
  @Test
  void aFailureSaysWhetherTheCommandMayHaveRun() {
    try (RedisServer server = RedisServer.start();
        FaultProxy proxy = FaultProxy.start(server);
        RedisClient client =
            JedisCarpool.standalone(proxy.url()).config(trusting().build()).client()) {
      assertThat(countVisit(client)).isEqualTo("counted");
      proxy.cutReplyAfter(0);
      assertThat(countVisit(client)).isEqualTo("perhaps counted");
      assertThat(server.command("GET", "visits")).isEqualTo("2");
      server.kill();
      assertThat(countVisit(client)).isEqualTo("not counted; safe to try again");
    }
  }

  private static String countVisit(RedisClient client) {
    try {
      client.incr("visits");
      return "counted";
    } catch (CommandNotSentException notSent) {
      return "not counted; safe to try again";
    } catch (OutcomeUnknownException unknown) {
      return "perhaps counted";
    }
  }
}
