package dev.carpool.comparison.app;

import static dev.carpool.launcher.ReservedPort.HOST;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.carpool.Carpool;
import dev.carpool.comparison.app.Settings.Topology;
import dev.carpool.lettuce.CarpoolClient;
import dev.carpool.lettuce.LettuceCarpool;
import dev.carpool.testing.SentinelGroup;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.KeyValue;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import io.lettuce.core.cluster.api.sync.RedisClusterCommands;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.ValueOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.ProtocolKeyword;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.lettuce.core.support.ConnectionPoolSupport;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.commons.pool2.impl.GenericObjectPool;
import org.jspecify.annotations.Nullable;

/** One shared connection, a pool for transactions and blocking commands, and subscribers. */
final class LettuceApplication implements Application {
  private final StatefulConnection<String, String> shared;
  private final Callable<? extends StatefulConnection<String, String>> borrow;
  private final Supplier<StatefulRedisPubSubConnection<String, String>> connectPubSub;
  private final Runnable shutdown;

  private LettuceApplication(
      StatefulConnection<String, String> shared,
      Callable<? extends StatefulConnection<String, String>> borrow,
      Supplier<StatefulRedisPubSubConnection<String, String>> connectPubSub,
      Runnable shutdown) {
    this.shared = shared;
    this.borrow = borrow;
    this.connectPubSub = connectPubSub;
    this.shutdown = shutdown;
  }

  static LettuceApplication open(Side side, Settings settings) {
    List<RedisURI> uris = uris(settings);
    if (settings.isCluster()) {
      if (side == Side.STOCK) {
        var client = RedisClusterClient.create(uris);
        return stock(client::connect, client::connectPubSub, client::shutdown);
      }
      var client = CarpoolClient.cluster(uris, ClusterClientOptions.create(), null);
      return carpool(
          LettuceCarpool.cluster(uris, StringCodec.UTF8),
          client.lettuce()::connectPubSub,
          client::close);
    }
    if (side == Side.STOCK) {
      var client = RedisClient.create(uris.getFirst());
      return stock(client::connect, client::connectPubSub, client::shutdown);
    }
    var client = CarpoolClient.of(uris.getFirst(), ClientOptions.create(), null);
    return carpool(
        LettuceCarpool.of(uris.getFirst()), client.lettuce()::connectPubSub, client::close);
  }

  private static LettuceApplication stock(
      Supplier<StatefulConnection<String, String>> connect,
      Supplier<StatefulRedisPubSubConnection<String, String>> connectPubSub,
      Runnable shutdown) {
    GenericObjectPool<StatefulConnection<String, String>> pool =
        ConnectionPoolSupport.createGenericObjectPool(connect, Side.STOCK.poolConfig());
    return new LettuceApplication(
        connect.get(),
        pool::borrowObject,
        connectPubSub,
        () -> {
          pool.close();
          shutdown.run();
        });
  }

  private static LettuceApplication carpool(
      LettuceCarpool<? extends StatefulConnection<String, String>> builder,
      Supplier<StatefulRedisPubSubConnection<String, String>> connectPubSub,
      Runnable shutdown) {
    StatefulConnection<String, String> shared = builder.shared();
    Carpool<? extends StatefulConnection<String, String>> pool =
        builder.config(Side.CARPOOL.poolConfig()).pool();
    return new LettuceApplication(
        shared,
        () -> pool.borrow().get(),
        connectPubSub,
        () -> {
          shared.close();
          pool.close();
          shutdown.run();
        });
  }

  private static List<RedisURI> uris(Settings settings) {
    if (settings.topology() == Topology.SENTINEL) {
      RedisURI.Builder uri = RedisURI.builder().withSentinelMasterId(SentinelGroup.NAME);
      settings.ports().forEach(port -> uri.withSentinel(HOST, port));
      return List.of(complete(uri, settings));
    }
    return settings.ports().stream()
        .map(port -> complete(RedisURI.Builder.redis(HOST, port), settings))
        .toList();
  }

  private static RedisURI complete(RedisURI.Builder uri, Settings settings) {
    if (settings.login() != null) {
      uri.withAuthentication(settings.login().user(), settings.login().password());
    }
    if (settings.timeout() != null) {
      uri.withTimeout(settings.timeout());
    }
    return uri.withDatabase(settings.database()).build();
  }

  @Override
  public @Nullable String get(String key) {
    return sync(shared).get(key);
  }

  @Override
  public void set(String key, String value) {
    sync(shared).set(key, value);
  }

  @Override
  public void increment(String key, String field) {
    sync(shared).hincrby(key, field, 1);
  }

  @Override
  public void incrementInTransaction(String key, String field) {
    boolean discarded =
        borrowing(connection -> {
          var redis = (RedisCommands<String, String>) sync(connection);
          redis.watch(key + ":watched");
          redis.multi();
          redis.hincrby(key, field, 1);
          return redis.exec().wasDiscarded();
        });
    if (discarded) {
      throw new IllegalStateException("EXEC was aborted");
    }
  }

  @Override
  public List<String> getAll(List<String> keys) {
    RedisClusterAsyncCommands<String, String> redis =
        shared instanceof StatefulRedisClusterConnection<String, String> cluster
            ? cluster.async()
            : ((StatefulRedisConnection<String, String>) shared).async();
    List<CompletableFuture<String>> replies =
        keys.stream().map(key -> redis.get(key).toCompletableFuture()).toList();
    return replies.stream().map(CompletableFuture::join).toList();
  }

  @Override
  public String custom(String command, String key, String... arguments) {
    var words = new CommandArgs<>(StringCodec.UTF8).addKey(key).addValues(arguments);
    return sync(shared).dispatch(new Keyword(command), new ValueOutput<>(StringCodec.UTF8), words);
  }

  @Override
  public @Nullable String pop(String key, int seconds) {
    KeyValue<String, String> popped = borrowing(connection -> sync(connection).blpop(seconds, key));
    return popped == null ? null : popped.getValue();
  }

  @Override
  public void subscribe(String channel, Consumer<String> listener) {
    StatefulRedisPubSubConnection<String, String> connection = connectPubSub.get();
    connection.addListener(
        new RedisPubSubAdapter<>() {
          @Override
          public void message(String from, String message) {
            listener.accept(message);
          }
        });
    connection.sync().subscribe(channel);
  }

  @Override
  public void close() {
    shutdown.run();
  }

  private <T> T borrowing(Function<StatefulConnection<String, String>, T> task) {
    try (StatefulConnection<String, String> connection = borrow.call()) {
      return task.apply(connection);
    } catch (RuntimeException e) {
      throw e;
    } catch (Exception e) {
      throw new IllegalStateException("The pool lent no connection", e);
    }
  }

  private static RedisClusterCommands<String, String> sync(
      StatefulConnection<String, String> connection) {
    return connection instanceof StatefulRedisClusterConnection<String, String> cluster
        ? cluster.sync()
        : ((StatefulRedisConnection<String, String>) connection).sync();
  }

  private record Keyword(String word) implements ProtocolKeyword {
    @Override
    public byte[] getBytes() {
      return word.getBytes(UTF_8);
    }

    @Override
    public String toString() {
      return word;
    }
  }
}
