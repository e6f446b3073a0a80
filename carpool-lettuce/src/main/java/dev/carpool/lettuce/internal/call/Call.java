package dev.carpool.lettuce.internal.call;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.carpool.lettuce.internal.client.Supervisor;
import dev.carpool.lettuce.internal.outbox.Outbox;
import dev.carpool.lettuce.internal.time.Deadline;
import dev.carpool.lettuce.internal.time.Timeouts;
import dev.carpool.lettuce.internal.topology.SentinelRoute;
import dev.carpool.redis.Arguments;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.ErrorReply;
import io.lettuce.core.RedisChannelWriter;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisException;
import io.lettuce.core.internal.ExceptionFactory;
import io.lettuce.core.output.CommandOutput;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.CommandWrapper;
import io.lettuce.core.protocol.RedisCommand;
import io.netty.buffer.ByteBuf;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One command and its future. It ends once, and a socket must {@link #claim} it before sending, so
 * a failure knows for certain whether the command left.
 *
 * <p>The books (deadline, queue, transaction, loan) are settled before the future completes: a
 * caller that wakes and closes its connection finds nothing pending.
 */
public final class Call<K, V, T> extends AsyncCommand<K, V, T> {
  private enum Stage {
    WAITING,
    SENT,
    ENDED
  }

  /** How a call ended. */
  public enum Ending {
    ANSWERED,
    NOT_SENT,
    UNANSWERED
  }

  // Atomic fields, and not objects of their own, since a million calls may wait.
  private static final VarHandle STAGE = field("stage", Stage.class);
  private static final VarHandle OUTBOX = field("outbox", Outbox.class);

  private volatile Stage stage = Stage.WAITING;
  private final Supervisor supervisor;
  private final EncodedCommand encoded;
  private final int size;
  private final CommandTrait trait;
  private final boolean inMulti;
  private final long blockMillis;
  private final long caller = Thread.currentThread().threadId();
  private final Deadline deadline;
  // Set before the call is passed on.
  private @Nullable CallObserver observer;
  private @Nullable RedisCommand<?, ?, ?> wrapper;
  private @Nullable RedisChannelWriter router;
  private boolean resetTaken;
  // A hint, which another thread may see late.
  private boolean awaitedByItsCaller;

  // The event loop's, of the socket that has the call.
  private boolean replyBegun;
  private @Nullable DeferredOutput<K, V, T> deferred;
  private int losses;
  // From the claim to the write. Another thread may end the call between them, and drop its bytes.
  private @Nullable ByteBuf claimedBytes;

  private volatile @Nullable Transaction transaction;
  private volatile @Nullable Sender socket;
  private volatile @Nullable Outbox redirectedTo;
  private volatile boolean mayResend;

  // Emptied by whichever thread gives the room back.
  private volatile @Nullable Outbox outbox;

  /** Encodes on the caller's thread, where a bad argument harms nobody else, and so may throw. */
  public Call(
      RedisCommand<K, V, T> command, Supervisor supervisor, Duration timeout, boolean inMulti) {
    super(command);
    this.supervisor = supervisor;
    this.encoded = new EncodedCommand(command);
    this.size = encoded.keep();
    this.trait = supervisor.catalog().classify(encoded);
    this.inMulti = inMulti && !Transaction.isControl(trait);
    this.blockMillis = inMulti ? 0 : encoded.blockMillis(trait, supervisor.catalog());
    long nanos = supervisor.timeouts().nanos(command, blockMillis, timeout);
    this.deadline =
        new Deadline(
            this,
            supervisor.timekeeper(),
            this.inMulti ? Math.max(nanos, Timeouts.CALLER_PACED_NANOS) : nanos);
  }

  private static VarHandle field(String name, Class<?> type) {
    try {
      return MethodHandles.lookup().findVarHandle(Call.class, name, type);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(name, e);
    }
  }

  /** Ends the call, and returns the stage that it was in. */
  private Stage end() {
    return (Stage) STAGE.getAndSet(this, Stage.ENDED);
  }

  /** Finds the call under the wrappers that Lettuce adds for tracing, MULTI and redirects. */
  public static @Nullable Call<?, ?, ?> within(RedisCommand<?, ?, ?> command) {
    return command instanceof Call<?, ?, ?> call
        ? call
        : CommandWrapper.unwrap(command, Call.class);
  }

  public CommandTrait trait() {
    return trait;
  }

  /** Returns the command's words, under its original name if the server has renamed it. */
  public Arguments arguments() {
    return supervisor.catalog().resolve(encoded);
  }

  /** Returns the number of its bytes on the wire. */
  public int size() {
    return size;
  }

  /** Returns the id of the thread that issued the command. */
  public long caller() {
    return caller;
  }

  /** Tells whether the thread that issued the command is blocked until it ends. */
  public boolean isAwaitedByItsCaller() {
    return awaitedByItsCaller;
  }

  /** Notes the cluster's writer that chooses the call's node. */
  public void routeBy(RedisChannelWriter cluster) {
    router = cluster;
  }

  /** Returns the writer that can choose another node, or null if the user chose this one. */
  public @Nullable RedisChannelWriter router() {
    return router;
  }

  public long blockMillis() {
    return blockMillis;
  }

  /** Tells whether MULTI queues the command, so that its result comes only with EXEC's. */
  public boolean isInMulti() {
    return inMulti;
  }

  public Deadline deadline() {
    return deadline;
  }

  public @Nullable CallObserver observer() {
    return observer;
  }

  /** Has the observer told of the call's end; false if that is past or is told to another. */
  public boolean reportTo(CallObserver first) {
    boolean free = observer == null && !hasEnded();
    if (free) {
      observer = first;
    }
    return free;
  }

  public @Nullable Transaction transaction() {
    return transaction;
  }

  void join(Transaction joined) {
    transaction = joined;
  }

  public boolean isUnsent() {
    return stage == Stage.WAITING;
  }

  /** Tells whether a socket that is still open has taken the command. */
  public boolean isOnOpenSocket() {
    Sender taker = socket;
    return taker != null && taker.isOpen();
  }

  public boolean hasEnded() {
    return stage == Stage.ENDED;
  }

  /** Tells whether nobody waits for the reply. A reactive subscriber cancels beneath the call. */
  public boolean isAbandoned() {
    return hasEnded() || getDelegate().isCancelled();
  }

  public boolean wasQueued() {
    return outbox != null;
  }

  /**
   * Records that the call takes up room in an outbox, which it gives back when it ends.
   *
   * @param command the call within the wrappers that Lettuce has added
   */
  public void queuedIn(Outbox room, RedisCommand<?, ?, ?> command) {
    wrapper = command instanceof Call ? null : command;
    outbox = room;
    if (hasEnded() && OUTBOX.compareAndSet(this, room, null)) {
      room.release(this, Ending.NOT_SENT);
    }
  }

  /** Returns what the server's maintenance adds to the timeout, in nanoseconds. */
  public long relaxation() {
    Outbox room = outbox;
    return room == null ? 0 : room.maintenance().relaxation();
  }

  /** Returns for how many of the last so many nanoseconds a failover may have held the call. */
  public long heldOfLast(long span) {
    SentinelRoute sentinels = supervisor.sentinels();
    boolean free = trait == CommandTrait.READ && !isUnsent();
    return sentinels == null || free ? 0 : sentinels.pausedOfLast(span);
  }

  /** Asks to send the command on a socket. If the answer is no, the call has ended. */
  public boolean claim(Sender sender) {
    Sender previous = socket;
    if (getDelegate().isCancelled()) {
      cancel();
    } else if (previous != null && !previous.isOpen() && !mayResend) {
      // Lettuce replays what a lost socket left unanswered.
      fail("the connection was lost", null);
    }
    mayResend = false;
    socket = sender;
    boolean claimed = STAGE.compareAndSet(this, Stage.WAITING, Stage.SENT) || stage == Stage.SENT;
    // Only the end of the call drops bytes that have been restored.
    claimedBytes = claimed ? encoded.acquireIfKept() : null;
    return claimedBytes != null;
  }

  /** Ends the write of a claimed call, which Lettuce may have left out. */
  public void endWrite() {
    ByteBuf untaken = claimedBytes;
    if (untaken != null) {
      claimedBytes = null;
      CommandBuffers.release(untaken);
    }
  }

  /**
   * Notes that the call is back in an outbox. If its socket lives, that is a cluster's redirect.
   */
  public void requeuedIn(Outbox next) {
    Sender previous = socket;
    if (previous != null && previous.isOpen()) {
      socket = null;
      redirectedTo = next;
      var _ = STAGE.compareAndSet(this, Stage.SENT, Stage.WAITING);
    }
  }

  /** Lets a call whose socket was lost be sent once more. */
  public void allowResend() {
    losses++;
    replyBegun = false;
    deferred = null;
    mayResend = true;
  }

  /** Returns how many sockets have been lost under the call. */
  public int losses() {
    return losses;
  }

  /** Lets go of the bytes, if they can be made again when they are needed. */
  public void dropBytes() {
    encoded.dropIfRepeatable();
  }

  /** Makes the bytes if they were dropped. If that fails, so does the call. */
  public void restoreBytes() {
    try {
      if (!hasEnded() && encoded.keep() != size && losses > 0) {
        fail("its codec has used up its arguments, so it cannot be sent again", null);
      }
    } catch (RuntimeException | OutOfMemoryError unfit) {
      fail("it could not be encoded", unfit);
    }
    if (hasEnded()) {
      encoded.drop();
    }
  }

  /** Returns the bytes for the socket that has claimed the call, as {@link EncodedCommand} does. */
  public ByteBuf takeBytes() {
    ByteBuf bytes = claimedBytes != null ? claimedBytes : encoded.acquire();
    claimedBytes = null;
    if (inMulti) {
      // The call lasts until EXEC. Any other keeps them, since a silence makes its keys be read.
      encoded.drop();
    }
    replyBegun = false;
    CommandOutput<K, V, T> output = super.getOutput();
    deferred = output == null ? null : Outputs.standIn(this, output, outbox);
    return bytes;
  }

  /** Once the call is written, Lettuce asks for the output only to decode the reply into it. */
  @Override
  public CommandOutput<K, V, T> getOutput() {
    replyBegun = true;
    DeferredOutput<K, V, T> before = deferred;
    return before != null ? before : super.getOutput();
  }

  public boolean hasReplyBegun() {
    return replyBegun;
  }

  /** Tells whether the output may hold part of a reply, so that it cannot take another. */
  public boolean hasPartialOutput() {
    CommandOutput<K, V, T> output = super.getOutput();
    return deferred != null
        ? deferred.hasPassedAnyOn()
        : replyBegun && output != null && !Outputs.takesOneValue(output);
  }

  /**
   * The first action on a MULTI is Lettuce's, which leaves the transaction if the MULTI fails. On
   * the future it would run after the user's callbacks, and leave whichever transaction is open by
   * then.
   */
  @Override
  public void onComplete(BiConsumer<? super T, Throwable> action) {
    Transaction joined = transaction;
    if (joined != null && !resetTaken && getType().toString().equals("MULTI")) {
      resetTaken = true;
      joined.setReset(() -> action.accept(null, new CancellationException()));
      // It has not been written yet, so any end is a failure.
      if (hasEnded()) {
        joined.runReset();
      }
    } else {
      super.onComplete(action);
    }
  }

  /** Takes the server's reply, which is in the output. */
  @Override
  public void complete() {
    Sender answeredOn = socket;
    if (answeredOn != null
        && deferred instanceof WaitOutput<K, V, T> answer
        && answer.needsCheck()) {
      answer.check(this, answeredOn);
    } else if (answeredOn == null || !answeredOn.withholds(this)) {
      deliver();
    }
  }

  /** Ends the call with the reply that is in its output. */
  public void deliver() {
    if (end() == Stage.ENDED) {
      return;
    }
    Sender answeredOn = socket;
    if (answeredOn != null && error() != null) {
      answeredOn.onErrorReply(ErrorReply.of(error()));
    }
    settle(Ending.ANSWERED, null);
    try {
      DeferredOutput<K, V, T> whole = deferred;
      if (whole != null) {
        deferred = null;
        whole.passOn();
      }
      getDelegate().complete();
      copyResult();
    } catch (RuntimeException unreadable) {
      // The deadline is off by now, so nothing else would end the wait.
      if (getDelegate() instanceof CompletableFuture<?> inner && !inner.isDone()) {
        inner.obtrudeException(unreadable);
      }
      super.completeExceptionally(unreadable);
    }
  }

  /** The user may complete the future, too. That gives the call up, since Lettuce then drops it. */
  @Override
  public boolean complete(T value) {
    Stage before = hasEnded() ? Stage.ENDED : end();
    if (before != Stage.ENDED) {
      settle(ending(before), new CancellationException());
    }
    boolean first = super.complete(value);
    deadline.wake();
    return first;
  }

  /** An output is read once only, since some parse as they are read, and use their buffers up. */
  @SuppressWarnings({
    "unchecked",
    "NullAway"
  }) // A command's future is of its type, and may be null.
  private void copyResult() {
    if (error() != null) {
      super.completeExceptionally(ExceptionFactory.createExecutionException(error()));
    } else if (getDelegate() instanceof CompletableFuture<?> inner) {
      complete((T) inner.getNow(null));
    } else {
      // Only Lettuce looks at this future then, for the OK of SELECT and the like.
      complete(getOutput() instanceof StatusOutput<?, ?> ? getOutput().get() : null);
    }
  }

  /** Answers OK without the server, for a command that has nothing left to do. */
  public void completeWithOk() {
    CommandOutput<K, V, T> output = getOutput();
    if (output != null) {
      output.setSingle(ByteBuffer.wrap("OK".getBytes(US_ASCII)));
    }
    complete();
  }

  /** Returns the text of the error reply, if the reply is one. */
  public @Nullable String error() {
    CommandOutput<K, V, T> output = super.getOutput();
    return output == null ? null : output.getError();
  }

  @Override
  public boolean completeExceptionally(Throwable failure) {
    if (stage == Stage.WAITING) {
      // A cluster node that was never connected to gives no other sign that it is gone.
      supervisor.suspectTopology();
    }
    Throwable cause = Failures.missingConnection(failure);
    if (cause != null) {
      return fail(String.valueOf(cause.getMessage()), cause);
    }
    Stage before = end();
    return before != Stage.ENDED && finish(before, failure);
  }

  /** Ends the call with an exception that says whether it was sent, and why it failed. */
  public boolean fail(String why, @Nullable Throwable cause) {
    Stage before = end();
    return before != Stage.ENDED && finish(before, explain(before, why, cause));
  }

  public void expire() {
    Stage before = end();
    if (before != Stage.ENDED) {
      String why = "timed out after " + deadline.budgetNanos() / 1_000_000 + " ms";
      supervisor.timedOut(before == Stage.SENT);
      finish(before, new RedisCommandTimeoutException(explain(before, why, null)));
    }
  }

  @Override
  public boolean cancel(boolean mayInterruptIfRunning) {
    Stage before = end();
    if (before == Stage.ENDED) {
      return isCancelled();
    }
    settle(ending(before), new CancellationException());
    return super.cancel(mayInterruptIfRunning);
  }

  /** The synchronous API waits here too. An interrupt ends the wait, and not the call. */
  @Override
  public T get() throws InterruptedException, ExecutionException {
    try {
      awaitedByItsCaller = caller == Thread.currentThread().threadId();
      supervisor.waiting().await(this);
      return super.get();
    } catch (ExecutionException e) {
      tellTransaction();
      throw e;
    } catch (InterruptedException e) {
      awaitedByItsCaller = false;
      throw e;
    }
  }

  @Override
  public T join() {
    try {
      supervisor.waiting().await(this);
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    } catch (ExecutionException _) {
      // Thrown again below, in the form that join has for it.
    }
    return super.join();
  }

  private void tellTransaction() {
    Transaction joined = transaction;
    if (joined != null && trait == CommandTrait.MULTI) {
      joined.multiFailureSeen();
    }
  }

  private boolean finish(Stage before, Throwable failure) {
    settle(ending(before), failure);
    boolean first = super.completeExceptionally(failure);
    if (wrapper != null) {
      // Command listeners hear of the end through it.
      wrapper.completeExceptionally(failure);
    }
    return first;
  }

  private static Ending ending(Stage before) {
    return before == Stage.WAITING ? Ending.NOT_SENT : Ending.UNANSWERED;
  }

  private RedisException explain(Stage before, String why, @Nullable Throwable cause) {
    return Failures.explain(
        arguments(), before == Stage.SENT, why, supervisor.name(), outbox, cause);
  }

  private void settle(Ending ending, @Nullable Throwable failure) {
    deadline.stop();
    Transaction joined = transaction;
    if (joined != null) {
      joined.ended(this, ending, failure);
    }
    Outbox room = (Outbox) OUTBOX.getAndSet(this, null);
    if (room != null) {
      room.release(this, ending);
    }
    Outbox holder = redirectedTo;
    if (holder != null && ending == Ending.NOT_SENT) {
      holder.noteSpent(this);
    }
    if (observer != null) {
      observer.ended(this, ending);
    }
    encoded.drop();
  }
}
