package dev.carpool.jedis.internal.node;

import dev.carpool.Lease;
import dev.carpool.jedis.internal.wire.Command;
import dev.carpool.jedis.internal.wire.Wire;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.Commands;
import dev.carpool.redis.ConnectionState;
import dev.carpool.redis.ErrorReply;
import dev.carpool.redis.time.Nanos;
import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.util.SafeEncoder;

/**
 * A socket in one borrower's hands, and what that borrower has done to it. It goes back to the pool
 * only when it is known to be clean. One thread uses it, except that any may end it, and others may
 * send while a subscriber reads.
 */
public final class Pin {
  /** A command whose reply says something about the connection, and its place among the replies. */
  private record Mark(long number, Command command) {}

  private static final int ENDED = Integer.MIN_VALUE / 2;

  // Cleaning only saves a reconnect, so close() does not wait long for it.
  private static final long UNDO_TIMEOUT = Nanos.ofMillis(500);

  private final Node node;
  private final Lease<Wire> lease;
  private final Wire wire;
  private final ConnectionState state;
  private final WeakReference<Object> owner;
  private final Thread borrower = Thread.currentThread();
  private final @Nullable Throwable trace;
  private final long since = Nanos.now();
  // The wait for this socket, until the first reply: it counts against the first call's deadline.
  private long waited;

  // Plain commands leave no mark, so a pipeline of any length takes no memory here.
  private final Queue<Mark> marks = new ArrayDeque<>(2);
  private @Nullable Command lastSent;
  // The borrower's commands and replies. The wire's counts take in a heartbeat's too.
  private long sent;
  private long flushed;
  private long answered;
  private boolean unsubscribed;
  // A subscription has just ended: its messages were counted as replies, and all have been read.
  private boolean recountDue;
  // Whichever thread sets this then sends a command, whose reply clears it.
  private boolean confirmationDue;

  // Threads inside send, flush or read, plus ENDED. The socket is reused only if none was.
  private final AtomicInteger users = new AtomicInteger();
  private final AtomicBoolean ended = new AtomicBoolean();
  // Once set, replies are no longer counted or looked at, and the socket is never reused.
  private volatile boolean streaming;
  // From the first subscription on, all reads and writes go through it.
  private volatile @Nullable Heartbeat heartbeat;

  Pin(Node node, Lease<Wire> lease, Object owner, long asked) {
    this.node = node;
    this.lease = lease;
    this.wire = lease.get();
    this.state = new ConnectionState(node.fleet().client().database());
    this.owner = new WeakReference<>(owner);
    this.trace = node.leaks().trace();
    this.waited = since - asked;
    node.leaks().watch(this);
  }

  /**
   * Buffers a command.
   *
   * @param start when the call began, or {@link Wire#FROM_FIRST_WAIT}
   */
  public void send(Command command, Timeouts timeouts, long start) {
    enter(command);
    try {
      if (recountDue) {
        recountDue = false;
        answered = sent;
      }
      if (command.trait().startsStream()) {
        confirmationDue = command.trait() == CommandTrait.SUBSCRIPTION;
        streaming = true;
        lease.holdIndefinitely();
        if (confirmationDue && heartbeat == null) {
          heartbeat = Heartbeat.start(node, wire);
        }
      } else if (!command.trait().isShareable() && !streaming) {
        marks.add(new Mark(sent, command));
      }
      lastSent = command;
      sent++;
      write(command, timeouts, start);
    } catch (RuntimeException failure) {
      throw lost(failure);
    } finally {
      users.decrementAndGet();
    }
  }

  /** Sends what is buffered. */
  public void flush(Timeouts timeouts, long start) {
    enter(null);
    try {
      lease.touch();
      if (sent > flushed) {
        node.traffic.onRoundTrip(sent - flushed);
        flushed = sent;
      }
      write(null, timeouts, start);
    } catch (RuntimeException failure) {
      throw lost(failure);
    } finally {
      users.decrementAndGet();
    }
  }

  /** Returns the next reply or error reply. */
  public @Nullable Object read(Timeouts timeouts, long start) {
    enter(null);
    try {
      Command marked = takeMark();
      long block = marked != null && !state.inTransaction() ? Commands.blockMillis(marked) : 0;
      // A subscriber may wait for ever for messages, but the server confirms it at once.
      long timeout = confirmationDue ? timeouts.socket() : timeouts.forReply(block);
      wire.limitReads(timeout, start, total(timeout, start));
      Heartbeat beat = heartbeat;
      Object reply = beat == null ? wire.read() : beat.read(timeout);
      answered++;
      waited = 0;
      confirmationDue = false;
      record(marked, reply);
      return reply;
    } catch (RuntimeException failure) {
      throw lost(failure);
    } finally {
      users.decrementAndGet();
    }
  }

