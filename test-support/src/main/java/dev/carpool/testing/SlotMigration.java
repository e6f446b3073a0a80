package dev.carpool.testing;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One slot on its way to another primary. Until {@link #finish()}, the source answers ASK for keys
 * that it no longer has, and TRYAGAIN for a command whose keys are on both sides. Keys must be
 * text.
 */
public final class SlotMigration {
  private static final int KEYS_AT_ONCE = 100;

  private final Fleet fleet;
  private final String slot;
  private final RedisServer source;
  private final RedisServer target;
  private final String targetId;
  private final @Nullable String password;

  SlotMigration(
      Fleet fleet, int slot, RedisServer source, RedisServer target, @Nullable String password) {
    this.fleet = fleet;
    this.slot = String.valueOf(slot);
    this.source = source;
    this.target = target;
    this.password = password;
    targetId = target.command("CLUSTER", "MYID");
    target.command("CLUSTER", "SETSLOT", this.slot, "IMPORTING", source.command("CLUSTER", "MYID"));
    source.command("CLUSTER", "SETSLOT", this.slot, "MIGRATING", targetId);
  }

  /** Moves up to this many of the slot's keys, and returns those that it moved. */
  public List<String> moveKeys(int limit) {
    List<String> keys =
        source.command("CLUSTER", "GETKEYSINSLOT", slot, "" + limit).lines().toList();
    if (!keys.isEmpty()) {
      move(keys.toArray(String[]::new));
    }
    return keys;
  }

  /** Moves these keys. */
  public void move(String... keys) {
    List<String> command =
        new ArrayList<>(List.of("MIGRATE", target.host(), "" + target.port(), "", "0", "10000"));
    if (password != null) {
      command.addAll(List.of("AUTH", password));
    }
    command.add("KEYS");
    command.addAll(List.of(keys));
    source.command(command.toArray(String[]::new));
  }

  /** Moves the remaining keys and hands the slot over. The other nodes learn of it by gossip. */
  public void finish() {
    List<String> moved;
    do {
      moved = moveKeys(KEYS_AT_ONCE);
    } while (!moved.isEmpty());
    awaitEpoch(source, target);
    target.command("CLUSTER", "SETSLOT", slot, "NODE", targetId);
    source.command("CLUSTER", "SETSLOT", slot, "NODE", targetId);
    awaitEpoch(target, source);
  }

  /**
   * The new owner outbids only the epochs that it has heard of. Were the source's higher, its last
   * claim would win the slot back, and each node would name the other for good.
   */
  private void awaitEpoch(RedisServer of, RedisServer knownTo) {
    fleet.await(() ->
        Fleet.check(
            epoch(knownTo, "cluster_current_epoch") >= epoch(of, "cluster_my_epoch"),
            knownTo + " has not heard of the epoch of " + of));
  }

  private static long epoch(RedisServer node, String field) {
    return Long.parseLong(RedisServer.field(node.command("CLUSTER", "INFO"), field));
  }
}
