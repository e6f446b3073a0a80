package dev.carpool.cli;

import static dev.carpool.cli.Doctor.address;
import static dev.carpool.cli.Doctor.assertFinding;
import static dev.carpool.cli.Doctor.doctor;
import static dev.carpool.cli.Doctor.findings;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import dev.carpool.launcher.ReservedPort;
import dev.carpool.testing.Certificates;
import dev.carpool.testing.FaultProxy;
import dev.carpool.testing.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class DoctorTest {
  private static final String SECRET = "hunter2";

  @Test
  void checksAHealthyServerWithReadOnlyCommands() {
    try (var server = RedisServer.start()) {
      Run run = doctor(server.url() + "/3").succeeded();
      assertThat(findings(run).map(finding -> finding.get("check").getAsString()))
          .containsExactly(
              "dns",
              "connect",
              "tls",
              "auth",
              "database",
              "latency",
              "role",
              "version",
              "clients",
              "timeout",
              "keepalive",
              "commands",
              "memory",
              "evictions",
              "saves",
              "fork",
              "slowlog",
              "replication",
              "blocked");
      for (String check :
          List.of(
              "auth",
              "version",
              "role",
              "clients",
              "timeout",
              "keepalive",
              "commands",
              "memory",
              "evictions",
              "saves",
              "fork",
              "replication",
              "blocked")) {
        assertFinding(run, check, "ok", "");
      }
      assertFinding(run, "clients", "ok", "0 connected, up to 9 more");
      assertThat(server.command("INFO", "commandstats").lines().skip(1))
          .map(line -> line.substring("cmdstat_".length(), line.indexOf(':')))
          .containsExactlyInAnyOrder(
              "ping",
              "select",
              "info",
              "config|get",
              "client|info",
              "client|list",
              "command|info",
              "role",
              "slowlog|len",
              "slowlog|get");
    }
  }

  @Test
  void printsEachFindingWithItsFix() {
    try (var server = RedisServer.start("--timeout", "10")) {
      assertThat(Run.of("doctor", server.url(), "--timeout", "20s").succeeded().out())
          .containsPattern("ok +role +primary")
          .containsPattern("warn +timeout +.* 10s.*\n +Fix: Set timeBetweenEvictionRuns to 5s");
    }
  }

  @Test
  void holdsTheServersTimeoutAgainstThePoolsSettings() {
    try (var server = RedisServer.start("--timeout", "60")) {
      assertFinding(doctor(server.url()), "timeout", "ok", "up to 30s");
      assertFinding(
          doctor(server.url(), "--eviction-runs", "1min"), "timeout", "warn", "up to 60s");
      assertFinding(doctor(server.url(), "--no-test-while-idle"), "timeout", "warn", "up to 90s");
      for (String off : List.of("off", "-1")) {
        assertFinding(doctor(server.url(), "--eviction-runs", off), "timeout", "warn", "1800s");
      }
    }
  }

  @Test
  void warnsOfKeepaliveThatIsOffOrSlow() {
    try (var server = RedisServer.start("--tcp-keepalive", "0")) {
      assertFinding(doctor(server.url()), "keepalive", "warn", "off");
      server.command("CONFIG", "SET", "tcp-keepalive", "7200");
      assertFinding(doctor(server.url()), "keepalive", "warn", "7200s");
    }
  }

  @Test
  void holdsThePoolsAgainstMaxclients() {
    try (var server = RedisServer.start("--maxclients", "100")) {
      assertFinding(doctor(server.url(), "--instances", "8"), "clients", "ok", "72 more");
      assertFinding(
          doctor(server.url(), "--instances", "10").succeeded(), "clients", "warn", "113");
      doctor(server.url(), "--instances", "2", "--max-total", "50")
          .failed(1, "clients", "102 more");
    }
  }

  @Test
  void namesAFullServer() {
    try (var server = RedisServer.start("--maxclients", "1")) {
      server.command("PING");
      assertFinding(
          doctor(server.url()).failed(1, "max number"), "clients", "fail", "Raise maxclients");
      server.command("CONFIG", "SET", "maxclients", "100");
      assertFinding(doctor(server.url()), "clients", "warn", "rejected earlier: 1");
    }
  }

  @Test
  void measuresTheRoundTrip() {
    try (var server = RedisServer.start();
        var proxy = FaultProxy.start(server)) {
      proxy.delay(Duration.ofMillis(30));
      Run run = doctor(proxy.url()).succeeded();
      assertFinding(run, "latency", "warn", "carpool size");
      JsonObject roundTrips = run.json().getAsJsonObject("roundTrips");
      assertThat(roundTrips.get("p50Millis").getAsDouble()).isGreaterThanOrEqualTo(30);
      assertThat(roundTrips.get("samples").getAsInt()).isLessThanOrEqualTo(34);
    }
  }

  @Test
  void tellsTheRoles() {
    try (var primary = RedisServer.start();
        var replica = RedisServer.start("--replicaof", primary.host(), "" + primary.port());
        var sentinel = RedisServer.start("--sentinel");
        var bus = ReservedPort.reserve();
        var node =
            RedisServer.start("--cluster-enabled", "yes", "--cluster-port", "" + bus.number())) {
      assertFinding(
          doctor(replica.url()), "role", "warn", "replica of 127.0.0.1:" + primary.port());
      assertFinding(doctor(sentinel.url()), "role", "warn", "JedisCarpool.sentinel");
      assertFinding(doctor(node.url()), "role", "warn", "JedisCarpool.cluster");
    }
  }

  @Test
  void copesWithAServerThatDeniesConfigOrInfo() {
    try (var server = RedisServer.start("--rename-command", "CONFIG", "")) {
      Run run = doctor(server.url()).succeeded();
      assertFinding(run, "clients", "ok", "maxclients");
      assertFinding(run, "timeout", "unknown", "timeout is 0 or over 30s");
      assertFinding(run, "keepalive", "unknown", "console");

      server.command("ACL", "SETUSER", "app", "on", "nopass", "+ping");
      Run limited = doctor("app:@" + address(server)).succeeded();
      for (String check :
          List.of(
              "version",
              "role",
              "clients",
              "timeout",
              "memory",
              "evictions",
              "saves",
              "fork",
              "slowlog",
              "replication",
              "blocked")) {
        assertFinding(limited, check, "unknown", "console");
      }
    }
  }

  @Test
  void takesThePasswordFromTheUrlElseTheEnvironment() {
    try (var server = RedisServer.start("--requirepass", SECRET)) {
      for (String variable : List.of("CARPOOL_PASSWORD", "REDISCLI_AUTH")) {
        doctor(Map.of(variable, SECRET), server.url()).succeeded().without(SECRET);
      }
      doctor(Map.of("CARPOOL_PASSWORD", "other"), ":" + SECRET + "@" + address(server))
          .succeeded()
          .without(SECRET);
      assertFinding(doctor(server.url()).failed(1, "NOAUTH"), "auth", "fail", "CARPOOL_PASSWORD");
      doctor(":wrong-one@" + address(server)).failed(1, "WRONGPASS").without("wrong-one");
      Run fromWindowsFile = doctor(Map.of("CARPOOL_PASSWORD", SECRET + "\r"), server.url());
      assertFinding(fromWindowsFile.without(SECRET), "auth", "fail", "line break");
    }
  }

  @Test
  void doesNotRepeatAPasswordThatTheServerEchoes() {
    try (var server = RedisServer.start("--rename-command", "AUTH", "")) {
      doctor(":" + SECRET + "@" + address(server)).failed(1, "unknown command").without(SECRET);
    }
  }

  @Test
  void namesAMissingDatabaseAndDeniedCommands() {
    try (var server = RedisServer.start()) {
      assertFinding(
          doctor(server.url() + "/99").failed(1, "range"), "database", "fail", "databases");
      server.command("ACL", "SETUSER", "app", "on", "nopass", "+get");
      assertFinding(
          doctor("app:@" + address(server)).succeeded(), "commands", "warn", "+ping +client|info");
      assertFinding(
          doctor("app:@" + address(server) + "/1").failed(1, "NOPERM"),
          "database",
          "fail",
          "SELECT");
    }
  }

  @Test
  void resolvesTheHostOrNamesIt() {
    try (var server = RedisServer.start()) {
      assertFinding(doctor("localhost:" + server.port()).succeeded(), "dns", "ok", "127.0.0.1");
      Run typo = doctor("localhots.invalid:" + server.port()).failed(1, "localhots.invalid");
      assertFinding(typo, "dns", "fail", "spelling");
    }
  }

  @Test
  void namesAClosedPort() {
    try (var server = RedisServer.start()) {
      server.kill();
      assertFinding(doctor(server.url()).failed(1, "refused"), "connect", "fail", "server runs");
    }
  }

  @Test
  @Timeout(20)
  void endsPromptlyOnAFrozenServer() {
    try (var server = RedisServer.start()) {
      server.freeze();
      Run run = Run.of("doctor", server.url(), "--json").failed(1, "no answer within 2s");
      assertFinding(run, "connect", "ok", "");
      assertFinding(run, "ping", "fail", "paused");
    }
  }

  @Test
  @Timeout(20)
  void endsPromptlyOnAReplyThatTrickles() {
    try (var server = RedisServer.start();
        var proxy = FaultProxy.start(server)) {
      proxy.throttle(50);
      Run.of("doctor", proxy.url()).failed(1, "info", "no answer within 2s");
    }
  }

  @Test
  void verifiesTheChainAndTheHostName() {
    Certificates ca = Certificates.trusted();
    String pem = ca.certificate().toString();
    try (var good = RedisServer.startTls(ca.server());
        var wrongHost = RedisServer.startTls(ca.wrongHost())) {
      assertFinding(doctor(good.url(), "--cacert", pem).succeeded(), "tls", "warn", "Renew");
      assertFinding(doctor(good.url()).failed(1, "No TLS"), "tls", "fail", "--cacert");
      assertFinding(doctor(wrongHost.url(), "--cacert", pem), "tls", "fail", "reissue");
      assertFinding(
          doctor(wrongHost.url() + "?verifyPeer=NONE").succeeded(), "tls", "warn", "not verified");
      assertFinding(doctor(address(good)), "ping", "fail", "rediss://");
      assertFinding(
          Run.of("doctor", "--json", "rediss://127.0.0.1:" + good.plainPort()),
          "tls",
          "fail",
          "Use redis://");
      doctor(address(good), "--cacert", pem).failed(2, "rediss://");
      doctor(good.url(), "--cacert", "none.pem").failed(2, "--cacert", "none.pem");
    }
  }

  @Test
  void readsAuthoritiesAsPeopleSaveThem(@TempDir Path folder) throws IOException {
    Certificates ca = Certificates.trusted();
    String pem = Files.readString(ca.certificate());
    String key = Files.readString(ca.server().key());
    Path file = folder.resolve("ca.pem");
    try (var server = RedisServer.startTls(ca.server())) {
      for (byte[] saved :
          List.of(
              ("\uFEFF" + pem).getBytes(UTF_8),
              ("\uFEFF" + pem.replace("\n", "\r\n")).getBytes(UTF_16LE),
              (key + pem).getBytes(UTF_8),
              ("subject=test\n" + pem.indent(2) + key + "# end\n").getBytes(UTF_8),
              Base64.getMimeDecoder().decode(pem.replaceAll("-----.*?-----", "")))) {
        doctor(server.url(), "--cacert", Files.write(file, saved).toString()).succeeded();
      }
      doctor(server.url(), "--cacert", Files.writeString(file, key).toString())
          .failed(2, "--cacert", "private key", "no certificate");
      doctor(server.url(), "--cacert", Files.writeString(file, pem.substring(0, 200)).toString())
          .failed(2, "--cacert", "END CERTIFICATE");
      doctor(server.url(), "--cacert", ca.trustStore().toString())
          .failed(2, "--cacert", "neither PEM nor DER");
    }
  }

  @Test
  void presentsAClientCertificate() {
    Certificates ca = Certificates.trusted();
    String pem = ca.certificate().toString();
    String[] options = {"--cacert", pem, "--keystore", ca.client().keyStore().toString()};
    try (var server = RedisServer.startMutualTls(ca.server())) {
      doctor(Map.of("CARPOOL_KEYSTORE_PASSWORD", Certificates.PASSWORD), server.url(), options)
          .succeeded();
      doctor(server.url(), options).failed(2, "CARPOOL_KEYSTORE_PASSWORD");
      assertThat(doctor(server.url(), "--cacert", pem).failed(1, "failed").out())
          .contains("--keystore");
    }
  }
}
