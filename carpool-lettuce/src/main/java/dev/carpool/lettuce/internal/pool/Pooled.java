package dev.carpool.lettuce.internal.pool;

import dev.carpool.lettuce.internal.call.Call;
import dev.carpool.lettuce.internal.call.CallObserver;
import dev.carpool.lettuce.internal.socket.SocketGuard;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A connection in the pool, the sockets that it has used, and the loans that still need it. */
final class Pooled implements CallObserver {
  private final StatefulConnection<?, ?> connection;
  private final boolean survivesLostSockets;
  private final List<SocketGuard> sockets = new CopyOnWriteArrayList<>();
  private final Consumer<Pooled> afterClose;
  private final AtomicBoolean closed = new AtomicBoolean();

  /** Loans that the pool has back while commands of theirs are unanswered. */
  private final Set<Loan> unanswered = ConcurrentHashMap.newKeySet();

  private volatile @Nullable Loan lastLoan;
  private volatile boolean broken;
  private volatile boolean destroyed;

  Pooled(StatefulConnection<?, ?> connection, Consumer<Pooled> afterClose) {
    this.afterClose = afterClose;
    this.connection = connection;
    // One lost node must not cost the way to the others, which a new connection might wait for.
    this.survivesLostSockets =
        connection instanceof StatefulRedisClusterConnection
            && connection.getOptions().isAutoReconnect();
  }

  StatefulConnection<?, ?> connection() {
    return connection;
  }

  /** Returns the sockets that are open and are to stay so, and forgets the others. */
  List<SocketGuard> lastingSockets() {
    sockets.removeIf(socket -> !socket.isLasting());
    return List.copyOf(sockets);
  }

  /** Tells whether nothing has been lost: no socket, and no reply. */
  boolean isIntact() {
    for (SocketGuard socket : sockets) {
      if (!socket.isLasting()) {
        if (!survivesLostSockets) {
          return false;
        }
        sockets.remove(socket);
      }
    }
    return !broken;
  }

  /** Tells whether no socket is known to be silent. */
  boolean isResponsive() {
    for (SocketGuard socket : sockets) {
      if (!socket.isFit()) {
        return false;
      }
    }
    return true;
  }

  /** A new connection always is: it has just answered, and Lettuce reconnects it if need be. */
  boolean isLendable() {
    return lastLoan == null || (isIntact() && (unanswered.isEmpty() || isResponsive()));
  }

  void markBroken() {
    broken = true;
  }

  void lentTo(Loan loan) {
    lastLoan = loan;
  }

  /** Returns the loans that have a borrower or expect a reply, and the last one in any case. */
  Stream<Loan> loans() {
    return Stream.concat(Stream.ofNullable(lastLoan), unanswered.stream());
  }

  /** Keeps the connection open for the replies to a loan that has ended. */
  void keepOpenFor(Loan loan) {
    unanswered.add(loan);
  }

  void answered(Loan loan) {
    unanswered.remove(loan);
    closeIfUnused();
  }

  /** Closes the connection as soon as no ended loan expects a reply. */
  void destroy() {
    destroyed = true;
    closeIfUnused();
  }

  private void closeIfUnused() {
    if (destroyed && unanswered.isEmpty()) {
      close();
    }
  }

  /** May run on an event loop, which the close itself needs, and so does not wait. */
  void close() {
    broken = true;
    if (closed.compareAndSet(false, true)) {
      var _ = connection.closeAsync();
      afterClose.accept(this);
    }
  }

  @Override
  public void adopt(SocketGuard socket) {
    sockets.add(socket);
  }

  @Override
  public void ended(Call<?, ?, ?> call, Call.Ending ending) {
    // The outcome of the pool's own PING is in its future.
  }
}
