package dev.carpool.lettuce.internal.client;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.CommandListenerWriter;
import io.lettuce.core.RedisChannelWriter;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.protocol.CommandExpiryWriter;
import io.lettuce.core.pubsub.PubSubEndpoint;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnectionImpl;
import java.time.Duration;

/**
 * Lettuce's pub/sub connection, timed by the user's own options. Its commands are no calls, so
 * Carpool's timeout source could not tell this connection's timeout from the client's.
 */
final class GuardedPubSubConnection<K, V> extends StatefulRedisPubSubConnectionImpl<K, V>
    implements StatefulRedisPubSubConnection<K, V> {
  private final Supervisor supervisor;

  GuardedPubSubConnection(
      Supervisor supervisor,
      PubSubEndpoint<K, V> endpoint,
      RedisCodec<K, V> codec,
      Duration timeout) {
    super(endpoint, writerOf(supervisor, endpoint), codec, timeout);
    this.supervisor = supervisor;
  }

  private static RedisChannelWriter writerOf(Supervisor supervisor, RedisChannelWriter endpoint) {
    ClientOptions users = supervisor.usersOptions();
    RedisChannelWriter timed =
        CommandExpiryWriter.isSupported(users)
            ? CommandExpiryWriter.buildCommandExpiryWriter(endpoint, users, supervisor.resources())
            : endpoint;
    return CommandListenerWriter.isSupported(supervisor.commandListeners())
        ? new CommandListenerWriter(timed, supervisor.commandListeners())
        : timed;
  }

  @Override
  public ClientOptions getOptions() {
    return supervisor.usersOptions();
  }
}
