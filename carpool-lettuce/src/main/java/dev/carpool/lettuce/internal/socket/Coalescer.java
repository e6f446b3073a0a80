package dev.carpool.lettuce.internal.socket;

import dev.carpool.lettuce.internal.call.Call;
import io.lettuce.core.protocol.RedisCommand;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import java.util.ArrayList;
import java.util.List;

/**
 * Puts the small calls of one flush into one buffer, where Lettuce's encoder would take a buffer
 * for each. Anything else passes to that encoder, in its turn.
 *
 * <p>Lettuce is told at once that such a call is written, so it owes its reply like any other if
 * the write fails. The socket is closed then, which settles them all.
 */
final class Coalescer extends ChannelOutboundHandlerAdapter {
  private static final int MOST_BYTES = 64 * 1024;

  // Writing from its place in the pipeline passes the encoder by; it would swallow a buffer.
  private final ChannelHandlerContext encoder;

  private final List<Call<?, ?, ?>> calls = new ArrayList<>();
  private final ChannelFutureListener abortOnFailure;
  private int bytes;

  Coalescer(ChannelHandlerContext encoder, SocketGuard socket) {
    this.encoder = encoder;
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
    if (call == null || call.size() > MOST_BYTES - bytes) {
      writeGathered();
      super.write(context, message, promise);
    } else {
      calls.add(call);
      bytes += call.size();
      promise.trySuccess();
    }
  }

  @Override
  public void flush(ChannelHandlerContext context) throws Exception {
    writeGathered();
    super.flush(context);
  }

  private void writeGathered() {
    if (calls.isEmpty()) {
      return;
    }
    ByteBuf buffer = encoder.alloc().ioBuffer(bytes);
    calls.forEach(call -> call.encode(buffer));
    calls.clear();
    bytes = 0;
    encoder.write(buffer).addListener(abortOnFailure);
  }
}
