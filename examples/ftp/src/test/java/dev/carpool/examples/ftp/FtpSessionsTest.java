package dev.carpool.examples.ftp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.carpool.Carpool;
import dev.carpool.CloseReason;
import dev.carpool.Lease;
import dev.carpool.PoolConfig;
import dev.carpool.PoolException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.apache.commons.net.ftp.FTPClient;
import org.apache.ftpserver.ftplet.FtpException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FtpSessionsTest {
  private final String host = LocalFtpServer.ADDRESS;
  private final String user = LocalFtpServer.USER;
  private final String password = LocalFtpServer.PASSWORD;
  @TempDir Path home;
  private LocalFtpServer server;
  private int port;

  @BeforeEach
  void start() throws FtpException {
    server = LocalFtpServer.start(home, port);
    port = server.host().port();
  }

  @AfterEach
  void stop() {
    server.stop();
  }

  private Carpool<FTPClient> open(String secret) {
    return Carpool.create(
        new FtpSessions(host, port, user, secret),
        PoolConfig.builder().maxTotal(3).maxWait(Duration.ofSeconds(30)).build());
  }

  private static boolean upload(Carpool<FTPClient> pool, String name) throws IOException {
    try (Lease<FTPClient> lease = pool.borrow()) {
      return lease.get().storeFile(name, new ByteArrayInputStream(name.getBytes(UTF_8)));
    }
  }

  @Test
  void theDocumentedUse() throws IOException {
    InputStream report = new ByteArrayInputStream("1,2\n".getBytes(UTF_8));
    PoolConfig config = PoolConfig.builder().name("ftp").maxTotal(4).build();
    try (Carpool<FTPClient> pool =
            Carpool.create(new FtpSessions(host, port, user, password), config);
        Lease<FTPClient> lease = pool.borrow()) {
      lease.get().storeFile("report.csv", report);
    }
    assertThat(home.resolve("report.csv")).hasContent("1,2\n");
  }

  @Test
  void manyCallersShareFewSessions() throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(10);
    try (Carpool<FTPClient> pool = open(password)) {
      List<Callable<Boolean>> uploads =
          IntStream.range(0, 40)
              .<Callable<Boolean>>mapToObj(i -> () -> upload(pool, "file" + i))
              .toList();
      for (Future<Boolean> stored : threads.invokeAll(uploads)) {
        assertThat(stored.get()).isTrue();
      }
      assertThat(pool.stats().created()).isBetween(1L, 3L);
    } finally {
      threads.shutdown();
    }
    IntStream.range(0, 40)
        .forEach(i -> assertThat(home.resolve("file" + i)).hasContent("file" + i));
  }

  @Test
  void aBorrowersDirectoryAndUnfinishedTransferDoNotReachTheNext() throws IOException {
    Files.writeString(Files.createDirectory(home.resolve("deep")).resolve("note"), "text");
    try (Carpool<FTPClient> pool = open(password)) {
      try (Lease<FTPClient> lease = pool.borrow()) {
        assertThat(lease.get().changeWorkingDirectory("deep")).isTrue();
      }
      try (Lease<FTPClient> lease = pool.borrow();
          InputStream note = lease.get().retrieveFileStream("deep/note")) {
        assertThat(note).hasContent("text");
      }
      assertThat(pool.stats().destroyed(CloseReason.FAILED_PASSIVATION)).isEqualTo(1);
      assertThat(upload(pool, "top")).isTrue();
    }
    assertThat(home.resolve("top")).exists();
  }

  @Test
  void noCallFailsAfterARestart() throws Exception {
    try (Carpool<FTPClient> pool = open(password)) {
      for (int i = 0; i < 3; i++) {
        pool.addObject();
      }
      stop();
      start();
      Thread.sleep(pool.config().validateAfterIdle().toMillis() + 100);
      for (int i = 0; i < 5; i++) {
        assertThat(upload(pool, "after" + i)).isTrue();
      }
      assertThat(pool.stats().created()).isGreaterThan(3);
    }
  }

  @Test
  void aStoppedServerFailsWithTheCauseAndRecovers() throws Exception {
    try (Carpool<FTPClient> pool = open(password)) {
      stop();
      assertThatThrownBy(pool::borrow)
          .isInstanceOf(PoolException.class)
          .hasCauseInstanceOf(ConnectException.class);
      start();
      assertThat(upload(pool, "back")).isTrue();
    }
  }

  @Test
  void aWrongPasswordIsExplainedAndNotPrinted() {
    try (Carpool<FTPClient> pool = open("wr0ng")) {
      assertThatThrownBy(pool::borrow).hasMessageContaining("530").hasMessageNotContaining("wr0ng");
    }
  }
}
