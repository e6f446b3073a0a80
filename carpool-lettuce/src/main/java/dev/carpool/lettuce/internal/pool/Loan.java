package dev.carpool.lettuce.internal.pool;

import dev.carpool.Lease;
import dev.carpool.lettuce.internal.call.Call;
import dev.carpool.lettuce.internal.call.CallObserver;
import dev.carpool.lettuce.internal.client.Supervisor;
import dev.carpool.lettuce.internal.socket.SocketGuard;
import dev.carpool.lettuce.internal.time.EventLoops;
import dev.carpool.lettuce.internal.time.Timeouts;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.Commands;
import dev.carpool.redis.ConnectionState;
import dev.carpool.redis.ErrorReply;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.protocol.RedisCommand;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One borrower's use of a pooled connection. The connection is lent again only when what the loan's
 * commands changed is known and undone; otherwise it is destroyed. Either way the commands that
 * were sent get their replies, and ending a loan never waits.
 *
 * <p>The monitor guards the plain fields. It is never held while a command is sent or the pool is
 * called, and the reply to a plain command does not take it.
 */
final class Loan implements CallObserver {
  private final Lease<Pooled> lease;
  private final Pooled pooled;
  private final Supervisor supervisor;
  private final boolean returnMayBlock;
  private final CompletableFuture<Void> returned = new CompletableFuture<>();

  private final AtomicInteger pending = new AtomicInteger();
  private final Map<Object, Runnable> restorers = new HashMap<>();
  // Commands that have been accepted, and whose place on the connection is not yet fixed.
  private final AtomicInteger dispatching = new AtomicInteger();
  private final List<Call<?, ?, ?>> unflushed = new ArrayList<>();
  private final List<Call<?, ?, ?>> blocking = new ArrayList<>();
  // Null while only plain commands have been answered.
  private @Nullable ConnectionState state;
  private long commands;
  private boolean autoFlush = true;
  private boolean pendingGivenUp;
  private boolean spoiled;
  private boolean returning;
  private volatile boolean onlyPlain = true;
  private volatile boolean ended;

  Loan(Lease<Pooled> lease, Supervisor supervisor, boolean returnMayBlock) {
    this.lease = lease;
    this.pooled = lease.get();
    this.supervisor = supervisor;
    this.returnMayBlock = returnMayBlock;
  }

  Supervisor supervisor() {
    return supervisor;
  }

  Pooled pooled() {
    return pooled;
  }

  boolean hasEnded() {
    return ended;
  }

  /** Sends a command of the borrower's, or fails it if the loan has ended. */
  <K, V, T> void send(
      StatefulConnection<K, V> connection, RedisCommand<K, V, T> command, Call<?, ?, ?> call) {
    if (!enrol(call)) {
      if (ended) {
        call.fail("the connection has been returned to the pool", null);
      }
      return;
    }
    lease.touch();
    if (call.blockMillis() != 0) {
      reportBlock(call);
    }
    try {
      connection.dispatch(command);
    } finally {
      dispatching.decrementAndGet();
      if (call.isInMulti()) {
        // It ends only with its transaction, which the return discards.
        discharge();
      }
    }
  }

  /** Tells the pool how long the holder may block, so that other borrowers wait for their turn. */
  private void reportBlock(Call<?, ?, ?> call) {
    long budget = call.deadline().budgetNanos();
    if (isEndless(call)) {
      lease.holdIndefinitely();
    } else if (budget == Timeouts.NONE) {
      lease.blockFor(Duration.ofMillis(call.blockMillis()));
    } else {
      lease.blockFor(Duration.ofNanos(budget));
    }
  }

  private static boolean isEndless(Call<?, ?, ?> call) {
    return call.blockMillis() == Commands.FOREVER && call.deadline().budgetNanos() == Timeouts.NONE;
  }

  /** Counts a wait for a slow reply as a block, since the command's timeout ends it as surely. */
  void reportSlowReply(Duration until) {
    boolean waits;
    synchronized (this) {
      // A lease that is still open on its return waits for the replies that undo its state.
      waits = returning || (blocking.isEmpty() && expectsReply());
    }
    if (waits) {
      lease.blockFor(until);
    }
  }

