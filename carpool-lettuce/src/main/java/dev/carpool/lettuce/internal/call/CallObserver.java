package dev.carpool.lettuce.internal.call;

import dev.carpool.lettuce.internal.socket.SocketGuard;

/** How the pool follows the calls on one of its connections. Neither method may block. */
public interface CallObserver {
  /** Tells of a socket of this connection, once, when it carries its first call. */
  void adopt(SocketGuard socket, int database);

  /** Tells that a call has ended, before its future completes. */
  void ended(Call<?, ?, ?> call, Call.Ending ending);
}
