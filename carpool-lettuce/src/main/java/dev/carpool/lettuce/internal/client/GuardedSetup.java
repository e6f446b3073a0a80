package dev.carpool.lettuce.internal.client;

import dev.carpool.lettuce.internal.socket.SocketGuard;
import dev.carpool.lettuce.internal.time.Timeouts;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.event.DefaultEventPublisherOptions;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.Delay;
import io.lettuce.core.resource.NettyCustomizer;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Derives a guarded client's resources and options from the user's, which stay as they are. */
final class GuardedSetup {
  private static final int DEFAULT_QUEUE_LIMIT = 32_768;
  // Bounds the queues that have no outbox before them: pub/sub, and a cluster's keyless commands.
  private static final int BACKSTOP_QUEUE_SIZE = 8 * DEFAULT_QUEUE_LIMIT;

  private static final Delay RECONNECT_DELAY =
      Delay.fullJitter(Duration.ZERO, Duration.ofMillis(500), 10, TimeUnit.MILLISECONDS);

  private GuardedSetup() {}

  /** Returns resources on the same threads, whose shutdown leaves those threads running. */
  static ClientResources resources(ClientResources base, Supervisor supervisor) {
    NettyCustomizer users = base.nettyCustomizer();
    ClientResources.Builder derived =
        base.mutate()
            .eventLoopGroupProvider(base.eventLoopGroupProvider())
            .eventExecutorGroup(base.eventExecutorGroup())
            .timer(base.timer())
            .commandLatencyRecorder(base.commandLatencyRecorder())
            .commandLatencyPublisherOptions(DefaultEventPublisherOptions.disabled())
            .nettyCustomizer(
                new NettyCustomizer() {
                  @Override
                  public void afterBootstrapInitialized(Bootstrap bootstrap) {
                    users.afterBootstrapInitialized(bootstrap);
                  }

                  @Override
                  public void afterChannelInitialized(Channel channel) {
                    users.afterChannelInitialized(channel);
                    SocketGuard.install(channel, supervisor);
                  }
                });
    if (isLettucesOwn(base.reconnectDelay())) {
      derived.reconnectDelay(RECONNECT_DELAY);
    }
    return derived.build();
  }

  /** Lettuce's own delay doubles up to 30 s, which an outage would outlive by as much. */
  private static boolean isLettucesOwn(Delay delay) {
    Delay stock = Delay.exponential();
    return delay.getClass() == stock.getClass()
        && delay.createDelay(1).equals(stock.createDelay(1))
        && delay.createDelay(30).equals(stock.createDelay(30));
  }

  /** As {@code mutate()}, with what that forgets. A cluster's options stay a cluster's. */
  static ClientOptions.Builder copy(ClientOptions users) {
    ClientOptions.Builder options = users.mutate();
    options.jsonParser(users.getJsonParser());
    options.maintNotificationsConfig(users.getMaintNotificationsConfig());
    options.useHashIndexQueue(users.isUseHashIndexedQueue());
    return options;
  }

  static int queueLimit(ClientOptions users) {
    return users.getRequestQueueSize() == ClientOptions.DEFAULT_REQUEST_QUEUE_SIZE
        ? DEFAULT_QUEUE_LIMIT
        : users.getRequestQueueSize();
  }

  static ClientOptions options(ClientOptions users, Timeouts timeouts) {
    ClientOptions.Builder options = copy(users);

    options.timeoutOptions(
        TimeoutOptions.builder()
            .timeoutSource(timeouts)
            .relaxedTimeoutsDuringMaintenance(users.getTimeoutOptions().getRelaxedTimeout())
            .build());
    // Above the outbox's limit, which is the one that callers should meet.
    options.requestQueueSize(
        (int) Math.min(Integer.MAX_VALUE, Math.max(BACKSTOP_QUEUE_SIZE, 2L * queueLimit(users))));
    return options.build();
  }
}
