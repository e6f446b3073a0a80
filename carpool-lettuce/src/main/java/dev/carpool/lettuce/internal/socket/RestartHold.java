package dev.carpool.lettuce.internal.socket;

import dev.carpool.redis.health.Unanswered;
import dev.carpool.redis.time.Nanos;
import io.netty.channel.Channel;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Holds commands after a reconnect until the server answers, and for as long as the outage lasted
 * while it loads its data or calls its cluster down. Stock Lettuce's longer delays may have spared
 * them those errors. Runs on the event loop.
 */
final class RestartHold {
  // Lettuce's longest delay before a reconnect.
  private static final long LONGEST = Nanos.ofMillis(30_000);
  private static final long POLL_MILLIS = 100;

  private final SocketGuard socket;
  private final Channel channel;
  private final boolean inCluster;
  private boolean holding;
  private long until;

  RestartHold(SocketGuard socket, Channel channel, boolean inCluster) {
    this.inCluster = inCluster;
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
    send(
        InternalCommand.ping(Unanswered.HEARTBEAT),
        ping -> {
          boolean loading = String.valueOf(ping.getError()).startsWith("LOADING");
          if (loading || !inCluster) {
            decide(loading);
          } else {
            send(
                InternalCommand.clusterInfo(),
                info -> decide(String.valueOf(info.get()).contains("cluster_state:fail")));
          }
        });
  }

  private void send(InternalCommand question, Consumer<InternalCommand> onAnswer) {
    var _ =
        socket
            .send(question)
            .answered()
            .thenAccept(answered -> {
              if (answered) {
                onAnswer.accept(question);
              } else {
                decide(false);
              }
            });
  }

  private void decide(boolean starting) {
    if (starting && Nanos.now() < until) {
      var _ = channel.eventLoop().schedule(this::ask, POLL_MILLIS, TimeUnit.MILLISECONDS);
    } else {
      holding = false;
      socket.resume();
    }
  }
}
