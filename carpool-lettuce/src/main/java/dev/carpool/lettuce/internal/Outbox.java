package dev.carpool.lettuce.internal;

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
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The commands waiting for one connection to one server, across its reconnects. Callers only add to
 * a queue; the event loop writes all that have gathered with one flush. While no socket is fit they
 * stay here, where a timeout means "not sent".
 */
final class Outbox implements RedisChannelWriter {
  // A bound on one turn, so that the event loop goes on reading replies.
  private static final int MOST_PER_FLUSH = 1024;

  // The memory that ended calls may hold before they are swept out, and what one holds beside its
  // bytes.
  private static final long MOST_SPENT_BYTES = 1 << 20;
  private static final long SPENT_CALL_BYTES = 2048;

  private static final String CLOSED = "the connection is closed";

  private final RedisChannelWriter lettuce;
  private final PushHandler endpoint;
  private final Supervisor supervisor;
  private final Window window;
  private final BlockingLine line = new BlockingLine();

  // Each entry is written without a gap, which ASKING and its command depend on.
  private final Queue<List<RedisCommand<?, ?, ?>>> ready = new ConcurrentLinkedQueue<>();
  private final Queue<List<RedisCommand<?, ?, ?>>> unflushed = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean drainScheduled = new AtomicBoolean();
  private final AtomicLong spentBytes = new AtomicLong();
  private final Runnable drainTask = this::drain;

  private volatile @Nullable SocketGuard socket;
  private volatile @Nullable SocketGuard lastWriter;
  private volatile @Nullable Throwable lastConnectFailure;
  private volatile boolean autoFlush = true;
  private volatile boolean closed;

  Outbox(RedisChannelWriter lettuce, PushHandler endpoint, Supervisor supervisor) {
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
    if (call == null || call.wasQueued()) {
      return true;
    }
    if (takesRoom(call) && !window.tryEnter(call.size()) && !awaitRoom(call)) {
      return false;
    }
    long blockedNanos = line.add(call);
    call.queuedIn(this);
    if (blockedNanos > 0 || !autoFlush) {
      call.deadline().restartAfter(blockedNanos + (autoFlush ? 0 : Timeouts.CALLER_PACED_NANOS));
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
      ready.add(entry);
      wake();
    } else {
      unflushed.add(entry);
    }
    if (closed) {
      refuseAll(CLOSED);
    }
  }

  /** Gives back the room of a call that has ended. */
  void release(Call<?, ?, ?> call, Call.Ending ending) {
    if (takesRoom(call)) {
      window.leave(call.size());
    }
    line.remove(call);
    SocketGuard current = socket;
    if (ending == Call.Ending.UNANSWERED && current != null) {
      current.holdUntilReply();
    } else if (ending == Call.Ending.NOT_SENT
        && spentBytes.addAndGet(call.size() + SPENT_CALL_BYTES) > MOST_SPENT_BYTES) {
      // Or the queue would grow by every call that timed out, for as long as an outage lasts.
      spentBytes.set(0);
      ready.removeIf(Outbox::isSpent);
      unflushed.removeIf(Outbox::isSpent);
    }
  }

  private static boolean isSpent(List<RedisCommand<?, ?, ?>> entry) {
    Call<?, ?, ?> call = Call.within(entry.get(entry.size() - 1));
    return call != null && call.isDone();
  }

  /** Has the event loop send what is waiting, if the socket is fit for it. */
  void wake() {
    SocketGuard current = socket;
    if (current != null
        && current.isFit()
        && !drainScheduled.get()
        && drainScheduled.compareAndSet(false, true)) {
      current.execute(drainTask);
    }
  }

  private void drain() {
    drainScheduled.set(false);
    SocketGuard current = socket;
    // After a reconnect this may be the old socket's loop, which could reorder the commands.
    if (current != null && current.isFit() && current.inEventLoop()) {
      send(MOST_PER_FLUSH);
    }
    if (!ready.isEmpty()) {
      wake();
    }
  }

  @SuppressWarnings("unchecked") // The writer is generic per call and never looks at K or V.
  private void send(int most) {
    List<RedisCommand<?, ?, ?>> batch = new ArrayList<>();
    List<RedisCommand<?, ?, ?>> entry;
    while (batch.size() < most && (entry = ready.poll()) != null) {
      for (int i = 0; i < entry.size(); i++) {
        batch.add(entry.get(i));
      }
    }
    if (!batch.isEmpty()) {
      supervisor.countRoundTrip(batch.size());
      lettuce.write((List<RedisCommand<Object, Object, ?>>) (List<?>) batch);
    }
  }

  void connected(SocketGuard fresh) {
    socket = fresh;
    lastConnectFailure = null;
    wake();
  }

  void connectFailed(Throwable cause) {
    lastConnectFailure = cause;
    if (window.commands() > 0) {
      supervisor.suspectTopology();
    }
  }

  /** Fails what waits for the server, if it is one of those that have gone for good. */
  void abandonIf(Predicate<@Nullable SocketAddress> gone, String why) {
    SocketGuard current = socket;
    if (current != null && !current.isFit() && gone.test(current.peer())) {
      current.execute(
          () -> {
            current.abort(why);
            // Behind the close, which is what leaves reads for a retry.
            current.execute(() -> current.failRetried(why));
          });
      refuseAll(why);
    }
  }

  @Nullable Throwable lastConnectFailure() {
    return lastConnectFailure;
  }

  void wroteOn(SocketGuard writer) {
    if (lastWriter != writer) {
      lastWriter = writer;
    }
  }

  /** Tells whether WAIT on this socket would count the connection's last write. */
  boolean lastWroteOn(SocketGuard asker) {
    return lastWriter == null || lastWriter == asker;
  }

  int waiting() {
    return ready.size();
  }

  String describe() {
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
    // One flusher at a time, so that the commands keep their order.
    synchronized (unflushed) {
      for (var entry = unflushed.poll(); entry != null; entry = unflushed.poll()) {
        Call<?, ?, ?> call = Call.within(entry.get(entry.size() - 1));
        if (call != null) {
          call.deadline().restartAfter(line.nanosUntilClear());
        }
        ready.add(entry);
      }
    }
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
    supervisor.forget(endpoint);
    refuseAll(CLOSED);
    return lettuce.closeAsync();
  }

  private void refuseAll(String why) {
    Consumer<RedisCommand<?, ?, ?>> refuse =
        command -> command.completeExceptionally(new RedisException(why));
    for (Queue<List<RedisCommand<?, ?, ?>>> queue : List.of(ready, unflushed)) {
      for (var entry = queue.poll(); entry != null; entry = queue.poll()) {
        entry.forEach(refuse);
      }
    }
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
