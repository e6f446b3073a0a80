package dev.carpool.bench.driver;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.AbstractPipeline;
import redis.clients.jedis.AbstractTransaction;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.Response;
import redis.clients.jedis.Transaction;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.commands.JedisCommands;
import redis.clients.jedis.util.Pool;

/** The two faces of Jedis. Stock and Carpool run the very same code here. */
abstract class JedisDriver<C extends JedisCommands> implements FullDriver {

  abstract C borrow();

  abstract void release(C redis);

  abstract AbstractPipeline pipeline(C redis);

  abstract void listen(JedisPubSub subscriber, String channel);

  // GET and SET go without a lambda, whose cost would show in the fastest cells.
  @Override
  public @Nullable String get(String key) {
    C redis = borrow();
    try {
      return redis.get(key);
    } finally {
      release(redis);
    }
  }

  @Override
  public String set(String key, String value) {
    C redis = borrow();
    try {
      return redis.set(key, value);
    } finally {
      release(redis);
    }
  }

  @Override
  public List<?> mget(String[] keys) {
    return call(redis -> redis.mget(keys));
  }

  @Override
  public Map<?, ?> hgetAll(String key) {
    return call(redis -> redis.hgetAll(key));
  }

  @Override
  public Object eval(String script, String key) {
    return call(redis -> redis.eval(script, 1, key));
  }

  @Override
  public List<?> getOnOneBorrow(String[] keys) {
    return call(redis -> Arrays.stream(keys).map(redis::get).toList());
  }

  @Override
  public List<?> getPipelined(String[] keys) {
    return call(redis -> {
      List<Response<String>> replies = new ArrayList<>(keys.length);
      try (AbstractPipeline pipeline = pipeline(redis)) {
        for (String key : keys) {
          replies.add(pipeline.get(key));
        }
        pipeline.sync();
      }
      return replies.stream().map(Response::get).toList();
    });
  }

  @Override
  public Runnable subscribe(String channel, Consumer<String> listener) {
    CompletableFuture<Boolean> subscribed = new CompletableFuture<>();
    JedisPubSub subscriber =
        new JedisPubSub() {
          @Override
          public void onSubscribe(String channel, int channels) {
            subscribed.complete(true);
          }

          @Override
          public void onMessage(String channel, String message) {
            listener.accept(message);
          }
        };
    CompletableFuture<?> listening =
        CompletableFuture.runAsync(
            () -> listen(subscriber, channel), task -> new Thread(task).start());
    CompletableFuture.anyOf(subscribed, listening).join();
    return () -> {
      subscriber.unsubscribe();
      listening.join();
    };
  }

  @Override
  public void push(String queue, String job) {
    call(redis -> redis.rpush(queue, job));
  }

  @Override
  public @Nullable String pop(String queue) {
    C redis = borrow();
    try {
      List<String> popped = redis.blpop(POP_SECONDS, queue);
      return popped == null || popped.isEmpty() ? null : popped.get(1);
    } finally {
      release(redis);
    }
  }

  <T> T call(Function<C, T> commands) {
    C redis = borrow();
    try {
      return commands.apply(redis);
    } finally {
      release(redis);
    }
  }

  /** A {@code JedisPool} or {@code JedisSentinelPool}: borrow, call, close. */
  static final class OfPool extends JedisDriver<Jedis> {
    private final Pool<Jedis> pool;

    OfPool(Pool<Jedis> pool) {
      this.pool = pool;
    }

    @Override
    Jedis borrow() {
      return pool.getResource();
    }

    @Override
    void release(Jedis jedis) {
      jedis.close();
    }

    @Override
    AbstractPipeline pipeline(Jedis jedis) {
      return jedis.pipelined();
    }

    @Override
    void listen(JedisPubSub subscriber, String channel) {
      try (Jedis jedis = borrow()) {
        jedis.subscribe(subscriber, channel);
      }
    }

    @Override
    public List<?> swap(String key, String value) {
      try (Jedis jedis = borrow()) {
        jedis.watch(key);
        String old = jedis.get(key);
        Transaction transaction = jedis.multi();
        transaction.set(key, value);
        return Arrays.asList(old, List.of("OK").equals(transaction.exec()));
      }
    }

    @Override
    public void publish(String channel, String message) {
      call(jedis -> jedis.publish(channel, message));
    }

    @Override
    public void close() {
      pool.close();
    }
  }

  /** A {@code RedisClient} or its Sentinel or Cluster sibling, which borrows by itself. */
  static final class OfClient extends JedisDriver<UnifiedJedis> {
    private final UnifiedJedis client;

    OfClient(UnifiedJedis client) {
      this.client = client;
    }

    @Override
    UnifiedJedis borrow() {
      return client;
    }

    @Override
    void release(UnifiedJedis unused) {}

    @Override
    AbstractPipeline pipeline(UnifiedJedis redis) {
      return redis.pipelined();
    }

    @Override
    void listen(JedisPubSub subscriber, String channel) {
      client.subscribe(subscriber, channel);
    }

    @Override
    public List<?> swap(String key, String value) {
      try (AbstractTransaction transaction = client.transaction(false)) {
        transaction.watch(key);
        // Before MULTI, a transaction runs its commands at once.
        String old = transaction.get(key).get();
        transaction.multi();
        transaction.set(key, value);
        return Arrays.asList(old, List.of("OK").equals(transaction.exec()));
      }
    }

    @Override
    public void publish(String channel, String message) {
      client.publish(channel, message);
    }

    @Override
    public void close() {
      client.close();
    }
  }
}
