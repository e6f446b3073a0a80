package dev.carpool.cli.internal.server;

import static java.util.stream.Collectors.toMap;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The fields of INFO. A server may withhold any of them. */
public record ServerInfo(Map<String, String> fields) {

  /** Reads lines of {@code name:value}. */
  public static ServerInfo parse(String reply) {
    return split(reply.lines(), ":");
  }

  /** A whole number that the server reports, unless the text is something else. */
  public static Optional<Long> parseNumber(String text) {
    return Optional.of(text).filter(digits -> digits.matches("\\d{1,18}")).map(Long::valueOf);
  }

  public Optional<String> text(String name) {
    return Optional.ofNullable(fields.get(name));
  }

  public Optional<Long> number(String name) {
    return text(name).flatMap(ServerInfo::parseNumber);
  }

  public boolean is(String name, String value) {
    return value.equals(fields.get(name));
  }

  /** Whether the server runs as "standalone", "sentinel" or "cluster". */
  public boolean hasMode(String mode) {
    return is("server_mode", mode) || is("redis_mode", mode);
  }

  /** The values, themselves of {@code name=value} pairs, of the fields whose names match. */
  public List<ServerInfo> records(String namePattern) {
    return fields.keySet().stream()
        .filter(name -> name.matches(namePattern))
        .sorted()
        .map(name -> split(Arrays.stream(text(name).orElseThrow().split(",", -1)), "="))
        .toList();
  }

  private static ServerInfo split(Stream<String> pairs, String separator) {
    return new ServerInfo(
        pairs
            .map(pair -> pair.split(separator, 2))
            .filter(pair -> pair.length == 2)
            .collect(toMap(pair -> pair[0], pair -> pair[1], (first, _) -> first)));
  }
}
