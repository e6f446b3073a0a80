package dev.carpool.lettuce.internal.socket;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.carpool.lettuce.internal.call.Call;
import dev.carpool.lettuce.internal.call.CommandBuffers;
import io.lettuce.core.protocol.RedisCommand;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import java.util.ArrayList;
import java.util.List;

/**
 * Puts the small calls of one flush into few buffers, where Lettuce's encoder would take a buffer
 * for each. A large call leaves in pieces, each of which shows that the link moves. What is not a
 * call passes to that encoder, in its turn.
 *
 * <p>Lettuce is told at once that a call is written, so it owes its reply like any other if the
 * write fails. The socket is closed then, which settles them all.
 */
final class Coalescer extends ChannelOutboundHandlerAdapter {
  // In a heap of 512 MB or less Netty pools no larger buffer, and freeing one stops every thread.
  private static final int MOST_BYTES = 16 * 1024;
  private static final int PIECE_BYTES = 256 * 1024;

  // Writing from its place in the pipeline passes the encoder by; it would swallow a buffer.
  private final ChannelHandlerContext encoder;
  private final SocketGuard socket;

  private final List<ByteBuf> gathered = new ArrayList<>();
  private final ChannelFutureListener abortOnFailure;
  private int gatheredBytes;

  Coalescer(ChannelHandlerContext encoder, SocketGuard socket) {
    this.encoder = encoder;
    this.socket = socket;
    this.abortOnFailure =
        written -> {
          if (!written.isSuccess()) {
            socket.abort("a write failed: " + written.cause());
          }
        };
  }

  @Override
  public void write(ChannelHandlerContext context, Object message, ChannelPromise promise)
      throws Exception {
    Call<?, ?, ?> call =
        message instanceof RedisCommand<?, ?, ?> command ? Call.within(command) : null;
    if (call == null) {
      writeGathered();
      super.write(context, message, promise);
      return;
    }
    promise.trySuccess();
    try {
      add(call, call.takeBytes());
    } catch (RuntimeException | OutOfMemoryError failure) {
      // Its reply is owed by now, and would be the next command's.
      socket.abort("a write failed: " + failure);
    }
  }

  private void add(Call<?, ?, ?> call, ByteBuf bytes) {
    int size = bytes.readableBytes();
    if (size > MOST_BYTES - gatheredBytes || bytes.isDirect()) {
      writeGathered();
    }
    if (size <= MOST_BYTES && !bytes.isDirect()) {
      gathered.add(bytes);
      gatheredBytes += size;
      return;
    }
    try {
      for (int at = 0; at < size; at += PIECE_BYTES) {
        encoder
            .write(bytes.retainedSlice(at, Math.min(PIECE_BYTES, size - at)))
            .addListener(abortOnFailure)
            .addListener(_ -> socket.pieceLeft(call));
      }
    } finally {
      CommandBuffers.release(bytes);
    }
  }

  @Override
  public void flush(ChannelHandlerContext context) throws Exception {
    try {
      writeGathered();
    } catch (OutOfMemoryError failure) {
      socket.abort("a write failed: " + failure);
    }
    super.flush(context);
  }

  /** Writes text that is no command. Only between two flushes. */
  void writeText(String text) {
    encoder.writeAndFlush(Unpooled.copiedBuffer(text, US_ASCII)).addListener(abortOnFailure);
  }

  private void writeGathered() {
    if (gathered.isEmpty()) {
      return;
    }
    ByteBuf buffer = encoder.alloc().ioBuffer(gatheredBytes);
    for (ByteBuf bytes : gathered) {
      buffer.writeBytes(bytes, 0, bytes.readableBytes());
    }
    gathered.clear();
    gatheredBytes = 0;
    encoder.write(buffer).addListener(abortOnFailure);
  }
}
