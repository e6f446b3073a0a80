package dev.carpool.lettuce;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisServer;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** A server quotes the arguments of a command that it lacks, and so the password of a login. */
class SecretsTest extends Fixture {
  private static final String PASSWORD = "open-sesame";

  private final RedisServer withoutLogin =
      closing(RedisServer.startWithConfig("rename-command AUTH \"\"\nrename-command HELLO \"\"\n"));

  @Test
  void aCallThatWaitsForAReconnectIsNotToldThePassword() {
    RedisServer first = closing(RedisServer.start());
    first.command("ACL", "SETUSER", "app", "on", ">" + PASSWORD, "~*", "+@all");
    FaultProxy name = closing(FaultProxy.start(first));
    var redis = shared(name.url().replace("//", "//app:" + PASSWORD + "@"));
    redis.setTimeout(Duration.ofMillis(200));

    name.repoint(withoutLogin);
    first.kill();

    eventually(
        "refused login",
        () ->
            assertThatThrownBy(() -> redis.sync().get("key"))
                .hasMessageContaining("unknown command")
                .hasMessageNotContaining(PASSWORD));
  }

  @Test
  void theSearchForAPrimaryDoesNotTellTheSentinelsPassword() {
    RedisURI sentinel = RedisURI.create(withoutLogin.url().replace("//", "//:" + PASSWORD + "@"));
    RedisURI uri = RedisURI.builder().withSentinel(sentinel).withSentinelMasterId("main").build();

    assertThatThrownBy(() -> closing(LettuceCarpool.of(uri).shared()))
        .hasMessageContaining("unknown command")
        .hasMessageNotContaining(PASSWORD);
  }
}
