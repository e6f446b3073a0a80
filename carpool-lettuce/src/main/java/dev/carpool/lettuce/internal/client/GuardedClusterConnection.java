package dev.carpool.lettuce.internal.client;

import dev.carpool.lettuce.internal.call.Call;
import dev.carpool.lettuce.internal.call.Dispatcher;
import dev.carpool.lettuce.internal.call.ExactUtf8Codec;
import dev.carpool.lettuce.internal.time.EventLoops;
import io.lettuce.core.RedisChannelWriter;
import io.lettuce.core.cluster.ClusterPushHandler;
import io.lettuce.core.cluster.StatefulRedisClusterConnectionImpl;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.protocol.RedisCommand;
import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;

/** Lettuce's connection to a cluster, whose deadlines cover routing and redirects too. */
public final class GuardedClusterConnection<K, V> extends StatefulRedisClusterConnectionImpl<K, V>
    implements StatefulRedisClusterConnection<K, V>, Dispatcher<K, V>, ClientOwner {
  private final Supervisor supervisor;
  private final ClusterPushHandler pushHandler;
  private final Closer closer = new Closer();

  GuardedClusterConnection(
      Supervisor supervisor,
      RedisChannelWriter writer,
      ClusterPushHandler pushHandler,
      RedisCodec<K, V> codec,
      Duration timeout) {
    super(
        writer,
        pushHandler,
        ExactUtf8Codec.inPlaceOf(codec),
        timeout,
        supervisor.options().getJsonParser());
    this.supervisor = supervisor;
    this.pushHandler = pushHandler;
  }

  public ClusterPushHandler pushHandler() {
    return pushHandler;
  }

  @Override
  public RedisCodec<K, V> getCodec() {
    return ExactUtf8Codec.original(super.getCodec());
  }

  @Override
  public Supervisor supervisor() {
    return supervisor;
  }

  @Override
  public boolean isMulti() {
    return false;
  }

  @Override
  public <T> RedisCommand<K, V, T> dispatch(RedisCommand<K, V, T> command) {
    return dispatchAsCall(command);
  }

  @Override
  public Collection<RedisCommand<K, V, ?>> dispatch(
      Collection<? extends RedisCommand<K, V, ?>> commands) {
    return dispatchAsCalls(commands);
  }

  @Override
  public <T> void send(RedisCommand<K, V, T> command, Call<?, ?, ?> call) {
    call.routeBy(getChannelWriter());
    super.dispatch(command);
  }

  @Override
  public Closer closer() {
    return closer;
  }

  @Override
  public void close() {
    EventLoops.awaitElsewhere(closeAsync());
  }

  @Override
  public CompletableFuture<Void> closeAsync() {
    return closer.close(super::closeAsync);
  }
}
