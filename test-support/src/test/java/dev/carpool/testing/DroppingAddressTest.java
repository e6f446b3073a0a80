package dev.carpool.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DroppingAddressTest {
  @Test
  void aConnectTimesOutWhileTheServerOnTheSamePortAnswers() throws Exception {
    try (var server = RedisServer.start();
        var dropping = DroppingAddress.start(server.port());
        var socket = new Socket()) {
      var address = new InetSocketAddress(InetAddress.ofLiteral(dropping.host()), server.port());
      assertThatThrownBy(() -> socket.connect(address, 500))
          .isInstanceOf(SocketTimeoutException.class);
      assertThat(server.command("PING")).isEqualTo("PONG");
    }
  }

  @Test
  void aChildJvmResolvesANameToBothAddresses(@TempDir Path directory) throws Exception {
    try (var dropping = DroppingAddress.start(0)) {
      String flag = dropping.hostsFlag(directory, "redis.test", "127.0.0.1");
      assertThat(ChildJvm.run(List.of(flag), Duration.ofMinutes(1), Resolve.class))
          .contains("[redis.test/127.0.0.2, redis.test/127.0.0.1]");
    }
  }

  static final class Resolve {
    private Resolve() {}

    public static void main(String[] arguments) throws Exception {
      System.out.println(Arrays.toString(InetAddress.getAllByName("redis.test")));
    }
  }
}
