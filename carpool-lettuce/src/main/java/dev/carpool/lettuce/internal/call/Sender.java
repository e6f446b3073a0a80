package dev.carpool.lettuce.internal.call;

import dev.carpool.redis.ErrorReply;
import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.topology.WritePause;
import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;

/** A socket, as the calls and the outbox before it know it. No method blocks. */
public interface Sender {
  boolean isOpen();

  /** Tells whether the socket is open and is to stay so. */
  boolean isLasting();

  /** Tells whether commands may be written, rather than wait in the outbox. */
  boolean isFit();

  /** Tells whether a fit socket takes more now. If not, it wakes its outbox once it does. */
  boolean hasRoom();

  boolean owesReplies();

  long bytesRead();

  /** Takes no more commands until it has read something, if it owes a reply. */
  void holdUntilReply();

  /** Has no room until it owes no reply. Only on the event loop. */
  void holdUntilAnswered();

  void onErrorReply(ErrorReply error);

  /** Returns the way to ask its server a question, with its own credentials. */
  ControlConnection.Connector server();

  /** Returns the pause of writes to its server, or null if there is none. */
  @Nullable WritePause pause();

  /** Has its outbox woken when the pause ends. Only on the event loop. */
  void resumeAfter(WritePause pause);

  /** Tells whether it keeps back or has failed an answered write, which a failover may undo. */
  boolean withholds(Call<?, ?, ?> answered);

  void abort(String why);

  /** Puts the task off if more commands will gather soon; false if it should run now. */
  boolean defer(Runnable sending);

  void execute(Runnable task);

  boolean inEventLoop();

  @Nullable SocketAddress peer();

  String describe();
}
