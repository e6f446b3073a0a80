package dev.carpool.examples.ftp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.carpool.CloseReason;
import dev.carpool.KeyedCarpool;
import dev.carpool.Lease;
import dev.carpool.PoolConfig;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.net.ftp.FTPClient;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FtpSessionsByHostTest {
  private final List<LocalFtpServer> servers = new ArrayList<>();

  @BeforeEach
  void start(@TempDir Path homes) throws Exception {
    for (int i = 0; i < 3; i++) {
      servers.add(LocalFtpServer.start(Files.createDirectory(homes.resolve("host" + i)), 0));
    }
  }

  @AfterEach
  void stop() {
    servers.forEach(LocalFtpServer::stop);
  }

  private static KeyedCarpool<FtpHost, FTPClient> open(int total) {
    return KeyedCarpool.create(
        new FtpSessionsByHost(), PoolConfig.builder().maxTotalAcrossKeys(total).build());
  }

  private static boolean upload(
      KeyedCarpool<FtpHost, FTPClient> pool, LocalFtpServer to, String name) throws IOException {
    try (Lease<FTPClient> lease = pool.borrow(to.host())) {
      return lease.get().storeFile(name, new ByteArrayInputStream(name.getBytes(UTF_8)));
    }
  }

  @Test
  void theDocumentedUse() throws IOException {
    FtpHost host = servers.getFirst().host();
    InputStream report = new ByteArrayInputStream("1,2\n".getBytes(UTF_8));
    PoolConfig config = PoolConfig.builder().name("ftp").maxTotal(4).maxTotalAcrossKeys(50).build();
    try (KeyedCarpool<FtpHost, FTPClient> pool =
            KeyedCarpool.create(new FtpSessionsByHost(), config);
        Lease<FTPClient> lease = pool.borrow(host)) {
      lease.get().storeFile("report.csv", report);
    }
    assertThat(servers.getFirst().home().resolve("report.csv")).hasContent("1,2\n");
  }

  @Test
  void threeHostsShareTwoSessionsAndEachGetsItsOwnFiles() throws Exception {
    try (KeyedCarpool<FtpHost, FTPClient> pool = open(2);
        ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
      List<Callable<Boolean>> uploads =
          IntStream.range(0, 30)
              .<Callable<Boolean>>mapToObj(i -> () -> upload(pool, servers.get(i % 3), "file" + i))
              .toList();
      for (Future<Boolean> stored : threads.invokeAll(uploads)) {
        assertThat(stored.get()).isTrue();
      }
      assertThat(pool.stats().destroyed(CloseReason.DISPLACED)).isPositive();
    }
    for (int i = 0; i < 30; i++) {
      assertThat(servers.get(i % 3).home().resolve("file" + i)).hasContent("file" + i);
    }
  }

  @Test
  void aHostThatNeverGreetsAndOneThatRefusesHoldUpNoOther() throws Exception {
    servers.getLast().stop();
    FtpHost down = servers.getLast().host();
    try (KeyedCarpool<FtpHost, FTPClient> pool = open(4);
        ServerSocket silent =
            new ServerSocket(0, 50, InetAddress.ofLiteral(LocalFtpServer.ADDRESS))) {
      FtpHost hung = new FtpHost(LocalFtpServer.ADDRESS, silent.getLocalPort(), "ada", "s3cret");
      var stuck = Stream.generate(() -> pool.borrowAsync(hung)).limit(8).toList();
      assertThatThrownBy(() -> pool.borrow(down))
          .hasCauseInstanceOf(ConnectException.class)
          .hasMessageContaining("ada@127.0.0.1:" + down.port())
          .hasMessageNotContaining(down.password());
      assertThat(upload(pool, servers.get(0), "first")).isTrue();
      assertThat(upload(pool, servers.get(1), "second")).isTrue();
      assertThat(stuck).noneMatch(Future::isDone);
    }
  }
}
