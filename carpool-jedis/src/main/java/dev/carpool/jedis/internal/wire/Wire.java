package dev.carpool.jedis.internal.wire;

import dev.carpool.redis.ErrorReply;
import dev.carpool.redis.flow.WriteRecord;
import dev.carpool.redis.health.SilenceMonitor;
import dev.carpool.redis.health.Unanswered;
import dev.carpool.redis.time.Nanos;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.util.List;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.util.RedisOutputStream;
import redis.clients.jedis.util.SafeEncoder;

/**
 * A connection that has been through its handshake. It never reconnects. One thread uses it at a
 * time, except that others may write while a subscriber reads.
 */
public final class Wire implements AutoCloseable {
  /** As a call's start: count from its first wait, which saves reading the clock. */
  public static final long FROM_FIRST_WAIT = 0;

  // Every platform thread that does I/O keeps a native buffer of this size.
  private static final int BUFFER_SIZE = 16 * 1024;

  private static final Command PING = Command.of(List.of("PING"));
  private static final Command CLIENT_INFO = Command.of(SilenceMonitor.CLIENT_INFO);
  private static final long NOT_ASKED = -1;

  private final WriteRecord writes = new WriteRecord();
  private final Expectation expectation;
  private final OutputStream unbuffered;
  private final GuardedSocket socket;
  private final Handshake handshake;
  private final Runnable onClose;
  private final RedisOutputStream out;
  private final ReplyReader in;

  // A command counts before its first byte is buffered, a reply after its last byte is parsed. So
  // whatever is thrown in between, the two differ and the wire is not reused.
  private long commands;
  private long replies;
  // The number of the reply to CLIENT INFO, which no caller sees.
  private long clientInfoReply = NOT_ASKED;

  Wire(GuardedSocket socket, Socket stream, Handshake handshake, Runnable onClose)
      throws IOException {
    this.socket = socket;
    this.handshake = handshake;
    this.onClose = onClose;
    this.expectation = socket.monitor.expectation;
    expectation.setOwn(null);
    socket.monitor.setRoundTrip(handshake.roundTrip());
    this.unbuffered = socket.guard(stream.getOutputStream());
    this.out = new RedisOutputStream(unbuffered, BUFFER_SIZE);
    this.in = new ReplyReader(socket.guard(stream.getInputStream()), BUFFER_SIZE);
  }

  /** Tells whether a wait with this timeout can end sooner, on evidence that the socket is dead. */
  public static boolean isMonitored(long timeout) {
    return timeout > GuardedSocket.WORTH_MONITORING;
  }

  /** Sets how long a read may go without progress. */
  public void limitReads(long silence) {
    socket.reading.limit(silence);
  }

  /**
   * As {@link #limitReads}, for writes. They get nearly twice the time: Jedis gives them no limit,
   * and a full buffer has room again only once much of it has left.
   */
  public void limitWrites(long silence) {
    socket.writing.limit(Nanos.plus(silence, silence - silence / 4));
  }

  /** Buffers a command; a full buffer goes out at once. */
  public void write(Command command) {
    commands++;
    expectation.onCommand(command);
    Protocol.sendCommand(out, command.arguments());
  }

  /**
   * Buffers the question that lets a blocked socket be found in CLIENT LIST, unless it has been.
   */
  public void askClientInfo() {
    if (clientInfoReply == NOT_ASKED) {
      clientInfoReply = commands++;
      Protocol.sendCommand(out, CLIENT_INFO.arguments());
    }
  }

  public void flush() {
    try {
      out.flush();
    } catch (IOException failure) {
      throw new JedisConnectionException(failure);
    }
  }

  /** Spins until bytes have arrived, or until the instant. */
  public void pollUntil(long instant) throws IOException {
    InputStream arrived = socket.tcp.getInputStream();
    while (arrived.available() == 0 && Nanos.now() < instant) {
      Thread.onSpinWait();
    }
  }

  /** Returns the next reply; an error reply is returned as its {@link JedisDataException}. */
  public @Nullable Object read() {
    if (replies == clientInfoReply) {
      readClientInfo();
    }
    Object reply = in.next();
    if (++replies == commands) {
      expectation.onAllAnswered();
    }
    return reply;
  }

  private void readClientInfo() {
    expectation.setOwn(Unanswered.HEARTBEAT);
    Object reply = in.next();
    replies++;
    expectation.setOwn(null);
    if (reply instanceof byte[] info) {
      socket.monitor.setClientInfo(SafeEncoder.encode(info));
    } else if (reply instanceof JedisDataException error
        && ErrorReply.of(error.getMessage()) == ErrorReply.BUSY) {
      clientInfoReply = NOT_ASKED;
    }
  }

  /**
   * As {@link #read}, for a command that the server may hold while it serves others. Nothing may be
   * buffered, since an empty line may be sent meanwhile.
   *
   * @param blockMillis how long it asked to block, or 0
   */
  public @Nullable Object readHeld(long blockMillis) {
    expectation.setBlock(blockMillis);
    socket.monitor.allowEmptyLines(unbuffered);
    try {
      return read();
    } finally {
      socket.monitor.allowEmptyLines(null);
      expectation.setBlock(0);
    }
  }

  /** Closes the wire if the reply says that the server is about to. */
  public void closeIfRejected(@Nullable Object reply) {
    if (reply instanceof JedisDataException error
        && ErrorReply.of(error.getMessage()) == ErrorReply.PROTOCOL_ERROR) {
      close();
    }
  }

  /** Makes one round trip for a command of Carpool's own, and returns as {@link #read} does. */
  public @Nullable Object call(List<String> command, long timeout) {
    return call(Command.of(command), timeout);
  }

  /** As {@link #call(List, long)}. */
  public @Nullable Object call(Command command, long timeout) {
    limitWrites(timeout);
    limitReads(timeout);
    write(command);
    flush();
    return read();
  }

  /** Sends PING on an idle wire, and returns as {@link #read} does. */
  public @Nullable Object validate(long timeout) {
    expectation.setOwn(Unanswered.VALIDATION);
    try {
      return call(PING, timeout);
    } finally {
      expectation.setOwn(null);
    }
  }

  /** Authenticates again if a token has been renewed. No reply may be owed. */
  public void renewCredentials(long timeout) {
    if (handshake.hasRenewedCredentials()) {
      limitReads(timeout);
      expectation.setOwn(Unanswered.VALIDATION);
      try {
        handshake.renewCredentials();
      } finally {
        expectation.setOwn(null);
      }
    }
  }

  public Expectation expectation() {
    return expectation;
  }

  public WriteRecord writes() {
    return writes;
  }

  /** Tells whether the server wants a password that the handshake did not have. */
  public boolean needsLogin() {
    return handshake.needsLogin();
  }

  public long bytesRead() {
    return socket.bytesRead();
  }

  /** Returns how long the handshake's PING took. */
  public long firstRoundTrip() {
    return handshake.roundTrip();
  }

  public boolean isOpen() {
    return !socket.tcp.isClosed();
  }

  /** Tells whether the next reply on this wire would belong to the next command. */
  public boolean isInStep() {
    return commands == replies && isOpen();
  }

  /** Tells whether the server or the network, rather than this process, ended the connection. */
  public boolean peerFailed() {
    return socket.peerFailed();
  }

  /** Never blocks. Any thread may call it, and so end another's read or write. */
  @Override
  public void close() {
    socket.close();
    onClose.run();
  }
}
