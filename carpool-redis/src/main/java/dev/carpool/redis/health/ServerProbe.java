package dev.carpool.redis.health;

import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.time.Nanos;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Carries the questions of one server's {@link SilenceMonitor}s, on as few control connections as
 * it can. A question stays open until it is answered or withdrawn, and is put to another connection
 * if one fails or is slow, since that one may be black-holed too.
 *
 * <p>It has no thread or timer: the monitors' checks drive it. No method blocks, and the driver is
 * never called under the monitor.
 */
public final class ServerProbe implements AutoCloseable {
  private static final int MOST_CONNECTIONS = 4;
  private static final long SHORTEST_PATIENCE = Nanos.ofMillis(500);
  private static final long LONGEST_PATIENCE = Nanos.ofMillis(2000);

  // Spreads the connections over the 5 s for which each may stay silent, so that one soon follows
  // the end of an outage.
  private static final long CONNECT_GAP = Nanos.ofMillis(1500);

  // Saves a consumer that blocks again and again a new connection for each time.
  private static final long KEEP = Nanos.ofMillis(10_000);

  /** A question, whose answer is null until it has come. */
  static final class Question<A> {
    private final Function<ControlConnection, CompletionStage<A>> asker;
    private volatile @Nullable A answer;
    private long askAgainAt = Long.MIN_VALUE;

    private Question(Function<ControlConnection, CompletionStage<A>> asker) {
      this.asker = asker;
    }

    @Nullable A answer() {
      return answer;
    }
  }

  private final ControlConnection.Connector connector;
  private final LongSupplier clock;
  private final Threading threading = new Threading();
  private volatile boolean listsClients = true;

  // Guarded by this.
  private final Queue<Question<?>> open = new ArrayDeque<>();
  private final List<ControlConnection> connections = new ArrayList<>();
  private volatile @Nullable ControlConnection idle;
  private int connecting;
  private long connectAgainAt = Long.MIN_VALUE;
  private long keepUntil = Long.MIN_VALUE;
  private long patience = SHORTEST_PATIENCE;
  private boolean closed;

  /** Opens nothing until a socket falls silent. */
  public ServerProbe(ControlConnection.Connector connector, LongSupplier clock) {
    this.connector = connector;
    this.clock = clock;
  }

  long now() {
    return clock.getAsLong();
  }

  Threading threading() {
    return threading;
  }

  /** Tells whether the server has not yet refused CLIENT LIST. */
  boolean listsClients() {
    return listsClients;
  }

  void onClientListRefused() {
    listsClients = false;
  }

  /** Opens a question. One that is {@code routine} is likely to be asked again soon. */
  <A> Question<A> ask(Function<ControlConnection, CompletionStage<A>> asker, boolean routine) {
    Question<A> question = new Question<>(asker);
    synchronized (this) {
      open.add(question);
      if (routine) {
        keepUntil = now() + KEEP;
      }
    }
    advance();
    return question;
  }

  synchronized void withdraw(Question<?> question) {
    open.remove(question);
  }

  boolean keepsAConnection() {
    return idle != null;
  }

  /**
   * Takes the next step for a driver that checks no monitor while its sockets are at rest, and
   * tells whether a question or a connection is left, for which it is to be called again.
   */
  public boolean tidy() {
    advance();
    synchronized (this) {
      return !closed && open.size() + connections.size() + connecting > 0;
    }
  }

  /** Takes the next step, if one is due. */
  void advance() {
    Runnable step = nextStep();
    if (step != null) {
      step.run();
    }
  }

  private synchronized @Nullable Runnable nextStep() {
    long now = now();
    ControlConnection ready = idle;
    Question<?> due = open.stream().filter(one -> one.askAgainAt <= now).findFirst().orElse(null);
    if (closed || (due == null && (ready == null || now < keepUntil))) {
      return null;
    }
    if (ready == null) {
      if (now < connectAgainAt || connections.size() + connecting >= MOST_CONNECTIONS) {
        return null;
      }
      boolean first = connections.size() + connecting == 0;
      connectAgainAt = now + (first ? patience : Math.max(patience, CONNECT_GAP));
      connecting++;
      return this::connect;
    }
    idle = null;
    if (due == null) {
      return () -> discard(ready);
    }
    // To the back, so that one which is never answered holds up no other.
    open.remove(due);
    open.add(due);
    due.askAgainAt = now + patience;
    connectAgainAt = Math.max(connectAgainAt, now + patience);
    return () -> put(due, ready, now);
  }

  private void connect() {
    var _ =
        CompletableFuture.completedFuture(connector)
            .thenCompose(ControlConnection.Connector::connect)
            .whenComplete((connection, failure) -> {
              synchronized (this) {
                connecting--;
                if (failure == null) {
                  connections.add(connection);
                }
              }
              if (failure == null) {
                offer(connection, false);
              }
            });
  }

  private <A> void put(Question<A> question, ControlConnection connection, long askedAt) {
    var _ =
        CompletableFuture.completedFuture(connection)
            .thenCompose(question.asker)
            .whenComplete((answer, failure) -> {
              if (failure != null) {
                discard(connection);
                return;
              }
              synchronized (this) {
                long ample = Math.max(SHORTEST_PATIENCE, 2 * (now() - askedAt));
                patience = Math.min(ample, LONGEST_PATIENCE);
                if (open.remove(question)) {
                  question.answer = answer;
                }
              }
              offer(connection, true);
            });
  }

  private void offer(ControlConnection connection, boolean answered) {
    boolean wanted;
    synchronized (this) {
      wanted = !closed && idle == null;
      if (wanted) {
        idle = connection;
        connectAgainAt = answered ? Long.MIN_VALUE : connectAgainAt;
      }
    }
    if (wanted) {
      advance();
    } else {
      discard(connection);
    }
  }

  private void discard(ControlConnection connection) {
    synchronized (this) {
      connections.remove(connection);
    }
    connection.close();
  }

  /** Closes its connections, and each that is still being opened once it is. */
  @Override
  public void close() {
    List<ControlConnection> all;
    synchronized (this) {
      closed = true;
      idle = null;
      all = List.copyOf(connections);
    }
    all.forEach(this::discard);
  }
}
