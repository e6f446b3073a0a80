package dev.carpool.jedis.faults;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.carpool.launcher.ReservedPort;
import dev.carpool.testing.Threads;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;

/**
 * A peer with the ways of Twemproxy. It answers in order, closes the connection on a command that
 * it lacks, and never answers for a key on its frozen shard.
 */
final class StrictPeer implements AutoCloseable {
  static final String FROZEN = "frozen:";

  private final ServerSocket listener = new ServerSocket();
  private final Set<Socket> clients = ConcurrentHashMap.newKeySet();
  private final Set<String> sharers = ConcurrentHashMap.newKeySet();
  private final Map<String, String> data = new ConcurrentHashMap<>();
  private final CountDownLatch closed = new CountDownLatch(1);

  StrictPeer() throws IOException {
    listener.bind(ReservedPort.loopback(0));
    var _ =
        Threads.PLATFORM.submit(() -> {
          while (true) {
            Socket client = listener.accept();
            clients.add(client);
            var _ = Threads.PLATFORM.submit(() -> serve(client));
          }
        });
  }

  String url() {
    return "redis://" + ReservedPort.HOST + ":" + listener.getLocalPort();
  }

  /** Returns the names of the commands that have come in a batch. */
  Set<String> sharers() {
    return Set.copyOf(sharers);
  }

  private boolean serve(Socket client) throws IOException, InterruptedException {
    try (client) {
      client.setTcpNoDelay(true);
      var in = new BufferedReader(new InputStreamReader(client.getInputStream(), ISO_8859_1));
      boolean followed = false;
      for (String header = in.readLine(); header != null; header = in.readLine()) {
        List<String> command = new ArrayList<>();
        for (int left = Integer.parseInt(header.substring(1)); left > 0; left--) {
          in.readLine();
          command.add(in.readLine());
        }
        boolean shared = followed || in.ready();
        followed = in.ready();
        if (shared) {
          sharers.add(command.getFirst());
        }
        String reply = answer(command);
        if (reply == null) {
          return false;
        }
        client.getOutputStream().write((reply + "\r\n").getBytes(ISO_8859_1));
      }
      return true;
    }
  }

  private String answer(List<String> command) throws InterruptedException {
    String key = command.size() > 1 ? command.get(1) : "";
    if (key.startsWith(FROZEN)) {
      closed.await();
      return null;
    }
    // Long enough for callers to queue up, and so to share.
    Thread.sleep(2);
    return switch (command.getFirst()) {
      case "PING" -> "+PONG";
      case "VSIM" -> "*0";
      case "GET" -> data.containsKey(key) ? "+" + data.get(key) : "$-1";
      case "SET" -> {
        data.put(key, command.get(2));
        yield "+OK";
      }
      default -> null;
    };
  }

  @Override
  public void close() throws IOException {
    closed.countDown();
    listener.close();
    for (Socket client : clients) {
      client.close();
    }
  }
}
