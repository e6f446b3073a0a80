package dev.carpool.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.DatagramSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ServerProcessTest {
  @Test
  void closeEndsAFrozenServerEvenOnAnInterruptedThread() {
    var server = ServerProcess.start("", List.of());
    server.freeze();
    Thread.currentThread().interrupt();
    server.close();
    assertThat(Thread.interrupted()).isTrue();
    assertThat(ProcessHandle.of(server.pid())).isEmpty();
    server.close();
  }

  @Test
  void aFrozenServerAndItsFilesGoWhenItsJvmIsKilled(@TempDir Path temp) throws Exception {
    Process jvm =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Djava.io.tmpdir=" + temp,
                "-cp",
                System.getProperty("java.class.path"),
                FreezesAServer.class.getName())
            .start();
    int port;
    try {
      port = Integer.parseInt(jvm.inputReader(UTF_8).readLine());
      assertThat(temp).isNotEmptyDirectory();
    } finally {
      jvm.destroyForcibly();
    }
    await().untilAsserted(() -> assertThat(temp).isEmptyDirectory());
    await().untilAsserted(() -> assertNothingListens(port));
  }

  @Test
  void thePortStaysReservedWhileTheServerIsDown() {
    try (var server = ServerProcess.start("", List.of())) {
      server.kill();
      assertNothingListens(server.port());
      assertThatThrownBy(() -> new DatagramSocket(ReservedPort.loopback(server.port())).close())
          .isInstanceOf(BindException.class);
    }
  }

  @Test
  void aServerThatDoesNotStartFailsWithItsLog() {
    assertThatThrownBy(() -> ServerProcess.start("", List.of("--no-such-setting", "1")))
        .hasMessageContainingAll("did not start", "no-such-setting");
  }

  @Test
  void findsTheChosenServerThenRedisThenValkey(@TempDir Path bin) throws IOException {
    Map<String, String> path = Map.of("PATH", bin.toString());
    assertThatThrownBy(() -> ServerBinary.find(path)).hasMessageContaining("bin/install-server");
    Path valkey = program(bin.resolve("valkey-server"));
    assertThat(ServerBinary.find(path)).isEqualTo(valkey);
    Path redis = program(bin.resolve("redis-server"));
    assertThat(ServerBinary.find(path)).isEqualTo(redis);

    for (String chosen : List.of("valkey-server", valkey.toString())) {
      assertThat(ServerBinary.find(Map.of("PATH", bin.toString(), "CARPOOL_SERVER", chosen)))
          .isEqualTo(valkey);
    }
    assertThatThrownBy(
            () -> ServerBinary.find(Map.of("PATH", bin.toString(), "CARPOOL_SERVER", "typo")))
        .hasMessage("CARPOOL_SERVER is not a program: typo");
  }

  private static Path program(Path file) throws IOException {
    assertThat(Files.createFile(file).toFile().setExecutable(true)).isTrue();
    return file;
  }

  private static void assertNothingListens(int port) {
    assertThatThrownBy(
            () -> {
              try (var socket = new Socket()) {
                socket.connect(ReservedPort.loopback(port));
              }
            })
        .isInstanceOf(ConnectException.class);
  }

  static final class FreezesAServer {
    public static void main(String[] args) throws InterruptedException {
      var server = ServerProcess.start("", List.of());
      server.freeze();
      System.out.println(server.port());
      Thread.sleep(60_000);
    }

    private FreezesAServer() {}
  }
}
