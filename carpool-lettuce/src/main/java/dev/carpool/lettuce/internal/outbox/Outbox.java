package dev.carpool.lettuce.internal.outbox;

import dev.carpool.lettuce.internal.call.Call;
import dev.carpool.lettuce.internal.call.Sender;
import dev.carpool.lettuce.internal.client.Supervisor;
import dev.carpool.lettuce.internal.client.Uris;
import dev.carpool.lettuce.internal.time.Timeouts;
import dev.carpool.lettuce.internal.topology.PauseFilter;
import dev.carpool.redis.ErrorReply;
import dev.carpool.redis.flow.EarlierWrites;
import dev.carpool.redis.time.Nanos;
import dev.carpool.redis.topology.WritePause;
import io.lettuce.core.RedisChannelWriter;
import io.lettuce.core.RedisException;
import io.lettuce.core.protocol.PushHandler;
import io.lettuce.core.protocol.RedisCommand;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The commands waiting for one connection to one server, across its reconnects. Callers only add to
 * a queue; the event loop writes all that have gathered with one flush. While no socket is fit they
 * stay here, where a timeout means "not sent".
 */
public final class Outbox extends ForwardingWriter {
  // Bounds on one turn, so that the event loop goes on reading replies, and so that little more
  // counts as sent than the network has taken.
  private static final int MOST_PER_FLUSH = 1024;
  private static final int MOST_BYTES_PER_FLUSH = 1 << 20;

  private static final String CLOSED = "the connection is closed";

  private final PushHandler endpoint;
  private final Supervisor supervisor;
  private final QueueLimit limit;
  private final Isolation isolation = new Isolation();
  private final EarlierWrites earlierWrites = new EarlierWrites(Nanos::now);
  private final BlockingLine line = new BlockingLine();

  private final Backlog backlog = new Backlog();
  private final AtomicBoolean drainScheduled = new AtomicBoolean();
  private final Runnable drainTask = this::drain;
  private final Runnable drainInTurn = this::drainInTurn;

  private volatile @Nullable Sender socket;
  private volatile @Nullable Throwable lastConnectFailure;
  private volatile long lostAt;
  private volatile boolean autoFlush = true;
  private volatile boolean closed;

  public Outbox(RedisChannelWriter lettuce, PushHandler endpoint, Supervisor supervisor) {
    super(lettuce, supervisor.options().getTimeoutOptions().getRelaxedTimeout());
    this.endpoint = endpoint;
    this.supervisor = supervisor;
    this.limit = new QueueLimit(supervisor.queueLimit(), Runtime.getRuntime().maxMemory());
  }

  @Override
  public <K, V, T> RedisCommand<K, V, T> write(RedisCommand<K, V, T> command) {
    if (admit(command, false)) {
      enqueue(List.of(command));
    }
    return command;
  }

  /** The commands leave as one block. Only the first waits for room, or it would wait for them. */
  @Override
  public <K, V> Collection<RedisCommand<K, V, ?>> write(
      Collection<? extends RedisCommand<K, V, ?>> commands) {
    List<RedisCommand<?, ?, ?>> block = new ArrayList<>();
    for (RedisCommand<K, V, ?> command : commands) {
      if (admit(command, !block.isEmpty())) {
        block.add(command);
      }
    }
    if (!block.isEmpty()) {
      enqueue(block);
    }
    return new ArrayList<>(commands);
  }

