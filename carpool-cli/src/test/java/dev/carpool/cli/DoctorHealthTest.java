package dev.carpool.cli;

import static dev.carpool.cli.Doctor.address;
import static dev.carpool.cli.Doctor.assertFinding;
import static dev.carpool.cli.Doctor.doctor;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.carpool.testing.RedisCluster;
import dev.carpool.testing.RedisServer;
import dev.carpool.testing.SentinelGroup;
import java.io.IOException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The doctor on servers in trouble, and on whole deployments. */
class DoctorHealthTest {
  private static final String LARGE = "x".repeat(4 << 20);

  @Test
  void namesAServerAtMaxmemoryAndThenItsEvictions() {
    try (var server = RedisServer.start()) {
      server.command("SET", "large", LARGE);
      server.command("CONFIG", "SET", "maxmemory", "4mb");
      assertFinding(
          doctor(server.url()).failed(1, "refuses writes"), "memory", "fail", "Raise maxmemory");

      server.command("CONFIG", "SET", "maxmemory-policy", "allkeys-lru");
      Run cache = doctor(server.url()).succeeded();
      assertFinding(cache, "memory", "ok", "maxmemory 4mb");
      assertFinding(cache, "evictions", "warn", "memory: 1");
    }
  }

  @Test
  void namesSlowCommandsWithoutTheirArguments() {
    try (var server = RedisServer.start()) {
      server.command("EVAL", "local n = 0 for i = 1, 3e7 do n = n + i end", "1", "private-key");
      Run run = doctor(server.url()).succeeded().without("private-key");
      assertFinding(run, "slowlog", "warn", "is EVAL");
    }
  }

  @Test
  void namesAFailedSave(@TempDir Path folder) throws IOException {
    Path gone = Files.createDirectory(folder.resolve("gone"));
    try (var server = RedisServer.start("--save", "3600 1", "--dir", gone.toString())) {
      Files.delete(gone);
      server.command("BGSAVE");
      await().until(() -> server.info("rdb_last_bgsave_status").equals("err"));
      Run run = doctor(server.url()).failed(1, "cannot save");
      assertFinding(run, "saves", "fail", "rdb_last_bgsave_status");
      assertFinding(run, "commands", "ok", "");

      server.command("CONFIG", "SET", "stop-writes-on-bgsave-error", "no");
      assertFinding(doctor(server.url()).succeeded(), "saves", "warn", "would lose data");
    }
  }

  @Test
  void namesMissingReplicasAndALostPrimary() {
    try (var primary = RedisServer.start("--min-replicas-to-write", "1")) {
      assertFinding(
          doctor(primary.url()).failed(1, "refuses writes"), "replication", "fail", "is 1, and 0");
      primary.kill();
      try (var replica = RedisServer.start("--replicaof", primary.host(), "" + primary.port())) {
        assertFinding(doctor(replica.url()).succeeded(), "replication", "warn", "stale");
      }
    }
  }

  @Test
  void holdsBlockedClientsAgainstThePool() throws IOException {
    try (var server = RedisServer.start();
        var consumer = new Socket(server.host(), server.port())) {
      consumer.getOutputStream().write("BLPOP jobs 0\r\n".getBytes(StandardCharsets.US_ASCII));
      await().until(() -> server.info("blocked_clients").equals("1"));
      assertFinding(doctor(server.url()), "blocked", "ok", ": 1");
      assertFinding(doctor(server.url(), "--max-total", "1"), "blocked", "warn", "maxTotal");
    }
  }

  @Test
  void followsASentinelToEveryNode() {
    try (var group = SentinelGroup.start()) {
      RedisServer primary = group.primary();
      String sentinel = group.sentinels().getFirst().url();
      assertThat(Run.of("doctor", sentinel, "--timeout", "20s").succeeded().out())
          .contains(
              address(primary) + ", primary",
              address(group.replicas().getFirst()) + ", replica",
              address(group.sentinels().getLast()) + ", sentinel");

      primary.command("CONFIG", "SET", "maxmemory", "1");
      doctor(sentinel).failed(1, "memory check failed on redis://" + address(primary));

      primary.command("CONFIG", "SET", "requirepass", "its-own");
      assertThat(doctor(sentinel).succeeded().out()).contains("with its own credentials");
    }
  }

  @Test
  void followsAClusterNodeToTheOthers() {
    try (var cluster = RedisCluster.builder().replicas(0).password("shared-secret").start()) {
      String first = ":shared-secret@" + address(cluster.primaries().getFirst());
      RedisServer last = cluster.primaries().getLast();
      Run healthy = doctor(first).succeeded().without("shared-secret");
      assertFinding(healthy, "nodes", "ok", "2 more");
      assertThat(healthy.json().getAsJsonArray("nodes").toString())
          .contains(address(last), "password accepted", "no maxmemory");

      last.kill();
      assertThat(doctor(first).failed(1, "failed").out())
          .contains("Cannot connect to redis://" + address(last));
    }
  }
}
