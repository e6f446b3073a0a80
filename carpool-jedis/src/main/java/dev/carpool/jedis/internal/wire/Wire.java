package dev.carpool.jedis.internal.wire;

import dev.carpool.redis.ErrorReply;
import dev.carpool.redis.time.Nanos;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.util.List;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.util.RedisOutputStream;

/**
 * A connection that has been through its handshake. It never reconnects. One thread uses it at a
 * time, except that others may write while a subscriber reads.
 */
public final class Wire implements AutoCloseable {
  /** As a start time: count from the first wait on the socket, which saves reading the clock. */
  public static final long FROM_FIRST_WAIT = 0;

  // Every platform thread that does I/O keeps a native buffer of this size.
  private static final int BUFFER_SIZE = 16 * 1024;

  private final GuardedSocket socket;
  private final Handshake handshake;
  private final Runnable onClose;
  private final RedisOutputStream out;
  private final ReplyReader in;

  // A command counts before its first byte is buffered, a reply after its last byte is parsed. So
  // whatever is thrown in between, the two differ and the wire is not reused.
  private long commands;
  private long replies;

  Wire(GuardedSocket socket, Socket stream, Handshake handshake, Runnable onClose)
      throws IOException {
    this.socket = socket;
    this.handshake = handshake;
    this.onClose = onClose;
    this.out = new RedisOutputStream(socket.guard(stream.getOutputStream()), BUFFER_SIZE);
    this.in = new ReplyReader(socket.guard(stream.getInputStream()), BUFFER_SIZE);
  }

  /** Lets reads go without progress for {@code silence}, and end {@code total} after the start. */
  public void limitReads(long silence, long start, long total) {
    socket.reading.limit(silence, start, total);
  }

  /** As {@link #limitReads}, for writes. */
  public void limitWrites(long silence, long start, long total) {
    socket.writing.limit(silence, start, total);
  }

  /** Buffers a command; a full buffer goes out at once. */
  public void write(Command command) {
    commands++;
    Protocol.sendCommand(out, command.arguments());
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
    Object reply = in.next();
    replies++;
    return reply;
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
    long now = Nanos.now();
    limitWrites(timeout, now, timeout);
    limitReads(timeout, now, timeout);
    write(command);
    flush();
    return read();
  }

  /** Authenticates again if a token has been renewed. No reply may be owed. */
  public void renewCredentials(long timeout) {
    if (handshake.hasRenewedCredentials()) {
      limitReads(timeout, FROM_FIRST_WAIT, timeout);
      handshake.renewCredentials();
    }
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
