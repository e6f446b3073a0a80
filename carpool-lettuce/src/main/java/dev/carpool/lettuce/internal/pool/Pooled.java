package dev.carpool.lettuce.internal.pool;

import dev.carpool.lettuce.internal.call.Call;
import dev.carpool.lettuce.internal.call.CallObserver;
import dev.carpool.lettuce.internal.socket.SocketGuard;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.masterreplica.StatefulRedisMasterReplicaConnection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A connection in the pool, the sockets that it has used, and the loans that still need it. */
final class Pooled implements CallObserver {
  private final StatefulConnection<?, ?> connection;
  private final boolean survivesLostSockets;
  private final List<SocketGuard> sockets = new CopyOnWriteArrayList<>();
  private final OpenConnections open;
  private final AtomicBoolean closed = new AtomicBoolean();

  /** Loans that the pool has back while commands of theirs are unanswered. */
  private final Set<Loan> unanswered = ConcurrentHashMap.newKeySet();

  private volatile @Nullable Loan lastLoan;
  private volatile int database;
  private volatile boolean broken;
  private volatile boolean withoutPrimary;
  private volatile boolean destroyed;

  Pooled(StatefulConnection<?, ?> connection, OpenConnections open) {
    this.open = open;
    this.connection = connection;
    // One lost node must not cost the way to the others, nor be missing from a new connection.
    this.survivesLostSockets = !isOneServer() && connection.getOptions().isAutoReconnect();
  }

  boolean isOneServer() {
    return connection instanceof StatefulRedisConnection && !isPrimaryReplica();
  }

  boolean isPrimaryReplica() {
    return connection instanceof StatefulRedisMasterReplicaConnection;
  }

  StatefulConnection<?, ?> connection() {
    return connection;
  }

  /** Returns the database that it was opened in. That is known by the time of its first reply. */
  int database() {
    return database;
  }

  /** Returns the sockets that are open and are to stay so. */
  List<SocketGuard> lastingSockets() {
    return sockets.stream().filter(SocketGuard::isLasting).toList();
  }

  /** Tells whether nothing has been lost: no socket, and no reply. */
  boolean isIntact() {
    if (!survivesLostSockets) {
      for (SocketGuard socket : sockets) {
        if (!socket.isLasting()) {
          return false;
        }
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

  /** Lettuce reads the roles of a fixed list of nodes only when it opens a connection. */
  void onReadOnlyReply() {
    if (isPrimaryReplica()) {
      open.all().forEach(Pooled::markBroken);
    }
  }

  /** Notes that it was opened while no primary answered, and so may never know of one. */
  void markWithoutPrimary() {
    withoutPrimary = true;
  }

  /** Tells whether it may serve another borrower. */
  boolean isReusable() {
    return isIntact() && !withoutPrimary;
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
      open.remove(this);
    }
  }

  @Override
  public void adopt(SocketGuard socket, int selected) {
    if (sockets.isEmpty()) {
      database = selected;
    }
    if (survivesLostSockets) {
      sockets.removeIf(old -> !old.isLasting());
    }
    sockets.add(socket);
  }

  @Override
  public void ended(Call<?, ?, ?> call, Call.Ending ending) {
    // The outcome of the pool's own PING is in its future.
  }
}
