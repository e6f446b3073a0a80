package dev.carpool.bench.driver;

import io.lettuce.core.KeyValue;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import io.lettuce.core.cluster.api.sync.RedisClusterCommands;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Lettuce as its manual advises: plain commands on the shared connection if there is one, and a
 * pooled connection for whatever must be alone on it.
 *
 * @param pool lends a connection that returns on close
 */
record LettuceDriver(
    @Nullable StatefulConnection<String, String> shared,
    Supplier<? extends StatefulConnection<String, String>> pool,
    Supplier<? extends StatefulRedisPubSubConnection<String, String>> subscribers,
    Runnable shutdown)
    implements FullDriver {

  @Override
  public @Nullable String get(String key) {
    return call(redis -> redis.get(key));
  }

  @Override
  public String set(String key, String value) {
    return call(redis -> redis.set(key, value));
  }

  @Override
  public List<?> mget(String[] keys) {
    return call(redis -> redis.mget(keys)).stream().map(KeyValue::getValue).toList();
  }

  @Override
  public Map<?, ?> hgetAll(String key) {
    return call(redis -> redis.hgetall(key));
  }

  @Override
  public Object eval(String script, String key) {
    return call(redis -> redis.<String>eval(script, ScriptOutputType.VALUE, key));
  }

  @Override
  public List<?> getOnOneBorrow(String[] keys) {
    return call(redis -> Arrays.stream(keys).map(redis::get).toList());
  }

  @Override
  public List<?> getPipelined(String[] keys) {
    try (StatefulConnection<String, String> connection = pool.get()) {
      RedisClusterAsyncCommands<String, String> redis =
          connection instanceof StatefulRedisConnection<String, String> standalone
              ? standalone.async()
              : ((StatefulRedisClusterConnection<String, String>) connection).async();
      connection.setAutoFlushCommands(false);
      List<RedisFuture<String>> replies = Arrays.stream(keys).map(redis::get).toList();
      connection.flushCommands();
      connection.setAutoFlushCommands(true);
      // A server's replies come in order, so waiting for the last saves a wake-up for each of the
      // others.
      replies.get(keys.length - 1).toCompletableFuture().join();
      return replies.stream().map(reply -> reply.toCompletableFuture().join()).toList();
    }
  }

  @Override
  public List<?> swap(String key, String value) {
    try (var connection = (StatefulRedisConnection<String, String>) pool.get()) {
      RedisCommands<String, String> redis = connection.sync();
      redis.watch(key);
      String old = redis.get(key);
      redis.multi();
      redis.set(key, value);
      return Arrays.asList(old, List.of("OK").equals(redis.exec().stream().toList()));
    }
  }

  @Override
  public void publish(String channel, String message) {
    call(redis -> redis.publish(channel, message));
  }

  @Override
  public Runnable subscribe(String channel, Consumer<String> listener) {
    StatefulRedisPubSubConnection<String, String> connection = subscribers.get();
    connection.addListener(
        new RedisPubSubAdapter<>() {
          @Override
          public void message(String channel, String message) {
            listener.accept(message);
          }
        });
    connection.sync().subscribe(channel);
    return connection::close;
  }

  @Override
  public void push(String queue, String job) {
    call(redis -> redis.rpush(queue, job));
  }

  @Override
  public @Nullable String pop(String queue) {
    try (StatefulConnection<String, String> connection = pool.get()) {
      KeyValue<String, String> popped = commands(connection).blpop(POP_SECONDS, queue);
      return popped == null ? null : popped.getValue();
    }
  }

  @Override
  public void close() {
    if (shared != null) {
      shared.close();
    }
    shutdown.run();
  }

  private <T> T call(Function<RedisClusterCommands<String, String>, T> command) {
    if (shared != null) {
      return command.apply(commands(shared));
    }
    try (StatefulConnection<String, String> connection = pool.get()) {
      return command.apply(commands(connection));
    }
  }

  private static RedisClusterCommands<String, String> commands(
      StatefulConnection<String, String> connection) {
    return connection instanceof StatefulRedisConnection<String, String> standalone
        ? standalone.sync()
        : ((StatefulRedisClusterConnection<String, String>) connection).sync();
  }
}
