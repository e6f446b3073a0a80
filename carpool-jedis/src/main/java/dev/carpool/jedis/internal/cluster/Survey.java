package dev.carpool.jedis.internal.cluster;

import static java.util.stream.Collectors.joining;

import dev.carpool.jedis.internal.node.Fleet;
import dev.carpool.jedis.internal.node.Scout;
import dev.carpool.redis.time.Nanos;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.exceptions.JedisClusterOperationException;

/**
 * Asks nodes for the slot map, each on a socket of its own, until one answers. The next is asked as
 * soon as one fails or is slow, so a frozen node costs a moment and not a timeout.
 */
final class Survey {
  /** What one node said; no ranges if it failed. */
  record Answer(HostAndPort from, List<SlotRange> ranges) {}

  private static final long HEAD_START = Nanos.ofMillis(200);

  private final Fleet fleet;
  private final List<Scout> scouts = new ArrayList<>();
  private final BlockingQueue<Answer> answers = new LinkedBlockingQueue<>();
  private final Map<HostAndPort, Throwable> failures = new ConcurrentHashMap<>();

  private Survey(Fleet fleet) {
    this.fleet = fleet;
  }

  /**
   * Returns the first slot map to arrive.
   *
   * @throws JedisClusterOperationException if there is none, with each node's reason
   */
  static Answer take(Fleet fleet, List<HostAndPort> nodes) throws InterruptedException {
    Survey survey = new Survey(fleet);
    try {
      return survey.run(nodes);
    } finally {
      survey.scouts.forEach(Scout::close);
    }
  }

  private Answer run(List<HostAndPort> nodes) throws InterruptedException {
    int failed = 0;
    while (failed < nodes.size()) {
      if (scouts.size() < nodes.size()) {
        ask(nodes.get(scouts.size()));
      }
      boolean allAsked = scouts.size() == nodes.size();
      Answer answer =
          answers.poll(allAsked ? fleet.scoutingTime() : HEAD_START, TimeUnit.NANOSECONDS);
      if (answer == null) {
        if (allAsked) {
          break;
        }
      } else if (answer.ranges.isEmpty()) {
        failed++;
      } else {
        return answer;
      }
    }
    String each =
        nodes.stream()
            .map(node -> node + ": " + explain(failures.get(node)))
            .collect(joining("; "));
    throw new JedisClusterOperationException(
        "No node gave the cluster's slot map (" + each + ")", failures.get(nodes.get(0)));
  }

  private void ask(HostAndPort node) {
    Scout scout = fleet.scout(node);
    scouts.add(scout);
    fleet.crew().execute(() -> answers.add(new Answer(node, rangesFrom(scout, node))));
  }

  private List<SlotRange> rangesFrom(Scout scout, HostAndPort node) {
    try {
      return SlotRange.parse(scout.ask("CLUSTER", "SLOTS"), node);
    } catch (RuntimeException failure) {
      failures.put(node, failure);
      return List.of();
    }
  }

  private static String explain(@Nullable Throwable failure) {
    String message = failure == null ? "no answer" : String.valueOf(failure.getMessage());
    return message.contains("cluster support disabled")
        ? "it is a standalone server and no cluster node; use JedisCarpool.standalone"
        : message;
  }
}
