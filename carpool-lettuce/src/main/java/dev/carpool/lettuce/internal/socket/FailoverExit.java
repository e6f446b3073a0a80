package dev.carpool.lettuce.internal.socket;

import dev.carpool.lettuce.internal.call.Call;
import dev.carpool.redis.CommandTrait;
import io.netty.channel.Channel;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.ssl.SslHandler;
import java.util.concurrent.TimeUnit;

/** Closes a socket to a primary that Sentinel has replaced. Runs on the event loop. */
final class FailoverExit {
  private static final String WHY = "the Sentinels have named another primary";

  private final SocketGuard socket;
  private final Channel channel;
  private final Watchdog watchdog;
  private final OwedReplies owed;
  private boolean halfClosed;

  FailoverExit(SocketGuard socket, Channel channel, Watchdog watchdog, OwedReplies owed) {
    this.socket = socket;
    this.channel = channel;
    this.watchdog = watchdog;
    this.owed = owed;
  }

  /** Tells whether an orderly close by the server proves that it ran nothing that is owed. */
  boolean isHalfClosed() {
    return halfClosed;
  }

  /**
   * A blocked command would never end, and may not be sent twice. A server that reads the end of
   * the stream drops it and closes, so a close with no reply before it proves that it took nothing.
   */
  void close() {
    if (!watchdog.isHandshakeDone()) {
      // A first connect has nobody to try again, so a server that works gets time to finish it.
      var _ = channel.eventLoop().schedule(() -> socket.abort(WHY), 1, TimeUnit.SECONDS);
      return;
    }
    Call<?, ?, ?> oldest = owed.oldestCall();
    if (oldest == null
        || oldest.trait() != CommandTrait.BLOCKING
        || oldest.blockMillis() == 0
        || !(channel instanceof DuplexChannel duplex)) {
      watchdog.closeWhenQuiet(WHY);
      return;
    }
    halfClosed = true;
    SslHandler tls = channel.pipeline().get(SslHandler.class);
    var _ = tls != null ? tls.closeOutbound() : duplex.shutdownOutput();
    var _ = channel.eventLoop().schedule(() -> socket.abort(WHY), 2, TimeUnit.SECONDS);
  }
}
