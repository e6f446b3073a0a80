package dev.carpool.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class FaultProxyTest {
  @AutoClose private final RedisServer server = RedisServer.start();
  @AutoClose private final FaultProxy proxy = FaultProxy.start(server);

  @Test
  void carriesLargeValuesForManyClientsAndCountsThem() {
    proxy.delay(Duration.ofMillis(1));
    Threads.PLATFORM.run(
        4,
        index -> {
          String value = String.valueOf(index).repeat(6 << 20);
          try (var client = new AdminConnection(proxy.port())) {
            assertThat(value.equals(client.call("ECHO", value))).isTrue();
          }
        });
    assertThat(proxy.acceptedConnections()).isEqualTo(4);
    await().until(() -> proxy.openConnections() == 0 && server.clients() == 0);
  }

  @Test
  void delaysOverlap() throws Exception {
    try (Socket socket = connect()) {
      proxy.delay(Duration.ofMillis(500));
      long start = System.nanoTime();
      for (int i = 1; i <= 20; i++) {
        send(socket, "INCR n");
        String count = String.valueOf(i);
        await().pollInterval(Duration.ofMillis(1)).until(() -> count.equals(get("n")));
      }
      socket.getInputStream().skipNBytes(9 * 4 + 11 * 5);
      assertThat(since(start)).isBetween(Duration.ofMillis(500), Duration.ofSeconds(9));
    }
  }

  @Test
  void throttlesBothDirections() throws Exception {
    proxy.throttle(100_000);
    try (var client = new AdminConnection(proxy.port())) {
      long start = System.nanoTime();
      assertThat(client.call("ECHO", "x".repeat(20_000))).isEqualTo("x".repeat(20_000));
      assertThat(since(start)).isGreaterThanOrEqualTo(Duration.ofMillis(400));
    }
  }

  @Test
  void blackHoleSwallowsOpenConnectionsOnly() throws Exception {
    try (Socket old = connect()) {
      proxy.blackHole();
      send(old, "INCR n");
      assertSilent(old);
      assertThat(get("n")).isEmpty();
      server.command("CLIENT", "KILL", "TYPE", "normal");
      assertSilent(old);
      connect().close();
    }
    await().until(() -> proxy.openConnections() == 0);
  }

  @Test
  void dropsIdleFlows() throws Exception {
    try (Socket socket = connect()) {
      proxy.dropIdleAfter(Duration.ofMillis(50));
      assertSilent(socket);
      send(socket, "PING");
      assertSilent(socket);
    }
  }

  @Test
  void dropsRepliesOfCommandsThatRan() throws Exception {
    try (Socket socket = connect()) {
      proxy.dropReplies();
      send(socket, "INCR n");
      await().until(() -> get("n").equals("1"));
      assertSilent(socket);
    }
  }

  @Test
  void cutsOneReplyInTheMiddle() throws Exception {
    try (Socket socket = connect()) {
      proxy.cutReplyAfter(6);
      send(socket, "ECHO abcdef");
      assertThat(socket.getInputStream().readAllBytes()).asString(UTF_8).isEqualTo("$6\r\nab");
    }
    connect().close();
  }

  @Test
  void cutsAllAndRefusesNewUntilHealed() throws Exception {
    try (Socket socket = connect()) {
      proxy.refuseNew(true);
      proxy.cutAll();
      assertThat(socket.getInputStream().read()).isEqualTo(-1);
    }
    assertThatThrownBy(this::connect).isInstanceOf(IOException.class);
    proxy.heal();
    connect().close();
  }

  @Test
  void resetsOpenConnections() throws Exception {
    try (Socket socket = connect()) {
      proxy.resetAll();
      assertThatThrownBy(socket.getInputStream()::read).hasMessage("Connection reset");
    }
    connect().close();
  }

  @Test
  void repointsNewConnectionsOnly() throws Exception {
    try (var other = RedisServer.start();
        Socket old = connect()) {
      proxy.repoint(other);
      try (Socket fresh = connect()) {
        send(old, "SET who old");
        send(fresh, "SET who fresh");
        await().until(() -> get("who").equals("old"));
        await().until(() -> other.command("GET", "who").equals("fresh"));
      }
    }
  }

  private Socket connect() throws IOException {
    var socket = new Socket(proxy.host(), proxy.port());
    socket.setSoTimeout(10_000);
    socket.setTcpNoDelay(true);
    send(socket, "PING");
    socket.getInputStream().skipNBytes("+PONG\r\n".length());
    return socket;
  }

  private String get(String key) {
    return server.command("GET", key);
  }

  private static void send(Socket socket, String command) throws IOException {
    socket.getOutputStream().write((command + "\r\n").getBytes(UTF_8));
  }

  private static void assertSilent(Socket socket) throws IOException {
    socket.setSoTimeout(150);
    assertThatThrownBy(socket.getInputStream()::read).isInstanceOf(SocketTimeoutException.class);
  }

  private static Duration since(long start) {
    return Duration.ofNanos(System.nanoTime() - start);
  }
}
