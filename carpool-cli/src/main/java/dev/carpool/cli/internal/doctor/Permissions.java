package dev.carpool.cli.internal.doctor;

import static java.util.stream.Collectors.joining;

import dev.carpool.cli.internal.server.Finding;
import dev.carpool.cli.internal.server.Probe;
import dev.carpool.redis.ErrorReply;
import java.util.List;
import redis.clients.jedis.Protocol.Command;

/** Tries the commands that Carpool sends of its own accord. It works without any of them. */
final class Permissions {
  private record Use(String rule, String cost, Command command, List<String> arguments) {}

  private static final List<Use> USES =
      List.of(
          new Use(
              "+ping",
              "each check of a connection counts as an error on the server",
              Command.PING,
              List.of()),
          new Use(
              "+client|info",
              "a black hole under a blocking command lasts until its timeout",
              Command.CLIENT,
              List.of("INFO")),
          new Use(
              "+client|list",
              "a black hole under a blocking command lasts until its timeout",
              Command.CLIENT,
              List.of("LIST", "ID", "1")),
          new Use(
              "+command|info",
              "a module's command costs a connection, unless you declare it",
              Command.COMMAND,
              List.of("INFO", "GET")),
          new Use(
              "+role",
              "a demoted primary is noticed only when it refuses a write",
              Command.ROLE,
              List.of()));

  private Permissions() {}

  static Finding check(Probe probe) {
    List<Use> denied = USES.stream().filter(use -> isDenied(probe, use)).toList();
    if (denied.isEmpty()) {
      return Finding.ok("commands", "all that Carpool uses are allowed");
    }
    return Finding.warn(
        "commands",
        denied.stream()
            .map(use -> "without " + use.rule().substring(1) + ", " + use.cost())
            .collect(joining("; ")),
        "Allow this user "
            + denied.stream().map(Use::rule).collect(joining(" "))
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
