package dev.carpool.testing;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/**
 * A line of CLUSTER NODES, less what differs between nodes that agree.
 *
 * @param primaryId {@code -} for a primary
 * @param slots numbers and ranges, such as {@code 7} and {@code 0-5460}
 */
record ClusterNode(String id, String primaryId, List<String> slots) {
  private static final int FIRST_SLOT_FIELD = 8;

  /** All that a server knows, in a fixed order. */
  static List<ClusterNode> knownTo(RedisServer server) {
    return server
        .command("CLUSTER", "NODES")
        .lines()
        .map(ClusterNode::parse)
        .sorted(Comparator.comparing(ClusterNode::id))
        .toList();
  }

  /** What a server says of itself. */
  static ClusterNode of(RedisServer server) {
    return server
        .command("CLUSTER", "NODES")
        .lines()
        .filter(line -> line.contains("myself"))
        .map(ClusterNode::parse)
        .findAny()
        .orElseThrow();
  }

  private static ClusterNode parse(String line) {
    List<String> fields = Arrays.asList(line.strip().split(" ", -1));
    // A migration in progress is listed in brackets.
    List<String> slots =
        fields.stream().skip(FIRST_SLOT_FIELD).filter(field -> !field.startsWith("[")).toList();
    return new ClusterNode(fields.get(0), fields.get(3), slots);
  }

  boolean isPrimary() {
    return primaryId.equals("-");
  }

  boolean owns(int slot) {
    return slots.stream()
        .map(range -> Arrays.stream(range.split("-", 2)).mapToInt(Integer::parseInt).toArray())
        .anyMatch(ends -> ends[0] <= slot && slot <= ends[ends.length - 1]);
  }
}
