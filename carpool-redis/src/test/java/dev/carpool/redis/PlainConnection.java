package dev.carpool.redis;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.spi.Reply;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;

/** A RESP2 connection without a driver, for testing the rules against a real server. */
public final class PlainConnection implements ControlConnection {
  private final Socket socket;
  private final Queue<CompletableFuture<Reply>> owed = new ConcurrentLinkedQueue<>();

  public PlainConnection(int port) {
    try {
      socket = new Socket(InetAddress.getLoopbackAddress(), port);
      socket.setTcpNoDelay(true);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Thread reader = new Thread(this::readReplies);
    reader.setDaemon(true);
    reader.start();
  }

  public static Connector connector(int port) {
    return () -> CompletableFuture.completedFuture(new PlainConnection(port));
  }

  public CompletableFuture<Reply> ask(String line) {
    return ask(Words.command(line).parts());
  }

  @Override
  public CompletableFuture<Reply> ask(List<byte[]> command) {
    var reply = new CompletableFuture<Reply>();
    owed.add(reply);
    var request = new StringBuilder("*" + command.size() + "\r\n");
    command.forEach(
        word -> request.append("$" + word.length + "\r\n" + new String(word, ISO_8859_1) + "\r\n"));
    write(request.toString());
    return reply;
  }

  public void write(String bytes) {
    try {
      socket.getOutputStream().write(bytes.getBytes(ISO_8859_1));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void readReplies() {
    try {
      var in = new BufferedReader(new InputStreamReader(socket.getInputStream(), ISO_8859_1));
      while (true) {
        Reply reply = read(in);
        owed.remove().complete(reply);
      }
    } catch (IOException closed) {
      owed.forEach(reply -> reply.completeExceptionally(closed));
    }
  }

  private static Reply read(BufferedReader in) throws IOException {
    String line = in.readLine();
    if (line == null) {
      throw new IOException("closed");
    }
    String rest = line.substring(1);
    if (line.equals("$-1") || line.equals("*-1")) {
      return Reply.NIL;
    } else if (line.startsWith("$")) {
      var text = new StringBuilder();
      while (text.length() < Integer.parseInt(rest)) {
        text.append((char) in.read());
      }
      in.readLine();
      return Reply.ofText(text.toString());
    } else if (line.startsWith("*")) {
      List<Reply> items = new ArrayList<>();
      while (items.size() < Integer.parseInt(rest)) {
        items.add(read(in));
      }
      return Reply.ofItems(items);
    }
    return line.startsWith("-") ? Reply.ofError(rest) : Reply.ofText(rest);
  }

  @Override
  public void close() {
    try {
      socket.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
