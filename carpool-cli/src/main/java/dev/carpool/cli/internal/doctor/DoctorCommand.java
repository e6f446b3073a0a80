package dev.carpool.cli.internal.doctor;

import dev.carpool.cli.internal.output.Output;
import dev.carpool.cli.internal.server.ServerOptions;
import dev.carpool.cli.internal.server.Target;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Gatherers;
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
  private static final int NODES_AT_ONCE = 16;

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
    var checkup = new Checkup(timeout, pool);
    Checkup.Result first = checkup.examine(target);
    List<DoctorReport.Node> others =
        first.nodes().stream()
            .gather(Gatherers.mapConcurrent(NODES_AT_ONCE, node -> checkup.examine(target, node)))
            .toList();
    return output.print(
        spec.commandLine(), DoctorReport.of(target, first.findings(), first.roundTrips(), others));
  }
}
