package dev.carpool.cli.internal.doctor;

import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.joining;

import dev.carpool.cli.internal.output.Text;
import dev.carpool.cli.internal.server.Finding;
import dev.carpool.cli.internal.server.ServerInfo;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Looks for what makes a server refuse writes, lose data or keep its clients waiting. */
final class HealthChecks {
  private static final double NEARLY_FULL = 0.9;
  private static final long SLOW_FORK_MICROS = 100_000;
  private static final long LONGEST_LAG_SECONDS = 10;

  private HealthChecks() {}

  static Finding memory(ServerInfo info) {
    Optional<Long> used = info.number("used_memory");
    Optional<Long> limit = info.number("maxmemory");
    if (used.isEmpty() || limit.isEmpty()) {
      return Finding.withheld("memory", "INFO", "it is well below maxmemory");
    }
    // The server leaves replication and AOF buffers out when it compares with maxmemory.
    long counted = used.get() - info.number("mem_not_counted_for_evict").orElse(0L);
    if (limit.get() == 0) {
      return Finding.ok("memory", Text.bytes(counted) + " used, no maxmemory");
    }
    String policy = info.text("maxmemory_policy").orElse("noeviction");
    String detail =
        "%s used of maxmemory %s, policy %s"
            .formatted(Text.bytes(counted), Text.bytes(limit.get()), policy);
    if (counted < limit.get() * NEARLY_FULL || policy.startsWith("allkeys")) {
      return Finding.ok("memory", detail);
    }
    String fix =
        "Raise maxmemory or delete keys; for a cache, set maxmemory-policy to allkeys-lru.";
    long refused =
        info.records("errorstat_OOM").stream().mapToLong(e -> e.number("count").orElse(0L)).sum();
    return refused > 0 || (counted > limit.get() && policy.equals("noeviction"))
        ? Finding.fail("memory", detail + "; the server refuses writes", fix)
        : Finding.warn("memory", detail + "; it refuses writes once it can evict nothing", fix);
  }

  static Finding evictions(ServerInfo info) {
    Optional<Long> keys = info.number("evicted_keys");
    if (keys.isEmpty()) {
      return Finding.withheld("evictions", "INFO", "it evicts no keys that you need");
    }
    return keys.get() == 0
        ? Finding.ok("evictions", "none")
        : Finding.warn(
            "evictions",
            "keys evicted for lack of memory: " + Text.count(keys.get()),
            "Raise maxmemory, unless all that this server holds is a cache.");
  }

  static Finding saves(ServerInfo info, boolean refusesWrites) {
    String failed =
        Stream.of("rdb_last_bgsave_status", "aof_last_write_status", "aof_last_bgrewrite_status")
            .filter(field -> info.is(field, "err"))
            .map(field -> field + " is err")
            .collect(joining(", "));
    String fix =
        "Free the disk or memory, or correct dir, as the server's log says; then run BGSAVE.";
    if (refusesWrites) {
      return Finding.fail("saves", "the server cannot save, and refuses writes. " + failed, fix);
    }
    if (!failed.isEmpty()) {
      return Finding.warn("saves", failed + ", so a restart would lose data", fix);
    }
    return info.text("rdb_last_bgsave_status").isPresent()
        ? Finding.ok("saves", "none has failed")
        : Finding.withheld("saves", "INFO", "its last save worked");
  }

  static Finding fork(ServerInfo info) {
    Optional<Long> micros = info.number("latest_fork_usec");
    if (micros.isEmpty()) {
      return Finding.withheld("fork", "INFO", "saves do not stall it");
    }
    if (micros.get() == 0) {
      return Finding.ok("fork", "none so far");
    }
    String detail = "the last one stalled every client for " + Text.millis(micros.get() / 1e3);
    return micros.get() <= SLOW_FORK_MICROS
        ? Finding.ok("fork", detail)
        : Finding.warn("fork", detail, "Save on a replica instead, or split the data into shards.");
  }

  /** Names commands alone, since their arguments are keys and values. */
  static Finding slowLog(Optional<String> length, Optional<List<List<?>>> entries) {
    if (length.isEmpty() || entries.isEmpty()) {
      return Finding.withheld("slowlog", "SLOWLOG", "it logs no slow commands");
    }
    return entries.get().stream()
        .flatMap(entry -> SlowCommand.of(entry).stream())
        .max(comparingLong(SlowCommand::micros))
        .map(slowest ->
            Finding.warn(
                "slowlog",
                "entries: %s; the slowest recent one is %s, which kept every client waiting for %s"
                    .formatted(length.get(), slowest.name(), Text.millis(slowest.micros() / 1e3)),
                "See their arguments with SLOWLOG GET. Use SCAN for KEYS and UNLINK for DEL, and read"
                    + " large values in parts."))
        .orElseGet(() -> Finding.ok("slowlog", "empty"));
  }

  static Finding replication(ServerInfo info, Optional<Long> replicasToWrite) {
    if (info.text("role").isEmpty()) {
      return Finding.withheld("replication", "INFO", "its replicas keep up");
    }
    String fix = "Check the replica's log, the network between the two, and masterauth.";
    if (!info.is("role", "master")) {
      return info.is("master_link_status", "up")
          ? Finding.ok("replication", "linked to its primary")
          : Finding.warn("replication", "no link to its primary, so reads are stale", fix);
    }
    long needed = replicasToWrite.orElse(0L);
    long good = info.number("min_slaves_good_slaves").orElse(needed);
    if (good < needed) {
      return Finding.fail(
          "replication",
          "the server refuses writes: min-replicas-to-write is %s, and %s keep up"
              .formatted(needed, good),
          "Bring the replicas back, or lower min-replicas-to-write.");
    }
    List<ServerInfo> replicas = info.records("slave\\d+");
    long behind = replicas.stream().filter(HealthChecks::isBehind).count();
    return behind == 0
        ? Finding.ok("replication", replicas.isEmpty() ? "no replica" : "all replicas keep up")
        : Finding.warn(
            "replication",
            "%s of %s replicas are still syncing, or over %ss behind"
                .formatted(behind, replicas.size(), LONGEST_LAG_SECONDS),
            fix);
  }

  static Finding blockedClients(ServerInfo info, PoolSettings pool) {
    Optional<Long> blocked = info.number("blocked_clients");
    if (blocked.isEmpty()) {
      return Finding.withheld("blocked", "INFO", "few clients wait in blocking commands");
    }
    String detail = "clients in blocking commands: " + Text.count(blocked.get());
    return blocked.get() < (long) pool.instances * pool.maxTotal
        ? Finding.ok("blocked", detail)
        : Finding.warn(
            "blocked",
            detail + ", enough to hold every connection of your pools",
            "If they are yours, add one to maxTotal for each consumer that blocks.");
  }

  private static boolean isBehind(ServerInfo replica) {
    return !replica.text("state").orElse("online").equals("online")
        || replica.number("lag").orElse(0L) > LONGEST_LAG_SECONDS;
  }

  private record SlowCommand(String name, long micros) {
    /** An entry starts with its id, its time, its duration and the command's words. */
    static Optional<SlowCommand> of(List<?> entry) {
      return entry.size() > 3
              && entry.get(2) instanceof Long micros
              && entry.get(3) instanceof List<?> words
              && !words.isEmpty()
          ? Optional.of(
              new SlowCommand(String.valueOf(words.getFirst()).toUpperCase(Locale.ROOT), micros))
          : Optional.empty();
    }
  }
}
