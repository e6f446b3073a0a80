package dev.carpool.lettuce.internal.outbox;

import dev.carpool.lettuce.internal.call.Call;
import dev.carpool.lettuce.internal.client.Supervisor;
import dev.carpool.lettuce.internal.socket.SocketGuard;
import dev.carpool.lettuce.internal.time.Timeouts;
import io.lettuce.core.RedisChannelWriter;
import io.lettuce.core.RedisException;
import io.lettuce.core.protocol.ConnectionFacade;
import io.lettuce.core.protocol.PushHandler;
import io.lettuce.core.protocol.RedisCommand;
import io.lettuce.core.resource.ClientResources;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The commands waiting for one connection to one server, across its reconnects. Callers only add to
 * a queue; the event loop writes all that have gathered with one flush. While no socket is fit they
 * stay here, where a timeout means "not sent".
 */
public final class Outbox implements RedisChannelWriter {
  // A bound on one turn, so that the event loop goes on reading replies.
  private static final int MOST_PER_FLUSH = 1024;

  private static final String CLOSED = "the connection is closed";

  private final RedisChannelWriter lettuce;
  private final PushHandler endpoint;
  private final Supervisor supervisor;
  private final Window window;
  private final BlockingLine line = new BlockingLine();

  private final Backlog backlog = new Backlog();
  private final AtomicBoolean drainScheduled = new AtomicBoolean();
  private final Runnable drainTask = this::drain;
  private final Runnable drainInTurn = this::drainInTurn;

  private volatile @Nullable SocketGuard socket;
  private volatile @Nullable SocketGuard lastWriter;
  private volatile @Nullable Throwable lastConnectFailure;
  private volatile boolean autoFlush = true;
  private volatile boolean closed;

  public Outbox(RedisChannelWriter lettuce, PushHandler endpoint, Supervisor supervisor) {
    this.lettuce = lettuce;
    this.endpoint = endpoint;
    this.supervisor = supervisor;
    this.window = new Window(supervisor.queueLimit());
  }

  @Override
  public <K, V, T> RedisCommand<K, V, T> write(RedisCommand<K, V, T> command) {
    if (admit(command)) {
      enqueue(List.of(command));
    }
    return command;
  }

  @Override
  public <K, V> Collection<RedisCommand<K, V, ?>> write(
      Collection<? extends RedisCommand<K, V, ?>> commands) {
    List<RedisCommand<?, ?, ?>> together = new ArrayList<>();
    for (RedisCommand<K, V, ?> command : commands) {
      if (!admit(command)) {
        together.clear();
      } else {
        together.add(command);
        // Only what is not a call, which is ASKING, must stay with its successor. The others go
        // singly, or a batch larger than the window would wait for itself.
        if (Call.within(command) != null) {
          enqueue(List.copyOf(together));
          together.clear();
        }
      }
    }
    if (!together.isEmpty()) {
      enqueue(together);
    }
    return new ArrayList<>(commands);
  }

  /** Makes room for the command, or ends it. */
  private boolean admit(RedisCommand<?, ?, ?> command) {
    SocketGuard current = socket;
    if (current == null || !current.isFit()) {
      supervisor.suspectTopology();
      if (supervisor.rejectsWhileDisconnected() && (current == null || !current.isOpen())) {
        command.completeExceptionally(new RedisException("not connected"));
        return false;
      }
    }
    Call<?, ?, ?> call = Call.within(command);
    if (call == null) {
      return true;
    }
    if (call.wasQueued()) {
      call.requeuedIn(this);
      return true;
    }
    if (takesRoom(call) && !window.tryEnter(call.size()) && !awaitRoom(call)) {
      return false;
    }
    long blockedNanos = line.add(call);
    call.queuedIn(this);
    if (blockedNanos > 0 || !autoFlush) {
      call.deadline().extend(blockedNanos + (autoFlush ? 0 : Timeouts.CALLER_PACED_NANOS));
    }
    return true;
  }

  /** A transaction ends only as a whole, so it would wait for the room that it holds itself. */
  private static boolean takesRoom(Call<?, ?, ?> call) {
    return call.transaction() == null;
  }

  private boolean awaitRoom(Call<?, ?, ?> call) {
    flushCommands();
    try {
      if (window.enter(call.size(), call.deadline().nanosLeft())) {
        return true;
      }
      call.fail("the queue is at its limit of " + window.limits(), lastConnectFailure);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      call.fail("its caller was interrupted", e);
    }
    return false;
  }

  private void enqueue(List<RedisCommand<?, ?, ?>> entry) {
    if (autoFlush) {
      backlog.add(entry);
      wake();
    } else {
      backlog.addUnflushed(entry);
    }
    if (closed) {
      backlog.refuseAll(CLOSED);
    }
  }

  /** Gives back the room of a call that has ended. */
  public void release(Call<?, ?, ?> call, Call.Ending ending) {
    if (takesRoom(call)) {
      window.leave(call.size());
    }
    line.remove(call);
    SocketGuard current = socket;
    if (ending == Call.Ending.UNANSWERED && current != null) {
      current.holdUntilReply();
    } else if (ending == Call.Ending.NOT_SENT) {
      noteSpent(call);
    }
  }

