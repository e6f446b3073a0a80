package dev.carpool.lettuce.internal.pool;

import dev.carpool.Lease;
import dev.carpool.lettuce.internal.call.Call;
import dev.carpool.lettuce.internal.call.CallObserver;
import dev.carpool.lettuce.internal.client.Supervisor;
import dev.carpool.lettuce.internal.socket.SocketGuard;
import dev.carpool.lettuce.internal.time.EventLoops;
import dev.carpool.lettuce.internal.time.Timeouts;
import dev.carpool.redis.CommandTrait;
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
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * One borrower's use of a pooled connection. The connection goes back only when every command of
 * the loan has been answered and what they changed is undone; otherwise it is destroyed. Ending a
 * loan never waits for that.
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

  private final ConnectionState state;
  private final AtomicInteger pending = new AtomicInteger();
  private final Map<Object, Runnable> restorers = new HashMap<>();
  private boolean autoFlush = true;
  private boolean unflushed;
  private int blocking;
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
    this.state = new ConnectionState(supervisor.database());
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
    if (call.deadline().budgetNanos() == Timeouts.NONE && call.blockMillis() != 0) {
      lease.holdIndefinitely();
    }
    try {
      connection.dispatch(command);
    } finally {
      if (call.isInMulti()) {
        // It ends only with its transaction, which the return discards.
        discharge();
      }
    }
  }

  private synchronized boolean enrol(Call<?, ?, ?> call) {
    if (ended || !call.reportTo(this)) {
      return false;
    }
    pending.incrementAndGet();
    if (!call.trait().isShareable()) {
      onlyPlain = false;
    }
    blocking += call.blockMillis() == 0 ? 0 : 1;
    unflushed |= !autoFlush;
    // State is followed on one server and outside MULTI only.
    spoiled |= !isStateless(call.trait()) && (call.isInMulti() || !isOneServer());
    return true;
  }

  private boolean isOneServer() {
    return pooled.connection() instanceof StatefulRedisConnection;
  }

  private static boolean isStateless(CommandTrait trait) {
    return switch (trait) {
      case EXCLUSIVE, BLOCKING, WAIT, IDENTITY -> true;
      default -> trait.isShareable();
    };
  }

  @Override
  public void adopt(SocketGuard socket) {
    pooled.adopt(socket);
  }

  @Override
  public void ended(Call<?, ?, ?> call, Call.Ending ending) {
    if (!call.isInMulti()) {
      if (!onlyPlain || ending != Call.Ending.ANSWERED) {
        record(call, ending);
      }
      discharge();
    }
  }

  private synchronized void record(Call<?, ?, ?> call, Call.Ending ending) {
    blocking -= call.blockMillis() == 0 ? 0 : 1;
    String error = call.error();
    if (ending != Call.Ending.ANSWERED || (error != null && call.trait() == CommandTrait.MULTI)) {
      spoiled = true;
    } else if (error == null) {
      state.succeeded(call.trait(), call.arguments());
    } else {
      state.failed(call.trait(), ErrorReply.of(error));
    }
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
      unflushed = false;
    }
    connection.flushCommands();
  }

  /** Has the connection destroyed at the end, since the borrower can reach it by a way unseen. */
  synchronized void spoil() {
    spoiled = true;
  }

  /** Ends the loan. The future completes when the pool has the connection, or its place, back. */
  CompletableFuture<Void> end() {
    synchronized (this) {
      if (!ended && (unflushed || blocking > 0)) {
        giveUpPending();
      }
      ended = true;
    }
    returnIfSettled();
    return returned;
  }

  void invalidate() {
    synchronized (this) {
      giveUpPending();
      ended = true;
    }
    returnIfSettled();
  }

  private void giveUpPending() {
    spoiled = true;
    pendingGivenUp = true;
  }

  private void returnIfSettled() {
    if (!ended) {
      return;
    }
    boolean reusable;
    List<List<String>> undo;
    synchronized (this) {
      if (returning || (pending.get() > 0 && !pendingGivenUp)) {
        return;
      }
      returning = true;
      reusable = !spoiled && state.canBeUndone() && pooled.isIntact();
      undo = state.undoCommands();
      if (reusable) {
        restorers.values().forEach(Runnable::run);
      }
    }
    if (!reusable || undo.isEmpty()) {
      giveBack(reusable);
    } else {
      CompletableFuture<?>[] answers =
          undo.stream()
              .map(command -> sendUndo(pooled.connection(), command))
              .toArray(CompletableFuture<?>[]::new);
      var _ =
          CompletableFuture.allOf(answers).whenComplete((ok, failure) -> giveBack(failure == null));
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
                CommandType.valueOf(words.get(0)),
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
      var _ = CompletableFuture.runAsync(lease::close).thenRun(() -> returned.complete(null));
      return;
    } else {
      lease.close();
    }
    returned.complete(null);
  }
}
