package dev.carpool.comparison.app;

import static dev.carpool.launcher.ReservedPort.HOST;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;

import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.AbstractPipeline;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.Response;
import redis.clients.jedis.commands.JedisCommands;

/** What the applications on a pool and on a client have in common. */
abstract class JedisApplication implements Application {
  abstract <T> T call(Function<JedisCommands, T> command);

  @Override
  public @Nullable String get(String key) {
    return call(redis -> redis.get(key));
  }

  @Override
  public void set(String key, String value) {
    call(redis -> redis.set(key, value));
  }

  @Override
  public void increment(String key, String field) {
    call(redis -> redis.hincrBy(key, field, 1));
  }

  @Override
  public @Nullable String pop(String key, int seconds) {
    List<String> popped = call(redis -> redis.blpop(seconds, key));
    return popped == null ? null : popped.getLast();
  }

  static List<String> getAll(AbstractPipeline pipeline, List<String> keys) {
    try (pipeline) {
      List<Response<String>> replies = keys.stream().map(pipeline::get).toList();
      pipeline.sync();
      return replies.stream().map(Response::get).toList();
    }
  }

  static CommandArguments arguments(String command, String key, String... rest) {
    return new CommandArguments(() -> command.getBytes(UTF_8)).key(key).addObjects(List.of(rest));
  }

  static JedisPubSub forwardingTo(Consumer<String> listener) {
    return new JedisPubSub() {
      @Override
      public void onMessage(String channel, String message) {
        listener.accept(message);
      }
    };
  }

  static Set<HostAndPort> addresses(Settings settings) {
    return settings.ports().stream().map(port -> new HostAndPort(HOST, port)).collect(toSet());
  }

  static JedisClientConfig clientConfig(Settings settings) {
    var config = DefaultJedisClientConfig.builder().database(settings.database());
    if (settings.login() != null) {
      config.user(settings.login().user()).password(settings.login().password());
    }
    if (settings.timeout() != null) {
      config.socketTimeoutMillis((int) settings.timeout().toMillis());
    }
    return config.build();
  }
}
