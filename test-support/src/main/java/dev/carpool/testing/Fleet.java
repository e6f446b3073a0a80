package dev.carpool.testing;

import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Servers that are started alike, waited for together and closed together. */
final class Fleet implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofSeconds(60);
  private static final Duration POLL = Duration.ofMillis(25);

  private final List<RedisServer> servers = new CopyOnWriteArrayList<>();
  private final @Nullable Identity tls;
  private final @Nullable String password;

  Fleet(@Nullable Identity tls, @Nullable String password) {
    this.tls = tls;
    this.password = password;
  }

  /** Starts one more. The links between the servers use the same password and TLS. */
  RedisServer add(List<String> arguments) {
    List<String> all = new ArrayList<>(arguments);
    if (password != null) {
      all.addAll(List.of("--requirepass", password, "--masterauth", password));
    }
    String[] array = all.toArray(String[]::new);
    RedisServer server = tls == null ? RedisServer.start(array) : RedisServer.startTls(tls, array);
    servers.add(server);
    return server;
  }

  void remove(RedisServer server) {
    servers.remove(server);
    server.close();
  }

  List<RedisServer> all() {
    return List.copyOf(servers);
  }

  /** Those that are neither killed nor frozen. None is asked, since a slow one is not dead. */
  List<RedisServer> answering() {
    return servers.stream().filter(RedisServer::isRunning).toList();
  }

  /** Repeats the checks until they pass; at the limit, fails with the last complaint and logs. */
  void await(Runnable checks) {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (true) {
      try {
        checks.run();
        return;
      } catch (IllegalStateException | UncheckedIOException notYet) {
        if (System.nanoTime() - deadline > 0 || Thread.currentThread().isInterrupted()) {
          String logs = servers.stream().map(RedisServer::log).collect(Collectors.joining("\n"));
          throw new IllegalStateException("Gave up: " + notYet.getMessage() + "\n" + logs, notYet);
        }
        LockSupport.parkNanos(POLL.toNanos());
      }
    }
  }

  static void check(boolean condition, String complaint) {
    if (!condition) {
      throw new IllegalStateException(complaint);
    }
  }

  @Override
  public void close() {
    all().forEach(this::remove);
  }
}
