package dev.carpool.lettuce.internal.socket;

import dev.carpool.lettuce.internal.call.Call;
import dev.carpool.lettuce.internal.call.CallObserver;
import dev.carpool.lettuce.internal.call.EncodedCommand;
import dev.carpool.lettuce.internal.call.Transaction;
import dev.carpool.lettuce.internal.outbox.Outbox;
import dev.carpool.redis.Arguments;
import dev.carpool.redis.CommandCatalog;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.Commands;
import dev.carpool.redis.health.SilenceMonitor;
import io.lettuce.core.protocol.RedisCommand;
import io.netty.channel.ChannelHandlerContext;
import org.jspecify.annotations.Nullable;

/**
 * Decides which commands may go out on one socket, and follows what they do to it. Runs on the
 * event loop.
 */
final class Admission {
  private static final String ABANDONED = "its transaction was abandoned";

  private final SocketGuard socket;
  private final Watchdog watchdog;
  private final SocketState state;
  private final CommandCatalog catalog;
  private final @Nullable Outbox outbox;

  private @Nullable Transaction openMulti;
  private boolean askedClientInfo;
  private boolean pooled;

  Admission(
      SocketGuard socket,
      Watchdog watchdog,
      SocketState state,
      CommandCatalog catalog,
      @Nullable Outbox outbox) {
    this.socket = socket;
    this.watchdog = watchdog;
    this.state = state;
    this.catalog = catalog;
    this.outbox = outbox;
  }

  /** Tells whether the socket has carried a pool's call. */
  boolean isPooled() {
    return pooled;
  }

  /** The server would answer QUEUED to a command that is no part of an abandoned transaction. */
  void closeIfInAbandonedMulti(@Nullable Call<?, ?, ?> next) {
    if (openMulti != null
        && openMulti.isBroken()
        && (next == null || !openMulti.equals(next.transaction()))) {
      socket.abort(ABANDONED);
    }
  }

  /** Claims the call for this socket. If not, it has ended. */
  boolean claim(Call<?, ?, ?> call) {
    CommandTrait trait = call.trait();
    Transaction transaction = call.transaction();
    if (transaction != null && !transaction.admits(socket)) {
      if (transaction.equals(openMulti)) {
        socket.abort(ABANDONED);
      }
      if (trait == CommandTrait.DISCARD) {
        call.completeWithOk();
      } else {
        call.fail("its transaction lost its connection or a command; DISCARD ends it", null);
      }
    }
    call.restoreBytes();
    if (!call.claim(socket)) {
      if (transaction != null) {
        // The thread that ended the call may not have got this far.
        transaction.abandon();
      }
      return false;
    }
    CallObserver observer = call.observer();
    if (!pooled && observer != null) {
      pooled = true;
      observer.adopt(socket, state.database());
    }
    if (outbox != null && Commands.changesData(call.arguments(), trait)) {
      outbox.earlierWrites().onWriteSent();
    }
    switch (trait) {
      case MULTI -> openMulti = transaction;
      case EXEC, DISCARD -> openMulti = null;
      case UNKNOWN -> {
        var _ = catalog.learn(call.arguments(), socket.server());
      }
      default -> {}
    }
    return true;
  }

  /** Follows the socket's state, and asks who it is ahead of the first command that may block. */
  void note(
      ChannelHandlerContext context, RedisCommand<?, ?, ?> command, @Nullable Call<?, ?, ?> call) {
    if (call == null) {
      EncodedCommand encoded = new EncodedCommand(command);
      state.written(catalog.classify(encoded), encoded, false);
      return;
    }
    Arguments arguments = call.arguments();
    if (!askedClientInfo
        && SilenceMonitor.needsClientInfo(
            call.blockMillis(), Commands.mayRunInBackground(arguments))
        && state.toleratesOwnCommand()) {
      askedClientInfo = true;
      InternalCommand info = InternalCommand.clientInfo();
      var _ = info.answered().thenRun(() -> watchdog.identified(info.get()));
      var _ = context.write(info);
    }
    state.written(call.trait(), arguments, true);
  }
}
