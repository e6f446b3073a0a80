package dev.carpool.launcher;

import static dev.carpool.launcher.ReservedPort.HOST;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/**
 * A throwaway Redis or Valkey process on a free loopback port, in a temporary directory. It ends on
 * {@link #close()} or with the JVM, however the JVM ends, and also when it is frozen.
 */
public final class ServerProcess implements AutoCloseable {
  private static final Duration START_LIMIT = Duration.ofSeconds(30);
  private static final Duration START_POLL = Duration.ofMillis(5);

  private final List<String> command = new ArrayList<>();
  private final Path directory;
  private final Warden warden;
  private final ReservedPort port;
  private volatile Process process;
  private boolean closed;

  private ServerProcess(Path binary, String config, List<String> arguments) throws IOException {
    directory = Files.createTempDirectory("carpool-server");
    warden = new Warden(directory);
    port = ReservedPort.reserve();
    try {
      Path file = directory.resolve("server.conf");
      Files.writeString(
          file, "bind " + HOST + "\nport " + port.number() + "\nsave \"\"\n" + config + "\n");
      command.addAll(List.of(binary.toString(), file.toString()));
      command.addAll(arguments);
      process = launch();
    } catch (IOException | RuntimeException e) {
      port.close();
      warden.close();
      throw e;
    }
  }

  /**
   * Starts a server that saves nothing, and waits until it serves.
   *
   * @param config lines to add to its configuration file, which it may rewrite
   * @param arguments command-line arguments, such as {@code "--maxclients", "10"}
   * @throws IllegalStateException if no server is installed, or with its log if it does not start
   */
  public static ServerProcess start(String config, List<String> arguments) {
    try {
      return new ServerProcess(ServerBinary.find(System.getenv()), config, arguments);
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot start a server: " + e.getMessage(), e);
    }
  }

  public int port() {
    return port.number();
  }

  public long pid() {
    return process.pid();
  }

  /** What the server has logged, over all its restarts. */
  public String log() {
    try {
      return new String(Files.readAllBytes(logFile()), StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Stops the process as {@code docker pause} does: sockets stay open and nothing answers. */
  public void freeze() {
    warden.signal("STOP", process);
  }

  /** Lets a frozen process go on. */
  public void thaw() {
    warden.signal("CONT", process);
  }

  /** Kills the process and waits until it is gone. The port stays reserved. */
  public synchronized void kill() {
    kill(process);
  }

  /** Kills the process if it runs, and starts it again on the same port and directory. */
  public synchronized void restart() {
    if (closed) {
      throw new IllegalStateException("The server is closed");
    }
    kill();
    try {
      process = launch();
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot restart the server: " + e.getMessage(), e);
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    kill();
    warden.close();
    port.close();
  }

  private void kill(Process server) {
    server.destroyForcibly().onExit().join(); // Unlike waitFor, this works in an interrupted test.
    warden.forget(server);
  }

  private Process launch() throws IOException {
    Process server =
        new ProcessBuilder(command)
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .redirectOutput(Redirect.appendTo(logFile().toFile()))
            .start();
    warden.guard(server);
    long deadline = System.nanoTime() + START_LIMIT.toNanos();
    while (!serves()) {
      if (!server.isAlive() || System.nanoTime() - deadline > 0) {
        kill(server);
        throw new IllegalStateException(command.get(0) + " did not start:\n" + log());
      }
      LockSupport.parkNanos(START_POLL.toNanos());
    }
    return server;
  }

  /** Hangs up and waits for the server to do so: its event loop runs, and no client is left. */
  private boolean serves() {
    try (var socket = new Socket()) {
      socket.connect(ReservedPort.loopback(port.number()), 1000);
      socket.setSoTimeout(1000);
      socket.shutdownOutput();
      socket.getInputStream().transferTo(OutputStream.nullOutputStream());
      return true;
    } catch (IOException notYet) {
      return false;
    }
  }

  private Path logFile() {
    return directory.resolve("server.log");
  }
}
