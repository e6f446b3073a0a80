package dev.carpool.lettuce.internal.socket;

import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import org.jspecify.annotations.Nullable;

/**
 * Lets commands gather until the next read while a near server owes many replies. An event loop
 * with a core to itself would send them in twos and threes, and each write costs both sides more
 * than the short wait. A server takes a socket's commands in order, so the wait is one round trip
 * at most. Runs on the event loop.
 */
final class Cadence extends ChannelDuplexHandler {
  private static final long NEAR_NANOS = 200_000;
  private static final int CROWD = 4;

  private final OwedReplies owed;

  private long lastWrite = System.nanoTime();
  private boolean near;
  private @Nullable Runnable deferred;

  Cadence(OwedReplies owed) {
    this.owed = owed;
  }

  /** Keeps the task for the next read or the socket's end; false if it should run now. */
  boolean defer(Runnable sending) {
    if (!near || owed.count() < CROWD || deferred != null) {
      return false;
    }
    deferred = sending;
    return true;
  }

  @Override
  public void write(ChannelHandlerContext context, Object bytes, ChannelPromise promise)
      throws Exception {
    lastWrite = System.nanoTime();
    super.write(context, bytes, promise);
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object bytes) throws Exception {
    long roundTrip = System.nanoTime() - lastWrite;
    boolean wasOwed = !owed.isEmpty();
    super.channelRead(context, bytes);
    // One quick round trip shows the distance. A slow one may only show that the cores are busy.
    near |= wasOwed && owed.isEmpty() && roundTrip < NEAR_NANOS;
    release(context);
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) throws Exception {
    near = false;
    release(context);
    super.channelInactive(context);
  }

  private void release(ChannelHandlerContext context) {
    Runnable sending = deferred;
    if (sending != null) {
      deferred = null;
      context.executor().execute(sending);
    }
  }
}
