package dev.carpool.launcher;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;

/**
 * A shell beside the server that sends it signals, and kills it and removes its directory when the
 * pipe from this JVM closes. Unlike a shutdown hook, that also happens when the JVM is killed.
 */
final class Warden implements AutoCloseable {
  private static final String SCRIPT =
      """
      trap '' HUP INT QUIT TERM PIPE
      server=
      while read -r order pid; do
        case $order in
          guard) server=$pid ;;
          forget) [ "$server" != "$pid" ] || server= ;;
          *) [ "$server" != "$pid" ] || kill -s "$order" "$pid" ;;
        esac
        echo
      done
      [ -z "$server" ] || kill -s KILL "$server"
      rm -rf "$1"
      """;

  private final Process shell;
  private boolean closed;

  Warden(Path directory) throws IOException {
    shell =
        new ProcessBuilder("/bin/sh", "-c", SCRIPT, "carpool-warden", directory.toString())
            .redirectError(Redirect.DISCARD)
            .start();
  }

  /** Guards the server until it exits; after that its id may be another process's. */
  @SuppressWarnings("FutureReturnValueIgnored") // If the order fails, the shell is gone anyway.
  void guard(Process server) {
    order("guard", server);
    server.onExit().thenRun(() -> forget(server));
  }

  void forget(Process server) {
    order("forget", server);
  }

  /** Returns once the signal, such as {@code STOP}, has been sent. */
  void signal(String name, Process server) {
    order(name, server);
  }

  private synchronized void order(String order, Process server) {
    if (closed) {
      return;
    }
    try {
      shell.getOutputStream().write((order + " " + server.pid() + "\n").getBytes(US_ASCII));
      shell.getOutputStream().flush();
      if (shell.getInputStream().read() < 0) {
        throw new IOException("its warden has exited");
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot control server process " + server.pid(), e);
    }
  }

  @Override
  public void close() {
    endOrders();
    // Outside the monitor: exits are announced by a pool whose only thread may be waiting for it.
    shell.onExit().join();
  }

  private synchronized void endOrders() {
    closed = true;
    try {
      shell.getOutputStream().close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
