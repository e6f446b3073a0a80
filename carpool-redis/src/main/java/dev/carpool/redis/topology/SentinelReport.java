package dev.carpool.redis.topology;

import dev.carpool.redis.ErrorReply;
import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.spi.Reply;
import java.util.Map;
import java.util.concurrent.CompletionStage;

/**
 * What one Sentinel says of the primary.
 *
 * @param askedAt an instant before the Sentinel looked
 * @param epoch the number of the failover that made this primary; the highest is the latest
 */
record SentinelReport(long askedAt, Address primary, long epoch, Activity activity) {
  /** What the Sentinel is doing about the primary. */
  enum Activity {
    /** It runs no failover, or has seen the promotion. */
    AT_REST,
    /** It asks the others for leave to run a failover. */
    SEEKING_VOTES,
    /** It runs a failover, and has yet to see the promotion. */
    FAILING_OVER,
    /** An ACL hides this, and the epoch. */
    HIDDEN
  }

  /** Asks a Sentinel. Only the address is a must: an ACL may refuse the other question. */
  static CompletionStage<SentinelReport> from(ControlConnection sentinel, String name, long now) {
    // The epoch is read first, so that a new one is never paired with an old address.
    return Questions.ask(sentinel, "SENTINEL", "MASTER", name)
        .thenCompose(state ->
            // Unlike the state, this names a replica as soon as it is promoted.
            Questions.ask(sentinel, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", name)
                .thenApply(address -> of(now, address(address, name), Questions.fields(state))));
  }

  private static SentinelReport of(long askedAt, Address primary, Map<String, String> state) {
    Activity activity =
        switch (state.getOrDefault("failover-state", "")) {
          case "wait_start" -> Activity.SEEKING_VOTES;
          case "select_slave", "send_slaveof_noone", "wait_promotion" -> Activity.FAILING_OVER;
          default -> state.isEmpty() ? Activity.HIDDEN : Activity.AT_REST;
        };
    long epoch = Long.parseLong(state.getOrDefault("config-epoch", "0"));
    return new SentinelReport(askedAt, primary, epoch, activity);
  }

  private static Address address(Reply reply, String name) {
    String error = reply.error();
    if (error != null) {
      throw new Refusal(
          ErrorReply.of(error) == ErrorReply.UNKNOWN_COMMAND
              ? "it is no Sentinel, but a data node"
              : error);
    }
    String host = reply.item(0).text();
    String port = reply.item(1).text();
    if (host == null || port == null) {
      throw new Refusal("it monitors no primary named \"" + name + "\"");
    }
    return new Address(host, Integer.parseInt(port));
  }

  SentinelReport withEpoch(long inferred) {
    return new SentinelReport(askedAt, primary, inferred, activity);
  }
}
