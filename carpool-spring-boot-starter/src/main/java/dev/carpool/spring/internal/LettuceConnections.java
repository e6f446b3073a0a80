package dev.carpool.spring.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/** What the starter does with a Lettuce connection of any topology. Nothing here waits. */
final class LettuceConnections {
  private LettuceConnections() {}

  /** Sends a PING. The future succeeds on any reply, an error too. */
  static CompletableFuture<String> ping(StatefulConnection<?, ?> connection) {
    CompletableFuture<String> pong =
        CompletableFuture.completedFuture(connection).thenCompose(LettuceConnections::sendPing);
    Duration timeout = connection.getTimeout();
    // The command has no deadline if the user has turned TimeoutOptions off.
    return (timeout.isPositive()
            ? pong.orTimeout(MILLISECONDS.convert(timeout), MILLISECONDS)
            : pong)
        .exceptionallyCompose(failure ->
            failure.getCause() instanceof RedisCommandExecutionException
                ? CompletableFuture.completedFuture("")
                : CompletableFuture.failedFuture(failure));
  }

  private static CompletionStage<String> sendPing(StatefulConnection<?, ?> connection) {
    return connection instanceof StatefulRedisClusterConnection<?, ?> cluster
        ? cluster.async().ping()
        : ((StatefulRedisConnection<?, ?>) connection).async().ping();
  }

  /** Closes once the commands issued so far have been answered. */
  static void closeAfterReplies(StatefulConnection<?, ?> connection) {
    var answered = connection.isOpen() ? ping(connection) : CompletableFuture.completedFuture("");
    var _ = answered.exceptionally(_ -> "").thenCompose(_ -> connection.closeAsync());
  }
}
