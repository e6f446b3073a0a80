package dev.carpool.lettuce;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.lettuce.internal.control.ControlClient;
import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.spi.Reply;
import dev.carpool.testing.RedisServer;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ControlConnectionTest extends Fixture {
  @Test
  void itSendsNothingButAuthAndReadsEveryShapeOfReply() throws Exception {
    RedisServer server = closing(RedisServer.start("--requirepass", "secret"));
    var control =
        new ControlClient(closing(RedisClient.create()).getResources(), ClientOptions.create());
    closing(() -> control.shutdown().get());
    RedisURI settings = RedisURI.create("redis://:secret@unused.invalid/3?clientName=app");
    server.command("CONFIG", "RESETSTAT");

    ControlConnection link =
        control
            .connector(settings, server.host(), server.port())
            .connect()
            .toCompletableFuture()
            .get();

    assertThat(server.command("INFO", "commandstats"))
        .contains("cmdstat_auth")
        .doesNotContain("hello", "client|", "select", "ping");
    assertThat(ask(link, "EVAL", "return {1, {'a', {}}, false, {err='NO way'}}", "0").get().items())
        .containsExactly(
            Reply.ofText("1"),
            Reply.ofItems(List.of(Reply.ofText("a"), Reply.ofItems(List.of()))),
            Reply.NIL,
            Reply.ofError("NO way"));
    assertThat(ask(link, "PING").get().text()).isEqualTo("PONG");
    assertThat(ask(link, "NOSUCH").get().error()).startsWith("ERR unknown command");
    assertThat(ask(link, "BLPOP", "empty", "0.01").get(5, SECONDS)).isEqualTo(Reply.NIL);

    Future<Reply> open = ask(link, "BLPOP", "empty", "0");
    link.close();
    assertThat(failureOf(open)).isInstanceOf(RedisException.class);
  }

  private static Future<Reply> ask(ControlConnection link, String... words) {
    return link.ask(Stream.of(words).map(word -> word.getBytes(UTF_8)).toList())
        .toCompletableFuture();
  }
}
