package dev.carpool.lettuce.internal.client;

import dev.carpool.lettuce.internal.call.Call;
import dev.carpool.lettuce.internal.call.Dispatcher;
import dev.carpool.lettuce.internal.call.Transaction;
import dev.carpool.lettuce.internal.time.EventLoops;
import io.lettuce.core.RedisChannelWriter;
import io.lettuce.core.StatefulRedisConnectionImpl;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.protocol.PushHandler;
import io.lettuce.core.protocol.RedisCommand;
import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Lettuce's connection to one server, alone or as a node, with an outbox before its socket. */
final class GuardedConnection<K, V> extends StatefulRedisConnectionImpl<K, V>
    implements Dispatcher<K, V>, ClientOwner {
  private final Supervisor supervisor;
  private final Closer closer = new Closer();
  private volatile @Nullable Transaction transaction;

  GuardedConnection(
      Supervisor supervisor,
      RedisChannelWriter writer,
      PushHandler endpoint,
      RedisCodec<K, V> codec,
      Duration timeout) {
    super(
        supervisor.roster().newOutbox(writer, endpoint),
        endpoint,
        codec,
        timeout,
        supervisor.options().getJsonParser());
    this.supervisor = supervisor;
  }

  @Override
  public Supervisor supervisor() {
    return supervisor;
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
    Transaction before = transaction;
    Transaction after = Transaction.follow(before, call, isMulti());
    if (after != before) {
      transaction = after;
    }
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
    return closer.close(() -> super.closeAsync().whenComplete((done, failure) -> endTransaction()));
  }

  private void endTransaction() {
    Transaction open = transaction;
    if (open != null) {
      open.failQueued("the connection is closed");
    }
  }
}
