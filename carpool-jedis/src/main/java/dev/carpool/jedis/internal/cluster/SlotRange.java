package dev.carpool.jedis.internal.cluster;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.util.SafeEncoder;

/** One entry of CLUSTER SLOTS: the slots from {@code first} to {@code last}, and their servers. */
record SlotRange(int first, int last, HostAndPort primary, List<HostAndPort> replicas) {
  /**
   * Reads the reply to CLUSTER SLOTS.
   *
   * @throws JedisDataException if it is an error, or comes from a node that is in no cluster
   */
  static List<SlotRange> parse(@Nullable Object reply, HostAndPort asked) {
    if (reply instanceof JedisDataException refusal) {
      throw refusal;
    }
    if (!(reply instanceof List<?> entries) || entries.isEmpty()) {
      throw new JedisDataException("it knows of no node that serves a slot");
    }
    List<SlotRange> ranges = new ArrayList<>();
    for (Object entry : entries) {
      List<?> fields = (List<?>) entry;
      List<HostAndPort> servers =
          fields.stream().skip(2).map(server -> address((List<?>) server, asked)).toList();
      ranges.add(
          new SlotRange(
              number(fields.get(0)),
              number(fields.get(1)),
              servers.get(0),
              servers.subList(1, servers.size())));
    }
    return ranges;
  }

  /** A node that does not know how it is reached gives no host: it means the one that was asked. */
  static HostAndPort address(String host, int port, HostAndPort asked) {
    return new HostAndPort(host.isEmpty() ? asked.getHost() : host, port);
  }

  private static HostAndPort address(List<?> server, HostAndPort asked) {
    String host = server.get(0) instanceof byte[] given ? SafeEncoder.encode(given) : "";
    return address(host, number(server.get(1)), asked);
  }

  private static int number(Object field) {
    return Math.toIntExact((Long) field);
  }
}
