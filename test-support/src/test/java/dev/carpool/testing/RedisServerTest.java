package dev.carpool.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.Arrays;
import java.util.concurrent.Future;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.Test;

class RedisServerTest {
  private final Certificates ca = Certificates.trusted();

  @Test
  void runsCommandsWithThePasswordItWasGiven() {
    try (var server = RedisServer.start("--requirepass", "secret")) {
      assertThat(server.command("SET", "k", "é\r\n")).isEqualTo("OK");
      assertThat(server.reply("MGET", "k", "none")).isEqualTo(Arrays.asList("é\r\n", null));
      assertThat(server.command("CONFIG", "GET", "timeout")).isEqualTo("timeout\n0");
      assertThatThrownBy(() -> server.command("INCR", "k")).hasMessageContaining("not an integer");
      assertThat(server.calls("SET")).isOne();
      assertThat(server.clients()).isZero();
    }
  }

  @Test
  void aCommandOutlivesTheKillingOfItsConnection() throws Exception {
    try (var server = RedisServer.start();
        var killer = new AdminConnection(server.port())) {
      killer.call("CLIENT", "PAUSE", "30000", "WRITE");
      Future<String> reply = Threads.PLATFORM.submit(() -> server.command("INCR", "k"));
      while (!killer.call("INFO", "clients").toString().contains("blocked_clients:1")) {
        Thread.sleep(5);
      }
      assertThat(killer.call("CLIENT", "KILL", "TYPE", "normal")).isEqualTo(1L);
      killer.call("CLIENT", "UNPAUSE");
      assertThat(reply.get()).isEqualTo("1");
    }
  }

  @Test
  void restartsEmptyOnTheSamePort() {
    try (var server = RedisServer.start()) {
      server.command("SET", "k", "v");
      long pid = server.pid();
      server.kill();
      assertThatThrownBy(() -> server.command("PING")).hasMessageContaining("PING failed");
      server.restart();
      assertThat(server.pid()).isNotEqualTo(pid);
      assertThat(server.reply("DBSIZE")).isEqualTo(0L);
    }
  }

  @Test
  void answersNothingWhileFrozen() throws Exception {
    try (var server = RedisServer.start();
        var socket = new Socket(server.host(), server.port())) {
      server.freeze();
      socket.setSoTimeout(200);
      assertThatThrownBy(() -> ping(socket)).isInstanceOf(SocketTimeoutException.class);
      server.thaw();
      socket.setSoTimeout(10_000);
      assertThat(socket.getInputStream().read()).isEqualTo('+');
    }
  }

  @Test
  void startsASentinel() {
    try (var primary = RedisServer.start();
        var sentinel =
            RedisServer.startWithConfig(
                "sentinel monitor main 127.0.0.1 " + primary.port() + " 1", "--sentinel")) {
      assertThat(sentinel.command("SENTINEL", "get-master-addr-by-name", "main"))
          .isEqualTo("127.0.0.1\n" + primary.port());
    }
  }

  @Test
  void tlsPassesOnlyWithTheRightHostAndAuthority() throws Exception {
    try (var good = RedisServer.startTls(ca.server());
        var wrongHost = RedisServer.startTls(ca.wrongHost())) {
      assertThat(good.url()).startsWith("rediss://");
      assertThat(pingOverTls(good, ca.sslContext())).isEqualTo('+');
      assertThatThrownBy(() -> pingOverTls(wrongHost, ca.sslContext()))
          .isInstanceOf(SSLHandshakeException.class)
          .hasMessageContaining("subject alternative");
      assertThatThrownBy(() -> pingOverTls(good, SSLContext.getDefault()))
          .isInstanceOf(SSLHandshakeException.class)
          .hasMessageContaining("PKIX");
    }
  }

  @Test
  void mutualTlsDemandsAClientCertificate() throws Exception {
    try (var server = RedisServer.startMutualTls(ca.server())) {
      assertThat(pingOverTls(server, ca.sslContext(ca.client()))).isEqualTo('+');
      assertThatThrownBy(() -> pingOverTls(server, ca.sslContext()))
          .isInstanceOf(IOException.class);
    }
  }

  private static int pingOverTls(RedisServer server, SSLContext context) throws Exception {
    try (var socket =
        (SSLSocket) context.getSocketFactory().createSocket(server.host(), server.port())) {
      var parameters = new SSLParameters();
      parameters.setEndpointIdentificationAlgorithm("HTTPS");
      socket.setSSLParameters(parameters);
      return ping(socket);
    }
  }

  private static int ping(Socket socket) throws Exception {
    socket.getOutputStream().write(new byte[] {'P', 'I', 'N', 'G', '\r', '\n'});
    return socket.getInputStream().read();
  }
}
