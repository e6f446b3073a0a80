package dev.carpool.redis.topology;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.joining;

import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.spi.EventConnection;
import dev.carpool.redis.spi.Reply;
import dev.carpool.redis.time.Nanos;
import dev.carpool.redis.time.Scheduler;
import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Scripted servers, and a clock that moves only when told to. It all runs on the test's thread. */
final class SimulatedNetwork implements Scheduler {
  /** The milliseconds that a driver gives Carpool's own questions. */
  static final long QUESTION_TIMEOUT = 5000;

  private record Task(long due, long number, Runnable action) {}

  /** A server, which is named by one word. */
  final class Server {
    final Address address;
    final List<String> asked = new ArrayList<>();
    final List<Link> links = new ArrayList<>();
    Function<String, Reply> script = _ -> Reply.ofError("ERR unknown command");
    long roundTripMillis = 1;
    boolean frozen;
    boolean down;

    private Server(Address address) {
      this.address = address;
    }

    void answersAs(String role) {
      script = _ -> words("role", role);
    }

    void publish(String channel, String message) {
      for (Link link : links) {
        EventConnection.Listener listener = link.listener;
        if (listener != null && !link.lost && link.channels.contains(channel)) {
          execute(() -> listener.onMessage(channel, message));
        }
      }
    }

    void blackHole() {
      links.forEach(link -> link.lost = true);
    }

    ControlConnection.Connector connector() {
      return () -> connect(QUESTION_TIMEOUT, null).thenApply(link -> link);
    }

    CompletionStage<EventConnection> connect(
        long timeoutMillis, EventConnection.@Nullable Listener listener) {
      if (down) {
        return CompletableFuture.failedFuture(new ConnectException("Connection refused"));
      }
      Link link = new Link(this, timeoutMillis, listener);
      links.add(link);
      return CompletableFuture.completedFuture(link);
    }
  }

  final class Link implements EventConnection {
    private final Server server;
    private final long timeoutMillis;
    private final @Nullable Listener listener;
    private final Set<String> channels = new HashSet<>();
    private boolean lost;

    private Link(Server server, long timeoutMillis, @Nullable Listener listener) {
      this.server = server;
      this.timeoutMillis = timeoutMillis;
      this.listener = listener;
    }

    @Override
    public CompletionStage<Reply> ask(List<byte[]> command) {
      String line = command.stream().map(word -> new String(word, UTF_8)).collect(joining(" "));
      server.asked.add(line);
      CompletableFuture<Reply> reply = new CompletableFuture<>();
      if (!lost && !server.frozen && !server.down) {
        Reply answer = server.script.apply(line);
        schedule(() -> reply.complete(answer), Nanos.ofMillis(server.roundTripMillis));
      }
      schedule(
          () -> reply.completeExceptionally(new SocketTimeoutException("Read timed out")),
          Nanos.ofMillis(timeoutMillis));
      return reply;
    }

    @Override
    public CompletionStage<Reply> subscribe(List<String> names) {
      channels.addAll(names);
      return CompletableFuture.completedFuture(Reply.NIL);
    }

    @Override
    public void close() {
      server.links.remove(this);
    }
  }

  private final Map<String, Server> servers = new HashMap<>();
  private final Queue<Task> tasks =
      new PriorityQueue<>(comparingLong(Task::due).thenComparingLong(Task::number));
  private long now = 1;
  private long scheduled;

  static Reply words(String... words) {
    return Reply.ofItems(Stream.of(words).map(Reply::ofText).toList());
  }

  static Address address(String name) {
    return new Address(name, 1);
  }

  Server server(String name) {
    return servers.computeIfAbsent(name, _ -> new Server(address(name)));
  }

  Server server(Address address) {
    return server(address.host());
  }

  int openConnections() {
    return servers.values().stream().mapToInt(server -> server.links.size()).sum();
  }

  @Override
  public long now() {
    return now;
  }

  @Override
  public void schedule(Runnable task, long delay) {
    tasks.add(new Task(now + delay, scheduled++, task));
  }

  /** Lets time pass, and runs what falls due. */
  void run(long millis) {
    long end = now + Nanos.ofMillis(millis);
    while (!tasks.isEmpty() && tasks.element().due <= end) {
      Task next = tasks.remove();
      now = Math.max(now, next.due);
      next.action.run();
    }
    now = end;
  }

  /** Lets time pass while nothing runs, as in a stopped JVM. */
  void stop(long millis) {
    now += Nanos.ofMillis(millis);
  }
}
