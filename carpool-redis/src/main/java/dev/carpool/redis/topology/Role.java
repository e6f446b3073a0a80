package dev.carpool.redis.topology;

import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.spi.Reply;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a server says it is. */
public enum Role {
  /** It takes writes. */
  PRIMARY,
  /** It copies another server. */
  REPLICA,
  /** It did not say. */
  UNKNOWN;

  /** Asks on a new connection. A server that is out of reach is {@link #UNKNOWN}. */
  public static CompletionStage<Role> at(ControlConnection.Connector server) {
    return Questions.askOnce(server, Role::behind).exceptionally(_ -> UNKNOWN);
  }

  /**
   * HELLO comes first, since every user may send it. It names the protocol: a bare one is an error
   * on Redis 6.0. The other two are for servers that lack it.
   */
  static CompletionStage<Role> behind(ControlConnection server) {
    return Questions.ask(server, "HELLO", "2")
        .thenApply(hello -> named(Questions.fields(hello).get("role")))
        .thenCompose(role ->
            role.or(() -> Questions.ask(server, "ROLE").thenApply(r -> named(r.item(0).text()))))
        .thenCompose(role ->
            role.or(() -> Questions.ask(server, "INFO", "replication").thenApply(Role::inInfo)))
        // A proxy closes the connection on a command that it lacks.
        .exceptionally(_ -> UNKNOWN);
  }

  private CompletionStage<Role> or(Supplier<CompletionStage<Role>> nextQuestion) {
    return this == UNKNOWN ? nextQuestion.get() : CompletableFuture.completedFuture(this);
  }

  private static Role inInfo(Reply info) {
    return String.valueOf(info.text())
        .lines()
        .filter(line -> line.startsWith("role:"))
        .map(line -> named(line.substring("role:".length())))
        .findFirst()
        .orElse(UNKNOWN);
  }

  private static Role named(@Nullable String name) {
    return switch (name) {
      case "master", "primary" -> PRIMARY;
      case "replica", "slave" -> REPLICA;
      case null, default -> UNKNOWN;
    };
  }
}
