package dev.carpool.lettuce;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;

/** A loopback peer for what a real server cannot be made to do cheaply. Arguments are one line. */
final class ScriptedServer implements AutoCloseable {
  private static final String HELLO =
      "%4\r\n+id\r\n:1\r\n+mode\r\n+standalone\r\n+version\r\n+8.0.0\r\n+role\r\n+master";

  /** Answers a command with lines of RESP, or closes the connection by throwing. */
  interface Script {
    void answer(List<String> command, Consumer<String> reply)
        throws InterruptedException, IOException;
  }

  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final Queue<Socket> sockets = new ConcurrentLinkedQueue<>();
  private final Script script;

  ScriptedServer(Script script) throws IOException {
    this.script = script;
    Thread.startVirtualThread(this::accept);
  }

  String url() {
    return "redis://127.0.0.1:" + listener.getLocalPort();
  }

  private void accept() {
    try {
      while (true) {
        Socket socket = listener.accept();
        sockets.add(socket);
        Thread.startVirtualThread(() -> serve(socket));
      }
    } catch (IOException _) {
      // The listener is closed.
    }
  }

  private void serve(Socket socket) {
    try (socket) {
      var in = new BufferedReader(new InputStreamReader(socket.getInputStream(), US_ASCII));
      for (String header = in.readLine(); header != null; header = in.readLine()) {
        List<String> command = new ArrayList<>();
        for (int left = Integer.parseInt(header.substring(1)); left > 0; left--) {
          in.readLine();
          command.add(in.readLine());
        }
        switch (command.getFirst()) {
          case "HELLO" -> write(socket, HELLO);
          case "PING", "CLIENT" -> write(socket, "+OK");
          default -> script.answer(command, reply -> write(socket, reply));
        }
      }
    } catch (IOException | UncheckedIOException | InterruptedException _) {
      // The client or the script has ended the connection.
    }
  }

  private static void write(Socket socket, String reply) {
    try {
      socket.getOutputStream().write((reply + "\r\n").getBytes(US_ASCII));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() throws IOException {
    listener.close();
    for (Socket socket : sockets) {
      socket.close();
    }
  }
}
