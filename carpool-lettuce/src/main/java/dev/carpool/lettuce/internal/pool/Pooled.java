package dev.carpool.lettuce.internal.pool;

import dev.carpool.lettuce.internal.call.Call;
import dev.carpool.lettuce.internal.call.CallObserver;
import dev.carpool.lettuce.internal.client.Supervisor;
import dev.carpool.lettuce.internal.socket.Ping;
import dev.carpool.lettuce.internal.socket.SocketGuard;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandType;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * A connection in the pool, and the sockets that it has used: one, or one for each node. If any of
 * them is lost the connection is not lent again, though Lettuce would reconnect it.
 */
final class Pooled implements CallObserver {
  private final StatefulConnection<?, ?> connection;
  private final List<SocketGuard> sockets = new CopyOnWriteArrayList<>();

  Pooled(StatefulConnection<?, ?> connection) {
    this.connection = connection;
  }

  StatefulConnection<?, ?> connection() {
    return connection;
  }

  /** Sends the first command, which finds the socket and a server that is still loading. */
  void greet(Supervisor supervisor) throws InterruptedException, ExecutionException {
    Call<?, ?, ?> ping = sendPing(connection, supervisor);
    ping.deadline().start();
    try {
      ping.get();
    } catch (ExecutionException e) {
      if (!(e.getCause() instanceof RedisCommandExecutionException refusal
          && Ping.showsService(refusal.getMessage()))) {
        throw e;
      }
    }
  }

  private <K, V> Call<K, V, String> sendPing(StatefulConnection<K, V> on, Supervisor supervisor) {
    Command<K, V, String> ping = new Command<>(CommandType.PING, new StatusOutput<>(on.getCodec()));
    Call<K, V, String> call = new Call<>(ping, supervisor, on.getTimeout(), false);
    call.reportTo(this);
    on.dispatch(call);
    return call;
  }

  boolean isIntact() {
    for (SocketGuard socket : sockets) {
      if (!socket.isLasting()) {
        return false;
      }
    }
    return true;
  }

  /** Tells whether every socket answers a PING. */
  boolean answers(Duration timeout)
      throws InterruptedException, ExecutionException, TimeoutException {
    if (!isIntact()) {
      return false;
    }
    CompletableFuture<Boolean> all = CompletableFuture.completedFuture(true);
    for (SocketGuard socket : sockets) {
      all = all.thenCombine(socket.ping(), Boolean::logicalAnd);
    }
    return all.get(TimeUnit.NANOSECONDS.convert(timeout), TimeUnit.NANOSECONDS);
  }

  @Override
  public void adopt(SocketGuard socket) {
    sockets.add(socket);
  }

  @Override
  public void ended(Call<?, ?, ?> call, Call.Ending ending) {
    // The greeting's outcome is in its future.
  }
}
