package dev.carpool.jedis.internal.sentinel;

import dev.carpool.jedis.internal.node.Scout;
import dev.carpool.redis.ErrorReply;
import dev.carpool.redis.time.Nanos;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.BuilderFactory;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.util.SafeEncoder;

/**
 * What one Sentinel says.
 *
 * @param askedAt an instant before the Sentinel looked
 * @param epoch the number of the failover that made this primary; the highest is the latest
 * @param failingOver whether it is at work on a failover and has yet to see the promotion
 * @param atRest whether it is certainly not; neither is true if it would not say
 * @param id the Sentinel's own name for itself, which is the same under any address
 * @param peers the other Sentinels that it is in touch with, by their ids
 */
record Report(
    long askedAt,
    HostAndPort primary,
    long epoch,
    boolean failingOver,
    boolean atRest,
    String id,
    Map<String, HostAndPort> peers) {

  private static final Set<String> BEFORE_PROMOTION =
      Set.of("wait_start", "select_slave", "send_slaveof_noone", "wait_promotion");

  /** Asks a Sentinel. Only the address is a must: an ACL may refuse the other questions. */
  static Report from(Scout sentinel, String name) {
    long askedAt = Nanos.now();
    // The epoch is read first, so that a new one is never paired with an old address.
    Map<String, String> state = fields(sentinel.ask("SENTINEL", "MASTER", name));
    // Unlike the state, this names a replica as soon as it is promoted.
    Object address = sentinel.ask("SENTINEL", "GET-MASTER-ADDR-BY-NAME", name);
    if (address instanceof JedisDataException refusal) {
      throw ErrorReply.of(refusal.getMessage()) == ErrorReply.UNKNOWN_COMMAND
          ? new JedisDataException("it is no Sentinel, but a data node")
          : refusal;
    }
    if (!(address instanceof List<?>)) {
      throw new JedisDataException("it monitors no primary named \"" + name + "\"");
    }
    List<String> hostAndPort = BuilderFactory.STRING_LIST.build(address);
    boolean failingOver = BEFORE_PROMOTION.contains(state.getOrDefault("failover-state", ""));
    return new Report(
        askedAt,
        new HostAndPort(hostAndPort.get(0), Integer.parseInt(hostAndPort.get(1))),
        Long.parseLong(state.getOrDefault("config-epoch", "0")),
        failingOver,
        !failingOver && !state.isEmpty(),
        id(sentinel.ask("SENTINEL", "MYID")),
        peers(sentinel.ask("SENTINEL", "SENTINELS", name)));
  }

  /** Reads the reply to SENTINEL MYID. */
  static String id(@Nullable Object reply) {
    return reply instanceof byte[] id ? SafeEncoder.encode(id) : "";
  }

  private static Map<String, HostAndPort> peers(@Nullable Object reply) {
    Map<String, HostAndPort> peers = new HashMap<>();
    for (Object entry : reply instanceof List<?> entries ? entries : List.of()) {
      Map<String, String> peer = fields(entry);
      // Any further flag says that it is down or disconnected.
      if (peer.getOrDefault("flags", "").matches("sentinel(,master_down)?")) {
        peers.put(
            peer.get("runid"), new HostAndPort(peer.get("ip"), Integer.parseInt(peer.get("port"))));
      }
    }
    return peers;
  }

  private static Map<String, String> fields(@Nullable Object reply) {
    return reply instanceof List<?> ? BuilderFactory.STRING_MAP.build(reply) : Map.of();
  }
}