  /** Makes room for the command, or ends it. */
  private boolean admit(RedisCommand<?, ?, ?> command, boolean regardless) {
    Sender current = socket;
    if (current == null || !current.isFit()) {
      supervisor.suspectTopology();
      if ((current == null || !current.isOpen()) && !supervisor.holdsForReconnect(command)) {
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
    // A transaction ends only as a whole, so it would wait for the room that it holds itself.
    if (regardless || call.transaction() != null) {
      limit.enterRegardless(call.size());
    } else if (!limit.tryEnter(call.size()) && !awaitRoom(call)) {
      return false;
    }
    if (limit.isFarBack(call.size())) {
      call.dropBytes();
    }
    long blockedNanos = line.add(call);
    call.queuedIn(this, command);
    if (blockedNanos > 0 || !autoFlush) {
      call.deadline().extend(blockedNanos + (autoFlush ? 0 : Timeouts.CALLER_PACED_NANOS));
    }
    return true;
  }

  private boolean awaitRoom(Call<?, ?, ?> call) {
    flushCommands();
    Timeouts timeouts = supervisor.timeouts();
    long nanos =
        timeouts.expiresCommands()
            ? call.deadline().nanosLeft()
            : timeouts.nanos(call, 0, timeouts.clientTimeout());
    try {
      if (!limit.enter(call.size(), nanos, this::isMoving)) {
        call.fail("the queue is at its limit of " + limit.describe(), lastConnectFailure);
        return false;
      }
    } catch (InterruptedException _) {
      // It may be what releases the caller's lock.
      Thread.currentThread().interrupt();
      limit.enterRegardless(call.size());
    }
    return true;
  }

  private boolean isMoving() {
    Sender current = socket;
    return current != null && current.isFit();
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
    limit.leave(call.size());
    line.remove(call);
    Sender current = socket;
    if (ending == Call.Ending.UNANSWERED && current != null) {
      current.holdUntilReply();
    } else if (ending == Call.Ending.NOT_SENT) {
      noteSpent(call);
    } else if (earlierWrites.areUncounted()
        && ending == Call.Ending.ANSWERED
        && call.error() == null
        && !call.isInMulti()) {
      earlierWrites.onSucceeded(call.arguments());
    }
  }

  /** Notes a call that has ended while it waited here. */
  public void noteSpent(Call<?, ?, ?> call) {
    backlog.spent(call, limit.bytes());
  }

  /** Has the event loop send what is waiting, if the socket is fit for it. */
  public void wake() {
    Sender current = socket;
    if (current != null
        && current.isFit()
        && !drainScheduled.get()
        && drainScheduled.compareAndSet(false, true)) {
      current.execute(drainInTurn);
    }
  }

  private void drainInTurn() {
    Sender current = socket;
    if (current == null || !current.defer(drainTask)) {
      drain();
    }
  }

  private void drain() {
    drainScheduled.set(false);
    Sender current = socket;
    // After a reconnect this may be the old socket's loop, which could reorder the commands.
    if (current != null && current.isFit() && current.inEventLoop()) {
      if (!current.hasRoom()) {
        return;
      }
      WritePause pause = current.pause();
      if (pause != null) {
        sendWhatPasses(current, pause);
        return;
      }
      sendBatch(current);
    }
    if (backlog.hasReady()) {
      wake();
    }
  }

  /** What stays is looked at again with the next command, and when the pause ends. */
  private void sendWhatPasses(Sender current, WritePause pause) {
    current.resumeAfter(pause);
    List<RedisCommand<?, ?, ?>> batch = backlog.take(new PauseFilter(pause), MOST_PER_FLUSH);
    handOver(batch);
    if (batch.size() >= MOST_PER_FLUSH) {
      wake();
    }
  }

  /** Commands that are sent again are answered before any fresh one follows, like those alone. */
  private void sendBatch(Sender current) {
    boolean resending = backlog.hasFirst();
    boolean anyAlone = isolation.hasSuspects(current) || resending;
    boolean awaitReplies = resending;
    List<RedisCommand<?, ?, ?>> batch = new ArrayList<>();
    long bytes = 0;
    List<RedisCommand<?, ?, ?>> entry;
    while (batch.size() < MOST_PER_FLUSH
        && bytes < MOST_BYTES_PER_FLUSH
        && (entry = backlog.poll(resending)) != null) {
      Call<?, ?, ?> call = Call.within(entry.getLast());
      if (anyAlone && call != null && isolation.travelsAlone(call)) {
        if (batch.isEmpty() && !current.owesReplies()) {
          isolation.onSentAlone(call, current);
          batch.addAll(entry);
        } else {
          putBack(entry);
        }
        awaitReplies = true;
        break;
      }
      bytes += call == null ? 0 : call.size();
      for (int i = 0; i < entry.size(); i++) {
        batch.add(entry.get(i));
      }
    }
    handOver(batch);
    if (awaitReplies) {
      current.holdUntilAnswered();
    }
  }

  private void putBack(List<RedisCommand<?, ?, ?>> entry) {
    backlog.addFirst(entry);
    if (closed) {
      backlog.refuseAll(CLOSED);
    }
  }

  @SuppressWarnings("unchecked") // The writer is generic per call and never looks at K or V.
  private void handOver(List<RedisCommand<?, ?, ?>> batch) {
    if (batch.isEmpty()) {
      return;
    }
    supervisor.countRoundTrip(batch.size());
    try {
      lettuce.write((List<RedisCommand<Object, Object, ?>>) (List<?>) batch);
    } catch (RuntimeException refused) {
      RedisException failure = new RedisException("Lettuce refused it", refused);
      batch.forEach(command -> command.completeExceptionally(failure));
    }
  }

  public Isolation isolation() {
    return isolation;
  }

  /** Returns how long ago the last socket was lost, in nanoseconds, or 0 if none ever was. */
  public long outage() {
    return lostAt == 0 ? 0 : Nanos.now() - lostAt;
  }

  public void connected(Sender fresh) {
    Sender last = socket;
    if (last != null && !Objects.equals(last.peer(), fresh.peer())) {
      earlierWrites.onMoved();
    }
    socket = fresh;
    lastConnectFailure = null;
    wake();
  }

  /**
   * Puts what a lost socket has left ahead of what waits. Refuses it all, and all that follows, if
   * no other socket is to come.
   */
  public void disconnected(Sender lost, List<RedisCommand<?, ?, ?>> left) {
    left.reversed().forEach(command -> backlog.addFirst(List.of(command)));
    if (lost.equals(socket)) {
      lostAt = Nanos.now();
      if (!supervisor.options().isAutoReconnect()) {
        closed = true;
      }
    }
    if (closed) {
      backlog.refuseAll(CLOSED);
    }
  }

  public void connectFailed(Throwable cause) {
    lastConnectFailure = cause;
    if (limit.commands() > 0) {
      supervisor.suspectTopology();
    }
  }

  /**
   * Has entries routed anew, if this outbox leads to the given node and that is out of reach. A
   * socket that is merely silent is given up only if the cluster has replaced the node.
   */
  public void reroute(
      SocketAddress node, boolean replaced, Predicate<List<RedisCommand<?, ?, ?>>> misrouted) {
    Sender current = socket;
    if (current != null
        && (replaced ? !current.isFit() : !current.isOpen())
        && Uris.isSameServer(node, current.peer())) {
      current.execute(() -> {
        current.abort("its node has failed");
        // Behind the close, which is what leaves reads for a retry.
        current.execute(() -> backlog.reroute(misrouted));
      });
    }
  }

  /** Tells whether its last socket went to this server, to which Lettuce may so reconnect. */
  public boolean leadsTo(SocketAddress server) {
    Sender last = socket;
    return last != null && Uris.isSameServer(server, last.peer());
  }

  public @Nullable Throwable lastConnectFailure() {
    return lastConnectFailure;
  }

  public EarlierWrites earlierWrites() {
    return earlierWrites;
  }

  public int waiting() {
    return backlog.readyCount();
  }

  public String describe() {
    Sender current = socket;
    Throwable failure = lastConnectFailure;
    return (current == null ? "not connected" : current.describe())
        + ", "
        + limit.commands()
        + " commands unfinished"
        + (failure == null
            ? ""
            : ", last connect failure: " + ErrorReply.withoutArguments(failure.getMessage()));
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
    Sender current = socket;
    if (current == null || !current.isLasting()) {
      // As Lettuce does when a node leaves the cluster. A cluster that is closing refuses them.
      backlog.reroute(_ -> true);
      return closeNow();
    }
    WritePause pause = current.pause();
    if (pause != null && backlog.hasReady()) {
      return pause.ended().thenCompose(_ -> closeAsync()).toCompletableFuture();
    }
    return CompletableFuture.runAsync(this::sendAll, current::execute)
        .thenCompose(sent -> closeNow());
  }

  /**
   * Keeps no bytes that it has written, since the heap may have no room for a copy of the queue.
   */
  private void sendAll() {
    List<RedisCommand<?, ?, ?>> entry;
    while ((entry = backlog.poll()) != null) {
      handOver(entry);
      for (RedisCommand<?, ?, ?> command : entry) {
        Call<?, ?, ?> call = Call.within(command);
        if (call != null) {
          call.dropBytes();
        }
      }
    }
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
}