  /** Buffers the command, or flushes if there is none. */
  private void write(@Nullable Command command, Timeouts timeouts, long start) {
    Heartbeat beat = heartbeat;
    if (beat != null) {
      beat.beginWrite(command);
    }
    try {
      wire.limitWrites(timeouts.socket(), start, total(timeouts.socket(), start));
      if (command != null) {
        wire.write(command);
      } else {
        wire.flush();
      }
    } finally {
      if (beat != null) {
        beat.endWrite();
      }
    }
  }

  /** Returns how long a call may take from its start, less any wait that came before that. */
  private long total(long timeout, long start) {
    long spent = start == Wire.FROM_FIRST_WAIT || start >= since ? waited : 0;
    return Nanos.plus(Math.max(0, node.sockets.patience() - spent), timeout);
  }

  private @Nullable Command takeMark() {
    Mark mark = streaming ? null : marks.peek();
    return mark != null && mark.number() == answered ? marks.remove().command() : null;
  }

  private void record(@Nullable Command marked, @Nullable Object reply) {
    if (streaming) {
      unsubscribed = endsLastSubscription(reply);
      recountDue = unsubscribed;
      return;
    }
    wire.closeIfRejected(reply);
    Command asked = marked != null || owesReply() || state.inTransaction() ? marked : lastSent;
    node.health.onReply(asked == null ? CommandTrait.READ : asked.trait(), reply);
    if (marked == null) {
      state.answered();
    } else if (reply instanceof JedisDataException error) {
      state.failed(marked.trait(), ErrorReply.of(error.getMessage()));
    } else {
      state.succeeded(marked.trait(), marked);
    }
  }

  private static boolean endsLastSubscription(@Nullable Object reply) {
    return reply instanceof List<?> parts
        && parts.size() == 3
        && parts.get(2) instanceof Long subscriptions
        && subscriptions == 0
        && parts.get(0) instanceof byte[] kind
        && SafeEncoder.encode(kind).endsWith("unsubscribe");
  }

  private void enter(@Nullable Command next) {
    if (users.incrementAndGet() < 0 || !wire.isOpen()) {
      users.decrementAndGet();
      abort();
      String why = node.isClosed() ? "the pool for this server is closed" : "its socket is closed";
      throw next != null && !owesReply()
          ? node.failures.notSent(next, why, null)
          : node.failures.outcomeUnknown(inFlight(), new IllegalStateException(why));
    }
  }

  private RuntimeException lost(RuntimeException failure) {
    abort();
    return node.failures.outcomeUnknown(inFlight(), failure);
  }

  private String inFlight() {
    long owed = sent - answered;
    return owed > 1 && !streaming ? "A series of " + owed + " commands" : String.valueOf(lastSent);
  }

  public Node node() {
    return node;
  }

  /** Returns the number of the command that is sent next. */
  public long nextCommand() {
    return sent;
  }

  /** Returns the number of the command that is answered next. */
  public long nextReply() {
    return answered;
  }

  private boolean owesReply() {
    return sent != answered;
  }

  /** Tells whether the borrower would do as well with any other socket from here on. */
  public boolean isSpent() {
    return !streaming && !owesReply() && state.isInterchangeable();
  }

  /** Tells whether the last subscription has ended, and the borrower has no other state here. */
  public boolean isUnsubscribed() {
    return unsubscribed && marks.isEmpty() && state.isInterchangeable();
  }

  /** Gives the socket back if it is clean or can be made so, and closes it if not. Never throws. */
  public void release() {
    end(true);
  }

  /** Closes the socket, which also ends any other thread's use of it. */
  public void abort() {
    end(false);
  }

  private void end(boolean reuse) {
    if (!ended.compareAndSet(false, true)) {
      return;
    }
    boolean clean = false;
    try {
      clean = users.getAndAdd(ENDED) == 0 && reuse && !streaming && wire.isInStep() && undo();
    } finally {
      node.leaks().forget(this);
      node.sockets.unpin();
      if (clean) {
        lease.close();
      } else {
        if (wire.peerFailed()) {
          node.health.onSocketLost();
        }
        lease.invalidate();
      }
    }
  }

  private boolean undo() {
    if (!state.canBeUndone()) {
      return false;
    }
    try {
      for (List<String> command : state.undoCommands()) {
        if (wire.call(command, UNDO_TIMEOUT) instanceof JedisDataException) {
          return false;
        }
      }
      return true;
    } catch (RuntimeException failure) {
      return false;
    }
  }

  boolean isOrphaned() {
    return owner.refersTo(null) && users.get() == 0;
  }

  /** Tells whether the socket was taken away, as the engine does with a leak if asked to. */
  boolean isRevoked() {
    return !wire.isOpen() && users.get() == 0;
  }

  /** A caller that waits for a reply has not abandoned its socket, however long it waits. */
  void keepAliveWhileBlocked() {
    if (users.get() > 0) {
      lease.touch();
    }
  }

  Thread borrower() {
    return borrower;
  }

  @Nullable Throwable trace() {
    return trace;
  }

  long since() {
    return since;
  }
}
