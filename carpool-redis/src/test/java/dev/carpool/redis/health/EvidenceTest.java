package dev.carpool.redis.health;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.carpool.redis.PlainConnection;
import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.spi.Reply;
import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisServer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds the monitor's questions against a real server. Its clock runs five times too fast. */
@Execution(ExecutionMode.CONCURRENT)
class EvidenceTest {
  private static final long NEVER = -1;

  private final RedisServer server = RedisServer.start("--busy-reply-threshold", "50");
  private final FaultProxy proxy = FaultProxy.start(server);
  private final PlainConnection connection = new PlainConnection(proxy.port());
  private final MonitoredSocket socket = new MonitoredSocket(this::connect, new AtomicLong(1));
  private volatile String login = "PING";

  EvidenceTest() {
    socket.afterCheck = () -> LockSupport.parkNanos(SilenceMonitor.PERIOD / 5);
    socket.emptyLine = () -> connection.write(SilenceMonitor.EMPTY_LINE);
    socket.info = connection.ask(String.join(" ", SilenceMonitor.CLIENT_INFO)).join().text();
  }

  @AfterEach
  void stop() {
    socket.probe.close();
    connection.close();
    proxy.close();
    server.close();
  }

  @ParameterizedTest
  @CsvSource({
    "SET k v, +@all",
    "PFCOUNT k, +@all",
    "PUBLISH c m, +@all",
    "SET k v, +@all -@scripting",
    "SET k v, +set",
    "INCR k, +incr"
  })
  void aPauseOfWritesExplainsTheSilence(String command, String permissions) throws Exception {
    logInWith(permissions);
    server.command("CLIENT", "PAUSE", "120000", "WRITE");
    CompletableFuture<Reply> reply = send(command);
    assertThat(socket.millisUntilDead(10_000)).isEqualTo(NEVER);
    assertThat(reply).isNotDone();
    server.command("CLIENT", "UNPAUSE");
    assertThat(reply.get(20, TimeUnit.SECONDS).error()).isNull();
  }

  @Test
  void soDoesALongScript() {
    var _ = send("EVAL while(true)do\tend 0");
    assertThat(socket.millisUntilDead(10_000)).isEqualTo(NEVER);
  }

  @ParameterizedTest
  @CsvSource({
    "GET k, +get",
    "SET k v, +@all",
    "SET k v, +set",
    "EVAL return 1 k, +eval",
    "BLPOP k 0.5, +@all -@admin"
  })
  void aBlackHoleIsFoundWithoutAWrite(String command, String permissions) {
    logInWith(permissions);
    server.command("SET", "k", "kept");
    String changes = server.info("rdb_changes_since_last_save");
    proxy.blackHole();
    var _ = send(command);
    assertThat(socket.millisUntilDead(60_000)).isPositive();
    assertThat(server.info("rdb_changes_since_last_save")).isEqualTo(changes);
  }

  @Test
  void emptyLinesBehindABlockChangeNoReply() throws Exception {
    CompletableFuture<Reply> reply = send("BLPOP q 0");
    assertThat(socket.millisUntilDead(10_000)).isEqualTo(NEVER);
    assertThat(server.calls("client|list")).isPositive();
    server.command("RPUSH", "q", "job");
    assertThat(reply.get(20, TimeUnit.SECONDS).item(1).text()).isEqualTo("job");
    assertThat(connection.ask("ECHO next").get(20, TimeUnit.SECONDS).text()).isEqualTo("next");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aBlackHoleUnderAnEndlessBlockIsFound(boolean bothWays) {
    var _ = send("XREAD BLOCK 0 STREAMS s $");
    await().until(() -> server.info("blocked_clients").equals("1"));
    if (bothWays) {
      proxy.blackHole();
    } else {
      proxy.dropReplies();
      server.command("XADD", "s", "*", "f", "v");
    }
    assertThat(socket.millisUntilDead(60_000)).isPositive();
  }

  private CompletableFuture<ControlConnection> connect() {
    PlainConnection control = new PlainConnection(proxy.port());
    return control.ask(login).thenApply(ok -> control);
  }

  private void logInWith(String permissions) {
    server.command(
        Stream.of(("ACL SETUSER app on >secret ~k &* " + permissions).split(" ", -1))
            .toArray(String[]::new));
    login = "AUTH app secret";
    assertThat(connection.ask(login).join().text()).isEqualTo("OK");
  }

  private CompletableFuture<Reply> send(String command) {
    socket.owe(command);
    return connection.ask(command);
  }
}
