package dev.carpool.lettuce.internal.control;

import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.spi.EventConnection;
import dev.carpool.redis.spi.Reply;
import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisConnectionStateListener;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;

/** A control connection that is one of Lettuce's pub/sub connections. */
final class EventLink implements EventConnection {
  private final StatefulRedisPubSubConnection<byte[], byte[]> connection;
  private final ControlConnection control;

  EventLink(
      StatefulRedisPubSubConnection<byte[], byte[]> connection,
      ControlConnection control,
      Listener listener) {
    this.connection = connection;
    this.control = control;
    connection.addListener(
        new RedisPubSubAdapter<>() {
          @Override
          public void message(byte[] channel, byte[] message) {
            listener.onMessage(text(channel), text(message));
          }
        });
    connection.addListener(
        new RedisConnectionStateListener() {
          @Override
          public void onRedisDisconnected(RedisChannelHandler<?, ?> lost) {
            listener.onClosed();
          }
        });
  }

  private static String text(byte[] bytes) {
    return new String(bytes, StandardCharsets.UTF_8);
  }

  @Override
  public CompletionStage<Reply> ask(List<byte[]> command) {
    return control.ask(command);
  }

  @Override
  public CompletionStage<Reply> subscribe(List<String> channels) {
    byte[][] names =
        channels.stream().map(name -> name.getBytes(StandardCharsets.UTF_8)).toArray(byte[][]::new);
    return connection
        .async()
        .subscribe(names)
        .thenApply(_ -> Reply.NIL)
        .exceptionallyCompose(failure ->
            (failure instanceof CompletionException ? failure.getCause() : failure)
                    instanceof RedisCommandExecutionException refusal
                ? CompletableFuture.completedFuture(
                    Reply.ofError(String.valueOf(refusal.getMessage())))
                : CompletableFuture.failedFuture(failure));
  }

  @Override
  public void close() {
    control.close();
  }
}