  /** Tells whether a command is on its way whose reply or timeout is certain to come. */
  synchronized boolean expectsReply() {
    return pending.get() > unflushed.size() && blocking.stream().noneMatch(Loan::isEndless);
  }

  /** Returns how many commands the borrower has issued. */
  synchronized long commands() {
    return commands;
  }

  private synchronized boolean enrol(Call<?, ?, ?> call) {
    if (ended || !call.reportTo(this)) {
      return false;
    }
    commands++;
    pending.incrementAndGet();
    dispatching.incrementAndGet();
    if (!call.trait().isShareable()) {
      onlyPlain = false;
    }
    if (call.blockMillis() != 0) {
      blocking.add(call);
    }
    if (!autoFlush) {
      unflushed.add(call);
    }
    // State is not followed inside MULTI, nor on a cluster's nodes.
    spoiled |= !isStateless(call.trait()) && (call.isInMulti() || isCluster());
    return true;
  }

  private boolean isCluster() {
    return !(pooled.connection() instanceof StatefulRedisConnection);
  }

  private static boolean isStateless(CommandTrait trait) {
    return switch (trait) {
      case EXCLUSIVE, BLOCKING, WAIT, IDENTITY -> true;
      default -> trait.isShareable();
    };
  }

  @Override
  public void adopt(SocketGuard socket, int database) {
    pooled.adopt(socket, database);
  }

  @Override
  public void ended(Call<?, ?, ?> call, Call.Ending ending) {
    String error = call.error();
    if (error != null && ErrorReply.of(error) == ErrorReply.READONLY) {
      pooled.onReadOnlyReply();
    }
    if (!call.isInMulti()) {
      if (!onlyPlain || ending != Call.Ending.ANSWERED) {
        record(call, ending);
      }
      if (call.blockMillis() != 0 && pending.get() == 1) {
        lease.blockFor(Duration.ZERO);
      }
      discharge();
    }
  }

  private synchronized void record(Call<?, ?, ?> call, Call.Ending ending) {
    if (call.blockMillis() != 0) {
      blocking.remove(call);
    }
    if (state == null) {
      state = new ConnectionState(pooled.database());
    }
    String error = call.error();
    if (ending != Call.Ending.ANSWERED && leavesClusterConnectionClean(call)) {
      return;
    }
    if (ending != Call.Ending.ANSWERED || (error != null && call.trait() == CommandTrait.MULTI)) {
      spoiled = true;
      pooled.markBroken();
    } else if (error == null) {
      state.succeeded(call.trait(), call.arguments());
    } else {
      state.failed(call.trait(), ErrorReply.of(error));
    }
  }

  /** This connection waits for a node that is down, where a new one would fail to connect to it. */
  private boolean leavesClusterConnectionClean(Call<?, ?, ?> call) {
    return isCluster()
        && pooled.connection().getOptions().isAutoReconnect()
        && isStateless(call.trait())
        && !call.isOnOpenSocket();
  }

  private void discharge() {
    if (pending.decrementAndGet() == 0) {
      returnIfSettled();
    }
  }

  /** Makes a change to the connection, to be taken back at the end; nothing once that has come. */
  synchronized void change(Object subject, Runnable apply, Runnable restore) {
    if (!ended) {
      apply.run();
      restorers.putIfAbsent(subject, restore);
    }
  }

  synchronized void setAutoFlush(StatefulConnection<?, ?> connection, boolean on) {
    if (!ended) {
      change(
          connection,
          () -> connection.setAutoFlushCommands(on),
          () -> connection.setAutoFlushCommands(true));
      autoFlush = on;
    }
  }

  void flush(StatefulConnection<?, ?> connection) {
    synchronized (this) {
      if (ended) {
        return;
      }
      unflushed.clear();
    }
    connection.flushCommands();
  }

  /** Has the connection destroyed at the end, since the borrower can reach it by a way unseen. */
  synchronized void spoil() {
    spoiled = true;
  }

