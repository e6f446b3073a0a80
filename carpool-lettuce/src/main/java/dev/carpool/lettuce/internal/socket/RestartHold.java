package dev.carpool.lettuce.internal.socket;

import dev.carpool.redis.health.Unanswered;
import dev.carpool.redis.time.Nanos;
import io.netty.channel.Channel;
import java.util.concurrent.TimeUnit;

/**
 * Holds commands after a reconnect until the server answers, and while it loads its data for as
 * long as the outage lasted. Stock Lettuce's longer delays may have spared them that error. Runs on
 * the event loop.
 */
final class RestartHold {
  // Lettuce's longest delay before a reconnect.
  private static final long LONGEST = Nanos.ofMillis(30_000);
  private static final long POLL_MILLIS = 100;

  private final SocketGuard socket;
  private final Channel channel;
  private boolean holding;
  private long until;

  RestartHold(SocketGuard socket, Channel channel) {
    this.socket = socket;
    this.channel = channel;
  }

  boolean isHolding() {
    return holding;
  }

  /** Takes the nanoseconds for which the connection had no socket. */
  void begin(long outage) {
    holding = true;
    until = Nanos.now() + Math.min(outage, LONGEST);
    ask();
  }

  private void ask() {
    InternalCommand ping = socket.send(InternalCommand.ping(Unanswered.HEARTBEAT));
    var _ =
        ping.answered()
            .thenRun(() -> {
              if (String.valueOf(ping.getError()).startsWith("LOADING") && Nanos.now() < until) {
                var _ = channel.eventLoop().schedule(this::ask, POLL_MILLIS, TimeUnit.MILLISECONDS);
              } else {
                holding = false;
                socket.resume();
              }
            });
  }
}
