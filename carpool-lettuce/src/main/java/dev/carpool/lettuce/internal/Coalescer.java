package dev.carpool.lettuce.internal;

import io.lettuce.core.protocol.RedisCommand;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import java.util.ArrayList;
import java.util.List;

/**
 * Puts the small calls of one flush into one buffer, where Lettuce's encoder would take a buffer
 * for each. Anything else passes to that encoder, in its turn.
 */
final class Coalescer extends ChannelOutboundHandlerAdapter {
  private static final int MOST_BYTES = 64 * 1024;

  // Writing from its place in the pipeline passes the encoder by; it would swallow a buffer.
  private final ChannelHandlerContext encoder;

  private final List<Call<?, ?, ?>> calls = new ArrayList<>();
  private final List<ChannelPromise> promises = new ArrayList<>();
  private int bytes;

  Coalescer(ChannelHandlerContext encoder) {
    this.encoder = encoder;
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
      promises.add(promise);
      bytes += call.size();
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
    List<ChannelPromise> gathered = List.copyOf(promises);
    ByteBuf buffer = encoder.alloc().ioBuffer(bytes);
    calls.forEach(call -> call.encode(buffer));
    calls.clear();
    promises.clear();
    bytes = 0;
    encoder
        .write(buffer)
        .addListener(
            written -> {
              for (ChannelPromise promise : gathered) {
                if (written.isSuccess()) {
                  promise.trySuccess();
                } else {
                  promise.tryFailure(written.cause());
                }
              }
            });
  }
}
