package dev.carpool.lettuce.internal.pool;

import dev.carpool.lettuce.internal.call.Call;
import dev.carpool.lettuce.internal.client.Supervisor;
import dev.carpool.lettuce.internal.socket.SocketGuard;
import dev.carpool.redis.ErrorReply;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandType;
import io.netty.util.concurrent.FastThreadLocalThread;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** The pool's own PINGs. Each waits as long as a command would, and an error is an answer too. */
final class Pings {
  // Not a timeout: after this long, a cluster's other nodes are asked as well.
  private static final long ASK_OTHERS_AFTER_MILLIS = 250;

  private final Supervisor supervisor;

  Pings(Supervisor supervisor) {
    this.supervisor = supervisor;
  }

  /** Returns how long a command may take on a connection that has the given timeout. */
  long timeoutNanos(Duration connectionTimeout) {
    var ping = new Command<>(CommandType.PING, new StatusOutput<>(StringCodec.ASCII));
    return supervisor.timeouts().nanos(ping, 0, connectionTimeout);
  }

  /** Tells whether this thread may wait for a reply, which an event loop may have to read. */
  static boolean mayAwait() {
    return !(Thread.currentThread() instanceof FastThreadLocalThread);
  }

  /** Keeps the borrower's commands unsent until their socket has answered or has been replaced. */
  static void holdCommandsUntilAnswered(Pooled pooled) {
    for (SocketGuard socket : pooled.lastingSockets()) {
      var _ = socket.ping();
      socket.holdUntilReply();
    }
  }

  /**
   * Sends a new connection's first command, by which the pool finds its socket. The reply is
   * awaited only if the handshake may have asked the server nothing.
   */
  void greet(Pooled pooled) throws InterruptedException, ExecutionException, TimeoutException {
    CompletableFuture<String> pong = send(pooled.connection(), pooled);
    if (pooled.isPrimaryReplica()) {
      // Opening it has asked each node for its role. PING goes to the primary, if there is one.
      var _ =
          pong.exceptionally(failure -> {
            if (!isAnswer(failure)) {
              pooled.markWithoutPrimary();
            }
            return "";
          });
      return;
    }
    try {
      if (!supervisor.options().isPingBeforeActivateConnection()) {
        pong.get(timeoutNanos(pooled.connection().getTimeout()), TimeUnit.NANOSECONDS);
      }
    } catch (ExecutionException e) {
      if (!isAnswer(e.getCause())) {
        throw e;
      }
    }
  }

  /**
   * Tells whether the connection answers. Of one to several nodes, any node will do: the borrower
   * may never need the others, and what it has for a silent one waits unsent.
   */
  boolean isAnswered(Pooled pooled) throws InterruptedException, ExecutionException {
    if (!pooled.isIntact()) {
      return false;
    }
    if (!mayAwait()) {
      holdCommandsUntilAnswered(pooled);
      return true;
    }
    List<SocketGuard> sockets = pooled.lastingSockets();
    if (sockets.isEmpty() && pooled.isPrimaryReplica()) {
      // No socket could be frozen, and commands leave only after a new one's handshake.
      return true;
    }
    List<CompletableFuture<Boolean>> answers = new ArrayList<>();
    for (SocketGuard socket : sockets) {
      answers.add(socket.ping());
      if (!pooled.isOneServer()) {
        socket.holdUntilReply();
      }
    }
    if (pooled.connection() instanceof StatefulRedisClusterConnection<?, ?> cluster
        && !isAnyTrue(answers, TimeUnit.MILLISECONDS.toNanos(ASK_OTHERS_AFTER_MILLIS))) {
      for (RedisClusterNode node : cluster.getPartitions()) {
        if (!node.hasNoSlots()) {
          answers.add(ask(cluster, node, pooled));
        }
      }
    } else if (sockets.isEmpty()) {
      answers.add(ask(pooled.connection(), pooled));
    }
    return isAnyTrue(answers, timeoutNanos(pooled.connection().getTimeout()));
  }

  private CompletableFuture<Boolean> ask(
      StatefulRedisClusterConnection<?, ?> cluster, RedisClusterNode node, Pooled pooled) {
    return CompletableFuture.completedFuture(node.getUri())
        .thenCompose(uri -> cluster.getConnectionAsync(uri.getHost(), uri.getPort()))
        .thenCompose(connection -> ask(connection, pooled))
        .exceptionally(_ -> false);
  }

  private CompletableFuture<Boolean> ask(StatefulConnection<?, ?> connection, Pooled pooled) {
    return send(connection, pooled).handle((_, failure) -> isAnswer(failure));
  }

  private <K, V> Call<K, V, String> send(StatefulConnection<K, V> on, Pooled pooled) {
    Command<K, V, String> ping = new Command<>(CommandType.PING, new StatusOutput<>(on.getCodec()));
    Call<K, V, String> call = new Call<>(ping, supervisor, on.getTimeout(), false);
    call.reportTo(pooled);
    try {
      on.dispatch(call);
      call.deadline().start();
    } catch (RuntimeException unroutable) {
      call.completeExceptionally(unroutable);
    }
    return call;
  }

  private static boolean isAnswer(@Nullable Throwable failure) {
    return failure == null
        || (failure instanceof RedisCommandExecutionException
            && ErrorReply.of(failure.getMessage()) != ErrorReply.TOO_MANY_CLIENTS);
  }

  private static boolean isAnyTrue(List<CompletableFuture<Boolean>> answers, long timeoutNanos)
      throws InterruptedException, ExecutionException {
    CompletableFuture<Boolean> any = new CompletableFuture<>();
    var _ =
        CompletableFuture.allOf(
                answers.stream()
                    .map(answer -> answer.thenApply(yes -> yes && any.complete(true)))
                    .toArray(CompletableFuture<?>[]::new))
            .whenComplete((_, _) -> any.complete(false));
    try {
      return any.get(timeoutNanos, TimeUnit.NANOSECONDS);
    } catch (TimeoutException _) {
      return false;
    }
  }
}
