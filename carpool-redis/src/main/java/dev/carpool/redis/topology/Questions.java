package dev.carpool.redis.topology;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.spi.Reply;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.stream.Stream;

/** Puts questions to control connections, and reads their replies and failures. */
final class Questions {
  private Questions() {}

  static CompletionStage<Reply> ask(ControlConnection server, String... command) {
    return server.ask(Stream.of(command).map(word -> word.getBytes(UTF_8)).toList());
  }

  /** Asks on a new connection, which is closed afterwards. Nothing is thrown. */
  static <T> CompletionStage<T> askOnce(
      ControlConnection.Connector connector,
      Function<ControlConnection, CompletionStage<T>> question) {
    return CompletableFuture.completedFuture(connector)
        .thenCompose(ControlConnection.Connector::connect)
        .thenCompose(server ->
            CompletableFuture.completedFuture(server)
                .thenCompose(question)
                .whenComplete((_, _) -> server.close()));
  }

  /** Returns the entries of a map whose values are text; none for any other reply. */
  static Map<String, String> fields(Reply reply) {
    Map<String, String> fields = new HashMap<>();
    for (int i = 0; i < reply.items().size(); i += 2) {
      String name = reply.item(i).text();
      String value = reply.item(i + 1).text();
      if (name != null && value != null) {
        fields.put(name, value);
      }
    }
    return fields;
  }

  static Throwable unwrap(Throwable failure) {
    return failure instanceof CompletionException && failure.getCause() != null
        ? unwrap(failure.getCause())
        : failure;
  }
}