  /** Notes a call that has ended while it waited here. */
  public void noteSpent(Call<?, ?, ?> call) {
    backlog.spent(call);
  }

  /** Has the event loop send what is waiting, if the socket is fit for it. */
  public void wake() {
    SocketGuard current = socket;
    if (current != null
        && current.isFit()
        && !drainScheduled.get()
        && drainScheduled.compareAndSet(false, true)) {
      current.execute(drainInTurn);
    }
  }

  private void drainInTurn() {
    SocketGuard current = socket;
    if (current == null || !current.defer(drainTask)) {
      drain();
    }
  }

  private void drain() {
    drainScheduled.set(false);
    SocketGuard current = socket;
    // After a reconnect this may be the old socket's loop, which could reorder the commands.
    if (current != null && current.isFit() && current.inEventLoop()) {
      send(MOST_PER_FLUSH);
    }
    if (backlog.hasReady()) {
      wake();
    }
  }

  private void send(int most) {
    List<RedisCommand<?, ?, ?>> batch = backlog.take(most);
    if (!batch.isEmpty()) {
      supervisor.countRoundTrip(batch.size());
      handOver(batch);
    }
  }

  /** A command listener that throws stops a whole batch, and should fail only its own command. */
  @SuppressWarnings("unchecked") // The writer is generic per call and never looks at K or V.
  private void handOver(List<RedisCommand<?, ?, ?>> batch) {
    try {
      lettuce.write((List<RedisCommand<Object, Object, ?>>) (List<?>) batch);
    } catch (RuntimeException refused) {
      for (RedisCommand<?, ?, ?> command : batch) {
        Call<?, ?, ?> call = Call.within(command);
        if (call == null) {
          command.completeExceptionally(refused);
        } else if (batch.size() > 1 && call.isUnsent()) {
          handOver(List.of(command));
        } else {
          call.fail("Lettuce or one of its listeners threw", refused);
        }
      }
    }
  }

  public void connected(SocketGuard fresh) {
    socket = fresh;
    lastConnectFailure = null;
    wake();
  }

  /** Refuses what waits, and all that follows, if no other socket is to come. */
  public void disconnected(SocketGuard lost) {
    if (socket == lost && !supervisor.options().isAutoReconnect()) {
      closed = true;
      backlog.refuseAll(CLOSED);
    }
  }

  public void connectFailed(Throwable cause) {
    lastConnectFailure = cause;
    if (window.commands() > 0) {
      supervisor.suspectTopology();
    }
  }

  /** Fails what waits for the server, if it is one of those that have gone for good. */
  public void abandonIf(Predicate<@Nullable SocketAddress> gone, String why) {
    SocketGuard current = socket;
    if (current != null && !current.isFit() && gone.test(current.peer())) {
      current.execute(() -> {
        current.abort(why);
        // Behind the close, which is what leaves reads for a retry.
        current.execute(() -> current.failRetried(why));
      });
      backlog.refuseAll(why);
    }
  }

  public @Nullable Throwable lastConnectFailure() {
    return lastConnectFailure;
  }

  public void wroteOn(SocketGuard writer) {
    if (lastWriter != writer) {
      lastWriter = writer;
    }
  }

  /** Tells whether WAIT on this socket would count the connection's last write. */
  public boolean lastWroteOn(SocketGuard asker) {
    return lastWriter == null || lastWriter == asker;
  }

  public int waiting() {
    return backlog.readyCount();
  }

  public String describe() {
    SocketGuard current = socket;
    Throwable failure = lastConnectFailure;
    return (current == null ? "not connected" : current.describe())
        + ", "
        + window.commands()
        + " commands unfinished"
        + (failure == null ? "" : ", last connect failure: " + failure.getMessage());
  }

  @Override
  public void setAutoFlushCommands(boolean on) {
    autoFlush = on;
  }

  @Override
  public void flushCommands() {
    backlog.flush(System.nanoTime() + line.nanosUntilClear());
    wake();
  }

  /** Sends what was written before the close, as Lettuce does, if there is a socket to take it. */
  @Override
  public CompletableFuture<Void> closeAsync() {
    SocketGuard current = socket;
    if (current == null || !current.isFit()) {
      return closeNow();
    }
    return CompletableFuture.runAsync(() -> send(Integer.MAX_VALUE), current::execute)
        .thenCompose(sent -> closeNow());
  }

  private CompletableFuture<Void> closeNow() {
    closed = true;
    supervisor.roster().forget(endpoint);
    backlog.refuseAll(CLOSED);
    return lettuce.closeAsync();
  }

  @Override
  public void close() {
    closeAsync().join();
  }

  @Override
  public void setConnectionFacade(ConnectionFacade connection) {
    lettuce.setConnectionFacade(connection);
  }

  @Override
  public ClientResources getClientResources() {
    return lettuce.getClientResources();
  }
}
