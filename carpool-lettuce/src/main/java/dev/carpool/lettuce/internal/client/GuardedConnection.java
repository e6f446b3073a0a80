package dev.carpool.lettuce.internal.client;

import dev.carpool.lettuce.internal.call.Call;
import dev.carpool.lettuce.internal.call.Dispatcher;
import dev.carpool.lettuce.internal.call.ExactUtf8Codec;
import dev.carpool.lettuce.internal.call.Transaction;
import dev.carpool.lettuce.internal.time.EventLoops;
import io.lettuce.core.CommandListenerWriter;
import io.lettuce.core.RedisChannelWriter;
import io.lettuce.core.StatefulRedisConnectionImpl;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.protocol.PushHandler;
import io.lettuce.core.protocol.RedisCommand;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Lettuce's connection to one server, alone or as a node, with an outbox before its socket. It
 * names its interface again, since Lettuce's own pools proxy only those that the class itself
 * names.
 */
final class GuardedConnection<K, V> extends StatefulRedisConnectionImpl<K, V>
    implements StatefulRedisConnection<K, V>, Dispatcher<K, V>, ClientOwner {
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
        withOutbox(supervisor, writer, endpoint),
        endpoint,
        ExactUtf8Codec.inPlaceOf(codec),
        timeout,
        supervisor.options().getJsonParser());
    this.supervisor = supervisor;
  }

  /** Command listeners stay above the outbox, so that they run on the caller's thread. */
  private static RedisChannelWriter withOutbox(
      Supervisor supervisor, RedisChannelWriter writer, PushHandler endpoint) {
    return writer instanceof CommandListenerWriter listening
        ? new CommandListenerWriter(
            supervisor.roster().newOutbox(listening.getDelegate(), endpoint),
            supervisor.commandListeners())
        : supervisor.roster().newOutbox(writer, endpoint);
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
  public <T> RedisCommand<K, V, T> dispatch(RedisCommand<K, V, T> command) {
    return dispatchAsCall(command);
  }

  /** The commands leave as one block, so that no other thread's come between. */
  @Override
  public Collection<RedisCommand<K, V, ?>> dispatch(
      Collection<? extends RedisCommand<K, V, ?>> commands) {
    if (commands.stream().anyMatch(command -> Call.within(command) != null)) {
      return dispatchAsCalls(commands);
    }
    // Each is replaced by its call on the way.
    List<RedisCommand<K, V, ?>> block = new ArrayList<>(commands);
    try {
      super.dispatch(block);
    } catch (RuntimeException refused) {
      block.forEach(command -> command.completeExceptionally(refused));
      throw refused;
    }
    for (RedisCommand<K, V, ?> command : block) {
      if (command instanceof Call<K, V, ?> call) {
        call.deadline().start();
      }
    }
    return block;
  }

  /** A command can become a call only once Lettuce has seen those before it, such as MULTI. */
  @Override
  @SuppressWarnings("unchecked") // The list is the one that dispatch has made.
  protected Collection<RedisCommand<K, V, ?>> preProcessCommands(
      Collection<? extends RedisCommand<K, V, ?>> commands) {
    List<RedisCommand<K, V, ?>> prepared = new ArrayList<>(commands.size());
    for (var each = ((List<RedisCommand<K, V, ?>>) commands).listIterator(); each.hasNext(); ) {
      Call<K, V, ?> call = newCall(each.next());
      if (call != null) {
        each.set(call);
        follow(call);
        prepared.add(preProcessCommand(call));
      }
    }
    return prepared;
  }

  @Override
  public <T> void send(RedisCommand<K, V, T> command, Call<?, ?, ?> call) {
    follow(call);
    super.dispatch(command);
  }

  private void follow(Call<?, ?, ?> call) {
    Transaction before = transaction;
    Transaction after = Transaction.follow(before, call, isMulti());
    if (!Objects.equals(after, before)) {
      transaction = after;
    }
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
