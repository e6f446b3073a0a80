package dev.carpool.jedis.internal.cluster;

import dev.carpool.jedis.internal.node.Addresses;
import dev.carpool.jedis.internal.node.ControlWire;
import dev.carpool.jedis.internal.node.Fleet;
import dev.carpool.jedis.internal.wire.Wire;
import dev.carpool.redis.topology.Address;
import dev.carpool.redis.topology.ClusterIdentity;
import dev.carpool.redis.topology.SlotRange;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisClusterOperationException;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisMovedDataException;
import redis.clients.jedis.exceptions.JedisRedirectionException;
import redis.clients.jedis.util.JedisClusterCRC16;

/**
 * Which member serves which slot, as far as is known. A look-up takes no lock. The map may be stale
 * or half updated at any time: the worst that comes of it is a redirect.
 */
final class Topology {
  /** The slot of a command without keys. */
  static final int ANY_SLOT = -1;

  private final Fleet fleet;
  private final boolean readsFromReplicas;
  private final ClusterIdentity identity;
  private final Supplier<CompletionStage<?>> refresh;
  private final Map<HostAndPort, Member> members = new ConcurrentHashMap<>();
  private final AtomicReferenceArray<@Nullable Member> owners =
      new AtomicReferenceArray<>(Protocol.CLUSTER_HASHSLOTS);
  // Those in the last slot map. The other members have left, or were named by a redirect.
  private volatile List<Member> listed = List.of();

  /** The callback asks for a new slot map, and must not block. */
  Topology(Fleet fleet, ClusterIdentity identity, Supplier<CompletionStage<?>> refresh) {
    this.fleet = fleet;
    this.readsFromReplicas = fleet.client().config().isReadOnlyForRedisClusterReplicas();
    this.identity = identity;
    this.refresh = refresh;
    fleet.onClose(() -> members.values().forEach(member -> member.pool().close()));
  }

  static int slotOf(CommandArguments command) {
    List<Object> keys = command.getKeys();
    int slot = ANY_SLOT;
    int count = keys.size();
    for (int i = 0; i < count; i++) {
      int own =
          keys.get(i) instanceof byte[] raw
              ? JedisClusterCRC16.getSlot(raw)
              : JedisClusterCRC16.getSlot((String) keys.get(i));
      if (i > 0 && own != slot) {
        throw new JedisClusterOperationException(
            "Cannot get connection for command with multiple hash slots");
      }
      slot = own;
    }
    return slot;
  }

  /** Returns the slot's primary; if none is known, any primary, which will say where to go. */
  Member owner(int slot) {
    Member owner = slot == ANY_SLOT ? null : owners.get(slot);
    return owner != null ? owner : anyPrimary();
  }

  private Member anyPrimary() {
    List<Member> primaries = primaries();
    if (primaries.isEmpty()) {
      markStale();
      throw new JedisClusterOperationException(
          fleet.isClosed() ? "The cluster client is closed" : "No cluster nodes available.");
    }
    return primaries.get(ThreadLocalRandom.current().nextInt(primaries.size()));
  }

  /** Learns from a redirect, and returns its target. */
  Member follow(Member from, JedisRedirectionException redirect) {
    HostAndPort given = redirect.getTargetNode();
    Member target =
        name(
            SlotRange.address(given.getHost(), given.getPort(), Addresses.of(from.address())),
            true);
    if (redirect instanceof JedisMovedDataException) {
      owners.set(redirect.getSlot(), target);
      // Slots seldom move alone.
      markStale();
    }
    return target;
  }

  /** Takes over a slot map. One thread at a time may. */
  void apply(List<SlotRange> ranges) {
    Set<Member> named = new LinkedHashSet<>();
    @Nullable Member[] slots = new Member[owners.length()];
    for (SlotRange range : ranges) {
      Member primary = name(range.primary(), true);
      List<Member> replicas = range.replicas().stream().map(one -> name(one, false)).toList();
      primary.setPrimary(true);
      primary.setReplicas(replicas);
      replicas.forEach(replica -> replica.setPrimary(false));
      named.add(primary);
      named.addAll(replicas);
      Arrays.fill(slots, range.first(), range.last() + 1, primary);
    }
    for (int slot = 0; slot < slots.length; slot++) {
      owners.lazySet(slot, slots[slot]);
    }
    listed = List.copyOf(named);
  }

  /** Atomic with {@link #dismiss}, so a member that was just named stays open for a while. */
  private Member name(Address named, boolean primaryIfNew) {
    HostAndPort address = Addresses.toJedis(named);
    Member member =
        members.computeIfPresent(
            address,
            (key, known) -> {
              known.onNamed();
              return known;
            });
    return member != null
        ? member
        : members.computeIfAbsent(address, key -> new Member(this, key, primaryIfNew));
  }

  /** Closes a member's sockets and forgets it, unless it was named after the given instant. */
  void dismiss(Member member, long unnamedSince) {
    members.computeIfPresent(
        member.address(),
        (key, known) -> known.equals(member) && known.lastNamed() <= unnamedSince ? null : known);
    if (!member.equals(members.get(member.address()))) {
      member.pool().close();
      member.node().retire();
    }
  }

  void markStale() {
    var _ = refresh.get();
  }

  /** Refuses a new socket, by throwing, if it leads out of the cluster. */
  void checkIdentity(Wire wire, HostAndPort address) {
    Object slots = wire.call(SlotRange.FORMAT.command(), fleet.client().socketTimeout());
    try {
      identity
          .check(ControlWire.toReply(slots), Addresses.of(address), SlotRange.FORMAT, refresh)
          .toCompletableFuture()
          .join();
    } catch (CompletionException refused) {
      Throwable reason = Objects.requireNonNull(refused.getCause());
      throw new JedisConnectionException(address + " is not used: " + reason.getMessage());
    }
  }

  List<Member> listed() {
    return fleet.isClosed() ? List.of() : listed;
  }

  List<Member> primaries() {
    return listed().stream().filter(Member::isPrimary).toList();
  }

  List<Member> unlisted() {
    Set<Member> rest = new LinkedHashSet<>(members.values());
    listed.forEach(rest::remove);
    return List.copyOf(rest);
  }

  boolean readsFromReplicas() {
    return readsFromReplicas;
  }

  Fleet fleet() {
    return fleet;
  }
}
