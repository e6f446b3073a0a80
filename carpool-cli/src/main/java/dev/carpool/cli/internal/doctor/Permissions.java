package dev.carpool.cli.internal.doctor;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.mapping;

import dev.carpool.cli.internal.server.Finding;
import dev.carpool.cli.internal.server.Probe;
import dev.carpool.redis.ErrorReply;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import redis.clients.jedis.Protocol.Command;

/** Tries the commands that Carpool sends of its own accord. It works without any of them. */
final class Permissions {
  private static final String ERRORS =
      "each check of a connection counts as an error on the server";
  private static final String BLACK_HOLE =
      "a black hole under a blocking command lasts until its timeout";
  private static final String MODULES =
      "a module's command costs a connection, unless you declare it";
  private static final String BATCHES =
      "Jedis's reads and writes share no round trip with each other";
  private static final String WAIT = "WAIT answers 0 for the writes of a socket that was lost";

  private record Use(String rule, String cost, Command command, List<String> arguments) {
    Use(String rule, String cost, Command command, String... arguments) {
      this(rule, cost, command, List.of(arguments));
    }
  }

  private static final List<Use> USES =
      List.of(
          new Use("ping", ERRORS, Command.PING),
          new Use("client|info", BLACK_HOLE, Command.CLIENT, "INFO"),
          new Use("client|list", BLACK_HOLE, Command.CLIENT, "LIST", "ID", "1"),
          new Use("command|info", MODULES, Command.COMMAND, "INFO", "GET"),
          new Use("config|get", BATCHES, Command.CONFIG, "GET", "client-output-buffer-limit"),
          new Use("info", WAIT, Command.INFO, "server"),
          new Use("role", WAIT, Command.ROLE));

  private Permissions() {}

  static Finding check(Probe probe) {
    List<Use> denied = USES.stream().filter(use -> isDenied(probe, use)).toList();
    if (denied.isEmpty()) {
      return Finding.ok("commands", "all that Carpool uses are allowed");
    }
    Map<String, String> rulesByCost =
        denied.stream()
            .collect(
                groupingBy(Use::cost, LinkedHashMap::new, mapping(Use::rule, joining(" and "))));
    return Finding.warn(
        "commands",
        rulesByCost.entrySet().stream()
            .map(cost -> "without " + cost.getValue() + ", " + cost.getKey())
            .collect(joining("; ")),
        "If that matters, allow this user "
            + denied.stream().map(use -> "+" + use.rule()).collect(joining(" "))
            + ", and rename none of them.");
  }

  private static boolean isDenied(Probe probe, Use use) {
    return probe
        .refusal(use.command(), use.arguments().toArray(String[]::new))
        .map(ErrorReply::of)
        .filter(error -> error == ErrorReply.NOT_PERMITTED || error == ErrorReply.UNKNOWN_COMMAND)
        .isPresent();
  }
}
