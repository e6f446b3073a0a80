package dev.carpool.redis.health;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.carpool.redis.ErrorReply;
import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.spi.Reply;
import java.util.List;
import java.util.concurrent.CompletionStage;

/**
 * Asks whether the server would answer a command like the unanswered one now. Its questions change
 * nothing, and are held by whatever may hold that command: a pause of writes, a long script, or a
 * frozen shard behind a proxy.
 */
final class ServingCheck {
  // No server takes this for a number or an option, so the writes below fail once they get to run.
  private static final byte[] INVALID = word("carpool-probe");
  private static final List<byte[]> PING = List.of(word("PING"));
  private static final List<byte[]> EMPTY_SCRIPT =
      List.of(word("EVAL"), word("return 0"), word("0"));

  private ServingCheck() {}

  /** Answers true if the server serves such commands, and false if it is busy or cannot tell. */
  static CompletionStage<Boolean> run(ControlConnection server, Unanswered command) {
    List<byte[]> keys =
        command.keys().isEmpty() && command.pausable() ? List.of(INVALID) : command.keys();
    CompletionStage<Boolean> serving = completedFuture(true);
    for (byte[] key : keys) {
      serving =
          serving.thenCompose(
              soFar -> soFar ? servesKey(server, key, command.pausable()) : completedFuture(false));
    }
    // A replica's READONLY, for one, is sent even in the middle of a long script.
    return serving.thenCompose(soFar ->
        soFar
            ? server.ask(PING).thenApply(pong -> ErrorReply.of(pong.error()) != ErrorReply.BUSY)
            : completedFuture(false));
  }

  private static CompletionStage<Boolean> servesKey(
      ControlConnection server, byte[] key, boolean asWrite) {
    if (!asWrite) {
      return server.ask(List.of(word("TYPE"), key)).thenApply(anyReply -> true);
    }
    return anyRuns(
        server,
        List.of(
            List.of(word("PEXPIRE"), key, INVALID),
            List.of(word("SET"), key, INVALID, INVALID),
            EMPTY_SCRIPT));
  }

  private static CompletionStage<Boolean> anyRuns(
      ControlConnection server, List<List<byte[]>> writes) {
    if (writes.isEmpty()) {
      return completedFuture(false);
    }
    return server
        .ask(writes.get(0))
        .thenCompose(reply ->
            saysNothingOfAPause(reply)
                ? anyRuns(server, writes.subList(1, writes.size()))
                : completedFuture(true));
  }

  /** These refusals come before the server looks for a pause, and the caller's write got past. */
  private static boolean saysNothingOfAPause(Reply reply) {
    String error = reply.error();
    return error != null
        && switch (ErrorReply.of(error)) {
          case NOT_PERMITTED, NOT_AUTHENTICATED, UNKNOWN_COMMAND -> true;
          default -> error.matches("(?s)(MOVED|ASK|TRYAGAIN|CLUSTERDOWN|OOM) .*");
        };
  }

  static byte[] word(String text) {
    return text.getBytes(US_ASCII);
  }
}
