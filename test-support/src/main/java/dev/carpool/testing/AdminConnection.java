package dev.carpool.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.carpool.launcher.ReservedPort;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A minimal RESP2 client, so that tests can check a server without the code under test. */
final class AdminConnection implements AutoCloseable {
  private static final int TIMEOUT_MILLIS = 20_000;

  private final Socket socket = new Socket();
  private final InputStream in;

  AdminConnection(int port) throws IOException {
    socket.connect(ReservedPort.loopback(port), TIMEOUT_MILLIS);
    socket.setTcpNoDelay(true);
    in = new BufferedInputStream(socket.getInputStream());
  }

  /** False once the server has hung up, as it does on a restart, a timeout or CLIENT KILL. */
  boolean isUsable() {
    try {
      socket.setSoTimeout(1);
      in.read();
      return false;
    } catch (IOException e) {
      return e instanceof SocketTimeoutException;
    }
  }

  @Nullable Object call(String... command) throws IOException {
    send(command);
    return receive(Duration.ofMillis(TIMEOUT_MILLIS));
  }

  /** Whether a PING gets any reply in time. If not, the connection is closed. */
  boolean answersWithin(Duration limit) throws IOException {
    send("PING");
    try {
      receive(limit);
      return true;
    } catch (IllegalStateException errorReply) {
      return true;
    } catch (SocketTimeoutException silent) {
      return false;
    }
  }

  void send(String... command) throws IOException {
    var request = new StringBuilder("*" + command.length + "\r\n");
    for (String word : command) {
      request.append('$').append(word.getBytes(UTF_8).length).append("\r\n");
      request.append(word).append("\r\n");
    }
    try {
      socket.getOutputStream().write(request.toString().getBytes(UTF_8));
    } catch (IOException e) {
      socket.close();
      throw e;
    }
  }

  @Nullable Object receive(Duration limit) throws IOException {
    try {
      socket.setSoTimeout(Math.toIntExact(limit.toMillis()));
      Object reply = read();
      if (reply instanceof IllegalStateException error) {
        throw error;
      }
      return reply;
    } catch (IOException e) {
      socket.close();
      throw e;
    }
  }

  private @Nullable Object read() throws IOException {
    String line = readLine();
    String rest = line.substring(1);
    return switch (line.charAt(0)) {
      case '+' -> rest;
      case '-' -> new IllegalStateException(rest);
      case ':' -> Long.valueOf(rest);
      case '$' -> rest.equals("-1") ? null : readBulk(Integer.parseInt(rest));
      case '*' -> rest.equals("-1") ? null : readArray(Integer.parseInt(rest));
      default -> throw new IOException("Not a RESP2 reply: " + line);
    };
  }

  private String readBulk(int length) throws IOException {
    String text = new String(in.readNBytes(length), UTF_8);
    in.skipNBytes(2);
    return text;
  }

  private List<@Nullable Object> readArray(int length) throws IOException {
    List<@Nullable Object> items = new ArrayList<>();
    for (int i = 0; i < length; i++) {
      items.add(read());
    }
    return items;
  }

  private String readLine() throws IOException {
    var line = new ByteArrayOutputStream();
    for (int b = in.read(); b != '\r'; b = in.read()) {
      if (b < 0) {
        throw new EOFException("The server closed the connection");
      }
      line.write(b);
    }
    in.skipNBytes(1);
    return line.toString(UTF_8);
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
