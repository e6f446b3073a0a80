package dev.carpool.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * A loopback address at which a connect gets no answer at all, as behind a firewall that drops
 * packets. It is a listener that never accepts, with its queue filled. The host differs from the
 * servers', so it can stand beside one on the same port, as another address of the same name.
 */
public final class DroppingAddress implements AutoCloseable {
  private static final String HOST = "127.0.0.2";
  private static final int UNANSWERED_MILLIS = 200;
  private static final int LONGEST_QUEUE = 16;

  private final ServerSocket listener = new ServerSocket();
  private final List<Socket> queued = new ArrayList<>();

  private DroppingAddress() throws IOException {}

  /** Starts dropping connects to this port of {@link #host()}. With 0, a free port is chosen. */
  public static DroppingAddress start(int port) {
    try {
      var address = new DroppingAddress();
      try {
        address.listener.bind(new InetSocketAddress(InetAddress.ofLiteral(HOST), port), 1);
        address.fillQueue();
        return address;
      } catch (IOException e) {
        address.close();
        throw e;
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot drop packets at " + HOST + ":" + port, e);
    }
  }

  public String host() {
    return HOST;
  }

  public int port() {
    return listener.getLocalPort();
  }

  /**
   * Writes a hosts file in which the name has this address first and the other second, and gives
   * the flag that makes a {@link ChildJvm} resolve names with it.
   */
  public String hostsFlag(Path directory, String name, String otherHost) throws IOException {
    Path file = directory.resolve("hosts");
    Files.write(file, List.of(HOST + " " + name, otherHost + " " + name));
    return "-Djdk.net.hosts.file=" + file;
  }

  @Override
  public void close() {
    try (listener) {
      for (Socket socket : queued) {
        socket.close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void fillQueue() throws IOException {
    while (queued.size() < LONGEST_QUEUE) {
      var socket = new Socket();
      queued.add(socket);
      try {
        socket.connect(listener.getLocalSocketAddress(), UNANSWERED_MILLIS);
      } catch (SocketTimeoutException full) {
        return;
      }
    }
    throw new IOException("This system answers connects beyond a listener's queue");
  }
}
