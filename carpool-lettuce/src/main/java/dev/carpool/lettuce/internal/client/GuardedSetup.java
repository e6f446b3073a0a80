package dev.carpool.lettuce.internal.client;

import dev.carpool.lettuce.internal.time.Timeouts;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.event.DefaultEventPublisherOptions;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.Delay;
import io.lettuce.core.resource.NettyCustomizer;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Derives a guarded client's resources and options from the user's, which stay as they are. */
final class GuardedSetup {
  // Room in Lettuce's own queues for the handshake, and for Carpool's commands.
  private static final int OWN_COMMANDS = 1024;

  private static final Delay RECONNECT_DELAY =
      Delay.fullJitter(Duration.ZERO, Duration.ofMillis(500), 10, TimeUnit.MILLISECONDS);

  private GuardedSetup() {}

  /** Returns resources on the same threads, whose shutdown leaves those threads running. */
  static ClientResources resources(ClientResources base, Consumer<Channel> customizer) {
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
                    customizer.accept(channel);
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
    return withForgotten(users.mutate(), users);
  }

  /** Returns the options as a cluster's, with what Lettuce's own conversion forgets. */
  static ClientOptions forCluster(ClientOptions users) {
    return withForgotten(ClusterClientOptions.builder(users), users).build();
  }

  private static ClientOptions.Builder withForgotten(
      ClientOptions.Builder options, ClientOptions users) {
    options.jsonParser(users.getJsonParser());
    options.maintNotificationsConfig(users.getMaintNotificationsConfig());
    options.useHashIndexQueue(users.isUseHashIndexedQueue());
    options.replayFilter(users.getReplayFilter());
    options.readOnlyCommands(users.getReadOnlyCommands());
    return options;
  }

  static ClientOptions options(ClientOptions users, Timeouts timeouts) {
    ClientOptions.Builder options = copy(users);
    if (timeouts.expiresCommands()) {
      options.timeoutOptions(
          TimeoutOptions.builder()
              .timeoutSource(timeouts)
              .relaxedTimeoutsDuringMaintenance(users.getTimeoutOptions().getRelaxedTimeout())
              .build());
    }
    // Callers should meet the outbox's limit. Lettuce also counts the calls that have timed out.
    options.requestQueueSize(
        (int) Math.min(Integer.MAX_VALUE, 2L * users.getRequestQueueSize() + OWN_COMMANDS));
    return options.build();
  }
}
