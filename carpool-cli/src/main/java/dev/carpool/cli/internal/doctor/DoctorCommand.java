package dev.carpool.cli.internal.doctor;

import dev.carpool.cli.internal.output.Output;
import dev.carpool.cli.internal.server.Finding;
import dev.carpool.cli.internal.server.Probe;
import dev.carpool.cli.internal.server.ProbeFailure;
import dev.carpool.cli.internal.server.ServerOptions;
import dev.carpool.cli.internal.server.Target;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Checks a server against a pool's settings, without changing it. */
@Command(
    name = "doctor",
    description =
        "Check a server against the pool's settings, and say how to fix each finding. Read-only.")
public final class DoctorCommand implements Callable<Integer> {
  private static final int PINGS = 200;
  private static final Duration PING_BUDGET = Duration.ofSeconds(1);

  private final Output output;

  @SuppressWarnings("NullAway.Init") // Set by picocli.
  @Spec
  CommandSpec spec;

  @Parameters(paramLabel = "URL", description = ServerOptions.URL_HELP)
  String url = "";

  @Option(
      names = "--timeout",
      paramLabel = "TIME",
      description = "How long each step may take (default: 2s).")
  Duration timeout = Duration.ofSeconds(2);

  @Mixin final PoolSettings pool = new PoolSettings();
  @Mixin final ServerOptions server;

  public DoctorCommand(Output output, Map<String, String> environment) {
    this.output = output;
    this.server = new ServerOptions(environment);
  }

  @Override
  public Integer call() {
    Target target = server.target(spec.commandLine(), url);
    List<Finding> findings = new ArrayList<>();
    RoundTrips roundTrips = null;
    try (Probe probe = Probe.open(target, timeout, findings::add)) {
      roundTrips = RoundTrips.of(probe.ping(PINGS, PING_BUDGET));
      findings.add(roundTrips.finding());

      Map<String, String> info = probe.info();
      findings.add(ServerChecks.version(info));
      findings.add(ServerChecks.role(info));
      Optional<String> maxClients =
          Optional.ofNullable(info.get("maxclients")).or(() -> probe.setting("maxclients"));
      findings.add(ServerChecks.clients(info, maxClients, pool));
      findings.add(ServerChecks.idleTimeout(probe.setting("timeout"), pool));
      findings.add(ServerChecks.keepalive(probe.setting("tcp-keepalive")));
    } catch (ProbeFailure e) {
      findings.add(e.finding());
    }
    return output.print(spec.commandLine(), DoctorReport.of(target, findings, roundTrips));
  }
}
