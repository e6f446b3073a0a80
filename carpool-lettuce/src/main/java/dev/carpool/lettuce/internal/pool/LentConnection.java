package dev.carpool.lettuce.internal.pool;

import dev.carpool.lettuce.internal.call.Call;
import dev.carpool.lettuce.internal.call.Dispatcher;
import dev.carpool.lettuce.internal.call.ExactUtf8Codec;
import dev.carpool.lettuce.internal.client.Supervisor;
import io.lettuce.core.RedisChannelWriter;
import io.lettuce.core.RedisConnectionStateListener;
import io.lettuce.core.RedisReactiveCommandsImpl;
import io.lettuce.core.StatefulRedisConnectionImpl;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.push.PushListener;
import io.lettuce.core.api.reactive.RedisReactiveCommands;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.protocol.ConnectionFacade;
import io.lettuce.core.protocol.RedisCommand;
import io.lettuce.core.resource.ClientResources;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * What a borrower holds: a connection with synchronous, asynchronous and reactive APIs of its own,
 * all of which end at {@link #dispatch}. So one check sees, or refuses, every command.
 */
class LentConnection<K, V> extends StatefulRedisConnectionImpl<K, V>
    implements StatefulRedisConnection<K, V>, Dispatcher<K, V> {
  private final StatefulRedisConnection<K, V> pooled;
  private final Loan loan;
  private volatile @Nullable RedisCommands<K, V> syncApi;
  private volatile @Nullable RedisReactiveCommands<K, V> reactiveApi;

  LentConnection(StatefulRedisConnection<K, V> pooled, Loan loan) {
    super(
        new NoWriter(pooled.getResources()),
        null,
        ExactUtf8Codec.inPlaceOf(pooled.getCodec()),
        pooled.getTimeout(),
        loan.supervisor().options().getJsonParser());
    this.pooled = pooled;
    this.loan = loan;
    setOptions(loan.supervisor().options());
  }

  // Lettuce's constructor asks for every API, and most borrowers use one. A race makes two, which
  // is harmless.

  @Override
  @SuppressWarnings("NullAway") // Only the getter below reads it.
  protected RedisCommands<K, V> newRedisSyncCommandsImpl() {
    return null;
  }

  @Override
  public RedisCommands<K, V> sync() {
    RedisCommands<K, V> api = syncApi;
    if (api == null) {
      api = super.newRedisSyncCommandsImpl();
      syncApi = api;
    }
    return api;
  }

  @Override
  @Deprecated
  @SuppressWarnings({"NullAway", "InlineMeSuggester"}) // Only the getter below reads it.
  protected RedisReactiveCommandsImpl<K, V> newRedisReactiveCommandsImpl() {
    return null;
  }

  @Override
  @Deprecated
  public RedisReactiveCommands<K, V> reactive() {
    RedisReactiveCommands<K, V> api = reactiveApi;
    if (api == null) {
      api = super.newRedisReactiveCommandsImpl();
      reactiveApi = api;
    }
    return api;
  }

  @Override
  public RedisCodec<K, V> getCodec() {
    return ExactUtf8Codec.original(super.getCodec());
  }

  @Override
  public Supervisor supervisor() {
    return loan.supervisor();
  }

  Loan loan() {
    return loan;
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
    loan.send(pooled, command, call);
  }

  @Override
  public boolean isMulti() {
    return !loan.hasEnded() && pooled.isMulti();
  }

  @Override
  public boolean isOpen() {
    return !loan.hasEnded() && pooled.isOpen();
  }

  @Override
  public boolean isClosed() {
    return loan.hasEnded();
  }

  @Override
  public void setAutoFlushCommands(boolean on) {
    loan.setAutoFlush(pooled, on);
  }

  @Override
  public void flushCommands() {
    loan.flush(pooled);
  }

  @Override
  public void addListener(PushListener listener) {
    loan.change(
        List.of(pooled, listener),
        () -> pooled.addListener(listener),
        () -> pooled.removeListener(listener));
  }

  @Override
  public void removeListener(PushListener listener) {
    pooled.removeListener(listener);
  }

  @Override
  public void addListener(RedisConnectionStateListener listener) {
    loan.change(
        List.of(pooled, listener),
        () -> pooled.addListener(listener),
        () -> pooled.removeListener(listener));
  }

  @Override
  public void removeListener(RedisConnectionStateListener listener) {
    pooled.removeListener(listener);
  }

  @Override
  public void close() {
    var _ = closeAsync();
  }

  @Override
  public CompletableFuture<Void> closeAsync() {
    return loan.end();
  }

  /** Stands where Lettuce wants a writer. Whoever wrote to the real one would pass the loan by. */
  private record NoWriter(ClientResources getClientResources) implements RedisChannelWriter {
    @Override
    public <K, V, T> RedisCommand<K, V, T> write(RedisCommand<K, V, T> command) {
      throw refusal();
    }

    @Override
    public <K, V> Collection<RedisCommand<K, V, ?>> write(
        Collection<? extends RedisCommand<K, V, ?>> commands) {
      throw refusal();
    }

    @Override
    public void setAutoFlushCommands(boolean on) {
      throw refusal();
    }

    @Override
    public void flushCommands() {
      throw refusal();
    }

    @Override
    public CompletableFuture<Void> closeAsync() {
      throw refusal();
    }

    @Override
    public void close() {
      throw refusal();
    }

    @Override
    public void setConnectionFacade(ConnectionFacade connection) {
      // There is no socket to tell it of.
    }

    private static UnsupportedOperationException refusal() {
      return new UnsupportedOperationException("Use the borrowed connection, not its writer");
    }
  }
}