  /** Ends the loan. The future completes when the pool has the connection, or its place, back. */
  CompletableFuture<Void> end() {
    List<Call<?, ?, ?>> dropped;
    synchronized (this) {
      if (ended) {
        return returned;
      }
      dropped = List.copyOf(unflushed);
      unflushed.clear();
      spoiled |= !dropped.isEmpty() || !blocking.isEmpty();
      // A blocked command that nobody waits for would take an element and lose it.
      pendingGivenUp =
          !blocking.isEmpty()
              && (Thread.currentThread().isInterrupted()
                  || blocking.stream().allMatch(Call::isAbandoned));
      ended = true;
    }
    for (Call<?, ?, ?> call : dropped) {
      if (call.isUnsent()) {
        call.fail("the connection was returned to the pool without a flush", null);
      }
    }
    returnIfSettled();
    return returned;
  }

  void invalidate() {
    synchronized (this) {
      if (ended) {
        return;
      }
      spoiled = true;
      pendingGivenUp = true;
      ended = true;
    }
    returnIfSettled();
  }

  /**
   * Tells whether the pool need not wait for the replies. It need not if the connection is to be
   * closed after them, nor if they change nothing and later commands are certain to follow them.
   */
  private boolean mayReturnUnanswered() {
    return spoiled
        || (onlyPlain && dispatching.get() == 0 && pooled.isOneServer() && pooled.isResponsive());
  }

  private void returnIfSettled() {
    if (!ended) {
      return;
    }
    boolean reusable;
    List<List<String>> undo;
    boolean first;
    synchronized (this) {
      boolean unanswered = pending.get() > 0 && !pendingGivenUp;
      if (unanswered && (returning || !mayReturnUnanswered())) {
        return;
      }
      first = !returning;
      returning = true;
      if (unanswered) {
        pooled.keepOpenFor(this);
      }
      reusable = first && !spoiled && (state == null || state.canBeUndone()) && pooled.isReusable();
      undo = state == null ? List.of() : state.undoCommands();
      if (reusable) {
        restorers.values().forEach(Runnable::run);
      }
    }
    if (!first) {
      pooled.answered(this);
    } else if (!reusable || undo.isEmpty()) {
      giveBack(reusable);
    } else {
      CompletableFuture<?>[] answers =
          undo.stream()
              .map(command -> sendUndo(pooled.connection(), command))
              .toArray(CompletableFuture<?>[]::new);
      CompletableFuture<Void> undone = CompletableFuture.allOf(answers);
      Duration timeout = pooled.connection().getTimeout();
      if (!supervisor.timeouts().expiresCommands() && timeout.isPositive()) {
        undone = undone.orTimeout(TimeUnit.NANOSECONDS.convert(timeout), TimeUnit.NANOSECONDS);
      }
      var _ = undone.whenComplete((_, failure) -> giveBack(failure == null));
    }
  }

  /** Goes through the connection, typed, so that Lettuce's memory of the state is reset too. */
  private static <K, V> CompletableFuture<String> sendUndo(
      StatefulConnection<K, V> connection, List<String> words) {
    CommandArgs<K, V> arguments = new CommandArgs<>(connection.getCodec());
    words.stream().skip(1).forEach(number -> arguments.add(Long.parseLong(number)));
    AsyncCommand<K, V, String> command =
        new AsyncCommand<>(
            new Command<>(
                CommandType.valueOf(words.getFirst()),
                new StatusOutput<>(connection.getCodec()),
                arguments));
    try {
      connection.dispatch(command);
    } catch (RuntimeException e) {
      command.completeExceptionally(e);
    }
    return command;
  }

  private void giveBack(boolean clean) {
    if (!clean || (pooled.connection() instanceof StatefulRedisConnection<?, ?> c && c.isMulti())) {
      lease.invalidate();
    } else if (returnMayBlock && EventLoops.isCurrent()) {
      Thread.startVirtualThread(() -> {
        lease.close();
        returned.complete(null);
      });
      return;
    } else {
      lease.close();
    }
    returned.complete(null);
  }
}
