package dev.carpool.lettuce.internal.pool;

import dev.carpool.lettuce.internal.call.Call;
import dev.carpool.lettuce.internal.call.Dispatcher;
import dev.carpool.lettuce.internal.call.ExactUtf8Codec;
import dev.carpool.lettuce.internal.client.GuardedClusterConnection;
import dev.carpool.lettuce.internal.client.Supervisor;
import io.lettuce.core.ReadFrom;
import io.lettuce.core.RedisChannelWriter;
import io.lettuce.core.RedisConnectionStateListener;
import io.lettuce.core.RedisException;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.RedisAdvancedClusterAsyncCommandsImpl;
import io.lettuce.core.cluster.RedisAdvancedClusterReactiveCommandsImpl;
import io.lettuce.core.cluster.StatefulRedisClusterConnectionImpl;
import io.lettuce.core.cluster.api.NodeSelectionSupport;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.cluster.api.async.AsyncNodeSelection;
import io.lettuce.core.cluster.api.push.RedisClusterPushListener;
import io.lettuce.core.cluster.api.reactive.RedisAdvancedClusterReactiveCommands;
import io.lettuce.core.cluster.api.sync.RedisAdvancedClusterCommands;
import io.lettuce.core.cluster.models.partitions.Partitions;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.protocol.ConnectionIntent;
import io.lettuce.core.protocol.RedisCommand;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What the borrower of a cluster connection holds. The connections to single nodes that it hands
 * out belong to the same loan. Lettuce's node selections cannot, so using one costs the connection.
 */
final class LentClusterConnection<K, V> extends StatefulRedisClusterConnectionImpl<K, V>
    implements StatefulRedisClusterConnection<K, V>, Dispatcher<K, V> {
  private final GuardedClusterConnection<K, V> pooled;
  private final Loan loan;
  private volatile @Nullable RedisAdvancedClusterCommands<K, V> syncApi;
  private volatile @Nullable RedisAdvancedClusterReactiveCommands<K, V> reactiveApi;

  LentClusterConnection(GuardedClusterConnection<K, V> pooled, Loan loan) {
    super(
        pooled.getChannelWriter(),
        pooled.pushHandler(),
        ExactUtf8Codec.inPlaceOf(pooled.getCodec()),
        pooled.getTimeout(),
        loan.supervisor().options().getJsonParser());
    // Lettuce's cluster commands need the real writer, which the constructor has just taken over.
    pooled.getChannelWriter().setConnectionFacade(pooled);
    this.pooled = pooled;
    this.loan = loan;
    setOptions(loan.supervisor().options());
  }

  @Override
  protected RedisAdvancedClusterAsyncCommandsImpl<K, V> newRedisAdvancedClusterAsyncCommandsImpl() {
    return new RedisAdvancedClusterAsyncCommandsImpl<>(
        (StatefulRedisClusterConnection<K, V>) this, codec, parser) {
      @Override
      protected AsyncNodeSelection<K, V> nodes(
          Predicate<RedisClusterNode> predicate, ConnectionIntent intent, boolean dynamic) {
        spoil();
        return super.nodes(predicate, intent, dynamic);
      }
    };
  }

  /**
   * Lettuce's handler for a cluster lists every method of the API when it is made, so it is made
   * only for what the plain handler cannot do, which is to reach single nodes.
   */
  @Override
  protected InvocationHandler syncInvocationHandler() {
    InvocationHandler plain =
        Proxy.getInvocationHandler(syncHandler(async(), RedisAdvancedClusterCommands.class));
    return (proxy, method, arguments) -> {
      boolean selects = NodeSelectionSupport.class.isAssignableFrom(method.getReturnType());
      if (selects) {
        spoil();
      }
      if (method.isDefault()) {
        return InvocationHandler.invokeDefault(proxy, method, arguments);
      }
      boolean reachesNodes = selects || method.getName().equals("getConnection");
      return (reachesNodes ? super.syncInvocationHandler() : plain)
          .invoke(proxy, method, arguments);
    };
  }

  private void spoil() {
    loan.spoil();
    requireLoan();
  }

  private GuardedClusterConnection<K, V> requireLoan() {
    if (loan.hasEnded()) {
      throw new RedisException("The connection has been returned to the pool");
    }
    return pooled;
  }

  // Lettuce's constructor asks for every API, and most borrowers use one. A race makes two, which
  // is harmless.

  @Override
  @SuppressWarnings("NullAway") // Only the getter below reads it.
  protected RedisAdvancedClusterCommands<K, V> newRedisAdvancedClusterCommandsImpl() {
    return null;
  }

  @Override
  public RedisAdvancedClusterCommands<K, V> sync() {
    RedisAdvancedClusterCommands<K, V> api = syncApi;
    if (api == null) {
      api = super.newRedisAdvancedClusterCommandsImpl();
      syncApi = api;
    }
    return api;
  }

  @Override
  @Deprecated
  @SuppressWarnings({"NullAway", "InlineMeSuggester"}) // Only the getter below reads it.
  protected RedisAdvancedClusterReactiveCommandsImpl<K, V>
      newRedisAdvancedClusterReactiveCommandsImpl() {
    return null;
  }

  @Override
  @Deprecated
  public RedisAdvancedClusterReactiveCommands<K, V> reactive() {
    RedisAdvancedClusterReactiveCommands<K, V> api = reactiveApi;
    if (api == null) {
      api = super.newRedisAdvancedClusterReactiveCommandsImpl();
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
    loan.send(pooled, command, call);
  }

  /** Lettuce's commands for many nodes come by here. */
  @Override
  public RedisChannelWriter getChannelWriter() {
    return requireLoan().getChannelWriter();
  }

  @Override
  public StatefulRedisConnection<K, V> getConnection(String nodeId, ConnectionIntent intent) {
    return lend(requireLoan().getConnection(nodeId, intent));
  }

  @Override
  public StatefulRedisConnection<K, V> getConnection(
      String host, int port, ConnectionIntent intent) {
    return lend(requireLoan().getConnection(host, port, intent));
  }

  @Override
  public CompletableFuture<StatefulRedisConnection<K, V>> getConnectionAsync(
      String nodeId, ConnectionIntent intent) {
    return requireLoan().getConnectionAsync(nodeId, intent).thenApply(this::lend);
  }

  @Override
  public CompletableFuture<StatefulRedisConnection<K, V>> getConnectionAsync(
      String host, int port, ConnectionIntent intent) {
    return requireLoan().getConnectionAsync(host, port, intent).thenApply(this::lend);
  }

  private StatefulRedisConnection<K, V> lend(StatefulRedisConnection<K, V> node) {
    return new LentConnection<>(node, loan);
  }

  @Override
  public Partitions getPartitions() {
    return pooled.getPartitions();
  }

  @Override
  public void setReadFrom(ReadFrom readFrom) {
    ReadFrom before = pooled.getReadFrom();
    loan.change(
        ReadFrom.class, () -> pooled.setReadFrom(readFrom), () -> pooled.setReadFrom(before));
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
  public void addListener(RedisClusterPushListener listener) {
    loan.change(
        List.of(pooled, listener),
        () -> pooled.addListener(listener),
        () -> pooled.removeListener(listener));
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
}
