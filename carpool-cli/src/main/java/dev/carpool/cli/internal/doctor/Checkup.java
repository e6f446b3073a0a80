package dev.carpool.cli.internal.doctor;

import dev.carpool.cli.internal.server.Finding;
import dev.carpool.cli.internal.server.Probe;
import dev.carpool.cli.internal.server.ProbeFailure;
import dev.carpool.cli.internal.server.ServerInfo;
import dev.carpool.cli.internal.server.Target;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Protocol.Command;

/** Runs the checks on one server, over one connection. */
record Checkup(Duration timeout, PoolSettings pool) {
  private static final int PINGS = 200;
  private static final Duration PING_BUDGET = Duration.ofSeconds(1);
  private static final String SLOW_LOG_ENTRIES = "128";

  /** What was found on a server, and the other nodes that it names. */
  record Result(
      List<Finding> findings, @Nullable RoundTrips roundTrips, List<Deployment.Node> nodes) {}

  /** Examines the server that the user named. */
  Result examine(Target target) {
    List<Finding> findings = new ArrayList<>();
    RoundTrips roundTrips = null;
    List<Deployment.Node> nodes = List.of();
    try (Probe probe = Probe.open(target, timeout, findings::add)) {
      roundTrips = RoundTrips.of(probe.ping(PINGS, PING_BUDGET));
      findings.add(roundTrips.finding());
      ServerInfo info = probe.info();
      findings.add(ServerChecks.role(info));
      check(probe, info, findings);
      nodes = Deployment.discover(probe, info, target.address(), findings::add);
    } catch (ProbeFailure e) {
      findings.add(e.finding());
    }
    return new Result(findings, roundTrips, nodes);
  }

  /** Examines a node that the first server named, with the first one's credentials. */
  DoctorReport.Node examine(Target first, Deployment.Node node) {
    List<Finding> findings = new ArrayList<>();
    Target target = first.at(node.address());
    try (Probe probe = Probe.open(target, timeout, findings::add)) {
      findings.add(RoundTrips.of(probe.ping(PINGS, PING_BUDGET)).finding());
      check(probe, probe.info(), findings);
    } catch (ProbeFailure e) {
      findings.add(
          e.finding().check().equals("auth")
              ? Finding.unknown(
                  "auth",
                  e.finding().detail(),
                  "Run doctor on this node, with its own credentials.")
              : e.finding());
    }
    // The deployment serves without a replica or a Sentinel.
    if (node.role() != Deployment.Role.PRIMARY) {
      findings.replaceAll(Finding::atMostAWarning);
    }
    return new DoctorReport.Node(target.toString(), node.role().toString(), findings);
  }

  private void check(Probe probe, ServerInfo info, List<Finding> findings) {
    findings.add(ServerChecks.version(info));
    Optional<Long> maxClients = info.number("maxclients").or(() -> probe.setting("maxclients"));
    findings.add(ServerChecks.clients(info, maxClients, pool));
    if (info.hasMode("sentinel")) {
      return;
    }
    findings.add(ServerChecks.idleTimeout(probe.setting("timeout"), pool));
    findings.add(ServerChecks.keepalive(probe.setting("tcp-keepalive")));
    findings.add(Permissions.check(probe));
    findings.add(HealthChecks.memory(info));
    findings.add(HealthChecks.evictions(info));
    boolean cannotSave = probe.refusal(Command.PING).orElse("").startsWith("MISCONF");
    findings.add(HealthChecks.saves(info, cannotSave));
    findings.add(HealthChecks.fork(info));
    findings.add(
        HealthChecks.slowLog(
            probe.text(Command.SLOWLOG, "LEN"),
            probe.rows(Command.SLOWLOG, "GET", SLOW_LOG_ENTRIES)));
    findings.add(HealthChecks.replication(info, probe.setting("min-replicas-to-write")));
    findings.add(HealthChecks.blockedClients(info, pool));
  }
}
