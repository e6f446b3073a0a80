package dev.carpool.redis.health;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.carpool.redis.spi.ControlConnection;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.regex.Pattern;

/**
 * Whether a server runs commands on several threads. There a slow command holds up only the
 * connections of its own thread, so an answer on another says nothing against them.
 */
final class Threading {
  private static final List<byte[]> QUESTION =
      List.of(ServingCheck.word("INFO"), ServingCheck.word("server"));
  private static final Pattern THREADED =
      Pattern.compile("(?m)^(kvrocks|dragonfly|garnet)_version:");

  private volatile boolean asked;
  private volatile boolean threaded;

  /** Returns false until the server has said otherwise. */
  boolean isThreaded() {
    return threaded;
  }

  /** Asks once, even if that fails: Twemproxy closes the connection each time. */
  CompletionStage<?> learn(ControlConnection server) {
    return asked
        ? completedFuture(null)
        : server
            .ask(QUESTION)
            .whenComplete((info, _) -> {
              threaded |= info != null && THREADED.matcher(String.valueOf(info.text())).find();
              asked = true;
            });
  }
}
