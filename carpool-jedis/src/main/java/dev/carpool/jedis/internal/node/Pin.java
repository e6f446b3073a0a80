package dev.carpool.jedis.internal.node;

import dev.carpool.Lease;
import dev.carpool.jedis.internal.wire.Command;
import dev.carpool.jedis.internal.wire.Wire;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.Commands;
import dev.carpool.redis.ConnectionState;
import dev.carpool.redis.ErrorReply;
import dev.carpool.redis.flow.WriteRecord;
import dev.carpool.redis.health.SilenceMonitor;
import dev.carpool.redis.time.Nanos;
import java.lang.ref.WeakReference;
import java.time.Duration;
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

  // Longer than the time between two calls of reportMovement.
  private static final Duration MOVING = Duration.ofSeconds(2);

  private final Node node;
  private final Lease<Wire> lease;
  private final Wire wire;
  private final ConnectionState state;
  private final WeakReference<Object> owner;
  private final Thread borrower = Thread.currentThread();
  private final @Nullable Throwable trace;
  private final long since = Nanos.now();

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
  private boolean confirmationDue;
  private boolean multiSent;
  private boolean sentUnknown;
  private boolean wrote;
  // A borrower's login on a socket that had none, which RESET undoes.
  private boolean loggedIn;
  // How long the command whose reply is awaited asked to block.
  private volatile long blockMillis;
  // Racy: the last time that no reply was owed, and what reportMovement last saw of that.
  private long restedAt;
  private long restSeen = -1;

  // Threads inside send, flush or read, plus ENDED. The socket is reused only if none was.
  private final AtomicInteger users = new AtomicInteger();
  private final AtomicBoolean ended = new AtomicBoolean();
  // Once set, replies are no longer counted or looked at, and the socket is never reused.
  private volatile boolean streaming;
  // From the first subscription on, all reads and writes go through it.
  private volatile @Nullable Heartbeat heartbeat;

  Pin(Node node, Lease<Wire> lease, Object owner) {
    this.node = node;
    this.lease = lease;
    this.wire = lease.get();
    this.state = new ConnectionState(node.fleet().client().database());
    this.owner = new WeakReference<>(owner);
    this.trace = node.leaks().trace();
    node.leaks().watch(this);
  }

  /** Buffers a command. */
  public void send(Command command, Timeouts timeouts) {
    enter(command);
    try {
      if (recountDue) {
        recountDue = false;
        answered = sent;
      }
      if (command.trait().startsStream()) {
        startStream(command);
      } else if (!streaming) {
        prepare(command, timeouts);
      }
      lastSent = command;
      wrote |= command.trait().mayWrite();
      sent++;
      write(command, timeouts);
    } catch (RuntimeException failure) {
      throw lost(failure);
    } finally {
      users.decrementAndGet();
    }
  }

  private void startStream(Command command) {
    // A later subscription is confirmed among the messages, which may take as long as they like.
    if (!streaming || unsubscribed) {
      confirmationDue = command.trait() == CommandTrait.SUBSCRIPTION;
    }
    streaming = true;
    lease.holdIndefinitely();
    if (heartbeat == null) {
      Heartbeat beat = new Heartbeat(wire, node.fleet().crew());
      wire.expectation().follow(beat);
      heartbeat = beat;
    }
  }

  /** Marks a command that matters to the connection, and notes what may explain its silence. */
  private void prepare(Command command, Timeouts timeouts) {
    CommandTrait trait = command.trait();
    boolean background = Commands.mayRunInBackground(command);
    if (background || (owesReply() && node.fleet().client().mayBeProxied())) {
      wire.expectation().setInDoubt();
    }
    if (trait.isShareable()) {
      return;
    }
    marks.add(new Mark(sent, command));
    if (mayAskClientInfo()
        && SilenceMonitor.needsClientInfo(Commands.blockMillis(command), background)) {
      wire.limitWrites(timeouts.socket());
      wire.askClientInfo();
    }
    sentUnknown |= trait == CommandTrait.UNKNOWN;
    if (trait == CommandTrait.MULTI
        || trait == CommandTrait.EXEC
        || trait == CommandTrait.DISCARD) {
      multiSent = trait == CommandTrait.MULTI;
    }
  }

  /** ASKING and CLIENT CACHING are about the very next command, and an unknown one may be MULTI. */
  private boolean mayAskClientInfo() {
    CommandTrait last = lastSent == null ? CommandTrait.READ : lastSent.trait();
    return !multiSent
        && !state.inTransaction()
        && !sentUnknown
        && last != CommandTrait.ASKING
        && last != CommandTrait.STICKY;
  }

  /** Sends what is buffered. */
  public void flush(Timeouts timeouts) {
    enter(null);
    try {
      lease.touch();
      if (sent > flushed) {
        node.traffic.onRoundTrip(sent - flushed);
        flushed = sent;
      }
      write(null, timeouts);
    } catch (RuntimeException failure) {
      throw lost(failure);
    } finally {
      users.decrementAndGet();
    }
  }

  /** Returns the next reply or error reply. */
  public @Nullable Object read(Timeouts timeouts) {
    enter(null);
    try {
      Command marked = takeMark();
      Object reply = receive(state.inTransaction() ? null : marked, timeouts);
      answered++;
      confirmationDue = false;
      if (!owesReply()) {
        rest();
      }
      record(marked, reply);
      return reply;
    } catch (RuntimeException failure) {
      throw lost(failure);
    } finally {
      users.decrementAndGet();
    }
  }

  private @Nullable Object receive(@Nullable Command marked, Timeouts timeouts) {
    Heartbeat beat = heartbeat;
    if (beat != null) {
      long timeout = confirmationDue ? timeouts.forConfirmation() : timeouts.forReply();
      wire.limitReads(timeout);
      return beat.read(timeout);
    }
    long block = marked == null ? 0 : Commands.blockMillis(marked);
    if (marked == null || (block == 0 && !Commands.mayRunInBackground(marked))) {
      wire.limitReads(timeouts.forReply());
      return wire.read();
    }
    wire.limitReads(timeouts.forReply(marked, block));
    if (flushed != sent) {
      wire.flush();
    }
    blockMillis = block;
    try {
      return wire.readHeld(block);
    } finally {
      blockMillis = 0;
    }
  }

  private void rest() {
    restedAt = answered;
    if (wrote) {
      wrote = false;
      wire.writes().onWrite(WriteRecord.currentWriter(), Nanos.now());
    }
  }

  /** Buffers the command, or flushes if there is none. */
  private void write(@Nullable Command command, Timeouts timeouts) {
    Heartbeat beat = heartbeat;
    if (beat != null) {
      beat.beginWrite(command);
    }
    try {
      wire.limitWrites(timeouts.socket());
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
    node.health.onReply(reply);
    if (marked == null) {
      state.answered();
    } else if (reply instanceof JedisDataException error) {
      state.failed(marked.trait(), ErrorReply.of(error.getMessage()));
    } else if (wire.needsLogin() && marked.toString().equals("AUTH") && !state.inTransaction()) {
      loggedIn = true;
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
    return !streaming && !owesReply() && !loggedIn && state.isInterchangeable();
  }

  /** Tells whether the last subscription has ended, and the borrower has no other state here. */
  public boolean isUnsubscribed() {
    return unsubscribed && marks.isEmpty() && !loggedIn && state.isInterchangeable();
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
      node.sockets.unpin(lease);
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
    // A proxy may lack RESET.
    if (!state.canBeUndone() || (loggedIn && node.fleet().client().mayBeProxied())) {
      return false;
    }
    try {
      long timeout = Math.max(UNDO_TIMEOUT, 2 * wire.firstRoundTrip());
      for (List<String> command : loggedIn ? List.of(List.of("RESET")) : state.undoCommands()) {
        if (wire.call(command, timeout) instanceof JedisDataException) {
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

  /**
   * A caller that waits for a reply has not abandoned its socket, however long it waits. And while
   * it is in one exchange that will end, such as a finite block or a transfer, the pool is moving.
   */
  void reportMovement() {
    boolean sameExchange = restSeen == restedAt;
    restSeen = restedAt;
    if (users.get() > 0) {
      lease.touch();
      long block = blockMillis;
      if (!streaming && block != Commands.FOREVER && (block > 0 || sameExchange)) {
        lease.blockFor(MOVING);
      }
    }
  }

  /** Tells whether the borrower waits in a blocking command. */
  boolean isBlocked() {
    return blockMillis > 0;
  }

  /** Tells whether the borrower is sending, or waits for a reply that the server does not hold. */
  boolean awaitsQuickReply() {
    // Between two replies of a pipeline, nobody is inside read.
    return (users.get() > 0 || flushed > answered) && !streaming && !isBlocked();
  }

  /** Tells whether the borrower is in a block that will end, or awaits the replies to reads. */
  boolean isFinishing() {
    long block = blockMillis;
    return block > 0 ? block != Commands.FOREVER : owesReply() && !wrote && !streaming;
  }

  void cutUnlessFinishing() {
    if (!isFinishing()) {
      abort();
    }
  }

  /** Tells whether the pin is in a pipeline that has sent nothing but plain reads. */
  public boolean isInReadPipeline() {
    return owesReply() && !wrote && !streaming && marks.isEmpty() && !state.inTransaction();
  }

  Wire wire() {
    return wire;
  }

  Thread borrower() {
    return borrower;
  }

  @Nullable Throwable trace() {
    return trace;
  }

  /** Returns when the socket was pinned. */
  public long since() {
    return since;
  }
}
