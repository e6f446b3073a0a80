package dev.carpool.cli.internal.doctor;

import dev.carpool.cli.internal.output.Text;
import dev.carpool.cli.internal.server.Finding;
import dev.carpool.cli.internal.server.ServerInfo;
import java.time.Duration;
import java.util.Optional;

/**
 * Holds what a server is, and its settings, against the pool. Managed servers may withhold any of
 * it.
 */
final class ServerChecks {
  private static final int OLDEST_TESTED_MAJOR = 7;
  private static final int CROWDED_PERCENT = 80;
  private static final int DEFAULT_KEEPALIVE_SECONDS = 300;

  private ServerChecks() {}

  static Finding version(ServerInfo info) {
    boolean valkey = info.text("valkey_version").isPresent();
    String version = info.text(valkey ? "valkey_version" : "redis_version").orElse(null);
    if (version == null) {
      return Finding.withheld("version", "INFO", "its version is 7 or later");
    }
    String detail = (valkey ? "Valkey " : "Redis ") + version;
    return ServerInfo.parseNumber(version.split("\\.", 2)[0]).orElse(0L) >= OLDEST_TESTED_MAJOR
        ? Finding.ok("version", detail)
        : Finding.warn(
            "version", detail, "Upgrade: Carpool is tested on Redis 7 and later, and Valkey.");
  }

  /** Judges the address that the user gave, which a pool for one server would write to. */
  static Finding role(ServerInfo info) {
    if (info.hasMode("sentinel")) {
      return Finding.warn(
          "role",
          "a Sentinel, which holds no data",
          "Build the pool with JedisCarpool.sentinel(..).");
    }
    if (info.hasMode("cluster")) {
      return Finding.warn(
          "role", "one node of a cluster", "Build the client with JedisCarpool.cluster(..).");
    }
    return switch (info.text("role").orElse("")) {
      case "" -> Finding.withheld("role", "INFO", "this address leads to the primary");
      case "master" ->
          Finding.ok("role", "primary, replicas: " + info.number("connected_slaves").orElse(0L));
      default ->
          Finding.warn(
              "role",
              "a replica of %s:%s"
                  .formatted(
                      info.text("master_host").orElse("?"), info.text("master_port").orElse("?")),
              "Connect to the primary, unless this pool only reads.");
    };
  }

  static Finding clients(ServerInfo info, Optional<Long> limit, PoolSettings pool) {
    Optional<Long> connected = info.number("connected_clients");
    if (connected.isEmpty() || limit.isEmpty()) {
      return Finding.withheld(
          "clients",
          "INFO or CONFIG",
          "maxclients has room for " + pool.sockets() + " more sockets");
    }
    long others = connected.get() - 1;
    long total = others + pool.sockets();
    long rejected = info.number("rejected_connections").orElse(0L);
    String detail =
        "%s connected, up to %s more from your pools, maxclients %s"
            .formatted(Text.count(others), Text.count(pool.sockets()), Text.count(limit.get()));
    long roomy = (total * 100 + CROWDED_PERCENT - 1) / CROWDED_PERCENT;
    String fix = "Raise maxclients to " + roomy + " or more, or lower maxTotal.";
    if (total > limit.get()) {
      return Finding.fail("clients", detail, fix);
    }
    if (roomy > limit.get()) {
      return Finding.warn("clients", detail, fix);
    }
    return rejected == 0
        ? Finding.ok("clients", detail)
        : Finding.warn(
            "clients",
            detail + "; connections rejected earlier: " + Text.count(rejected),
            "Find the peak that filled the server, and raise maxclients above it.");
  }

  static Finding idleTimeout(Optional<Long> setting, PoolSettings pool) {
    String silence = Text.time(pool.longestSilence());
    Optional<Duration> timeout = setting.map(Duration::ofSeconds);
    if (timeout.isEmpty()) {
      return Finding.withheld("timeout", "CONFIG", "timeout is 0 or over " + silence);
    }
    if (timeout.get().isZero()) {
      return Finding.ok("timeout", "the server never closes idle clients");
    }
    String detail =
        "the server closes clients idle for %ss; the pool leaves a socket silent for up to %s"
            .formatted(timeout.get().toSeconds(), silence);
    return timeout.get().compareTo(pool.longestSilence()) > 0
        ? Finding.ok("timeout", detail)
        : Finding.warn(
            "timeout",
            detail + ", so calls after a lull wait for a reconnect",
            "Set timeBetweenEvictionRuns to %s with testWhileIdle on, or the server's timeout to 0."
                .formatted(Text.time(timeout.get().dividedBy(2))));
  }

  static Finding keepalive(Optional<Long> seconds) {
    String fix =
        "Set the server's tcp-keepalive to " + DEFAULT_KEEPALIVE_SECONDS + " or less, but not 0.";
    if (seconds.isEmpty()) {
      return Finding.withheld(
          "keepalive", "CONFIG", "tcp-keepalive is from 1 to " + DEFAULT_KEEPALIVE_SECONDS);
    }
    if (seconds.get() == 0) {
      return Finding.warn(
          "keepalive",
          "off, so the sockets of a crashed application can stay and fill maxclients",
          fix);
    }
    String detail = "the server probes a silent client after " + seconds.get() + "s";
    return seconds.get() <= DEFAULT_KEEPALIVE_SECONDS
        ? Finding.ok("keepalive", detail)
        : Finding.warn(
            "keepalive",
            detail
                + "; a NAT may drop a subscriber or a blocked call, which the pool cannot ping, before that",
            fix);
  }
}
