package dev.carpool.cli.internal.demo;

import dev.carpool.cli.internal.output.Output;
import dev.carpool.cli.internal.server.ServerOptions;
import dev.carpool.cli.internal.server.Target;
import dev.carpool.launcher.ReservedPort;
import dev.carpool.launcher.ServerProcess;
import dev.carpool.redis.RedisUrl;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** Shows Carpool beside stock JedisPool: first under load, then with the server frozen. */
@Command(
    name = "demo",
    description =
        "Run one workload through stock JedisPool and through Carpool on a throwaway server,"
            + " checking every reply; then freeze the server and compare them again.")
public final class DemoCommand implements Callable<Integer> {
  private static final int MAX_THREADS = 2000;
  private static final Duration SHORTEST_ACT = Duration.ofMillis(100);
  private static final Duration LONGEST_ACT = Duration.ofMinutes(5);
  private static final Duration DEFAULT_FREEZE = Duration.ofSeconds(7);

  private final Output output;

  @SuppressWarnings("NullAway.Init") // Set by picocli.
  @Spec
  CommandSpec spec;

  @Option(
      names = "--url",
      paramLabel = "URL",
      description = {
        "Put the load on this server instead. It is never frozen, and only keys under "
            + Workload.PREFIX
            + " are touched, which expire.",
        ServerOptions.URL_HELP
      })
  @Nullable String url;

  @Option(
      names = "--threads",
      paramLabel = "N",
      description = "Callers under load (default: ${DEFAULT-VALUE}).")
  int threads = 200;

  @Option(
      names = "--duration",
      paramLabel = "TIME",
      description = "How long the load runs in all, warm-up included (default: 20s).")
  Duration duration = Duration.ofSeconds(20);

  @Option(
      names = "--freeze",
      paramLabel = "TIME",
      description = "How long the throwaway server stays frozen (default: 7s).")
  @Nullable Duration freeze;

  @Mixin final ServerOptions server;

  public DemoCommand(Output output, Map<String, String> environment) {
    this.output = output;
    this.server = new ServerOptions(environment);
  }

  @Override
  public Integer call() throws InterruptedException {
    Duration frozenFor = Objects.requireNonNullElse(freeze, DEFAULT_FREEZE);
    require(threads <= MAX_THREADS, "--threads must be at most " + MAX_THREADS);
    require(isSensible(duration), "--duration must be from 100ms to 5min");
    require(isSensible(frozenFor), "--freeze must be from 100ms to 5min");
    require(
        url == null || freeze == null,
        "--freeze cannot go with --url: only the throwaway server is frozen");
    require(url != null || !server.hasTls(), "--cacert and --keystore need --url");

    DemoReport report;
    try (var progress = new Progress(spec.commandLine().getErr())) {
      report =
          url == null
              ? onThrowawayServer(frozenFor, progress)
              : DemoReport.of(load(server.target(spec.commandLine(), url), progress), null);
    }
    return output.print(spec.commandLine(), report);
  }

  private DemoReport onThrowawayServer(Duration frozenFor, Progress progress)
      throws InterruptedException {
    try (ServerProcess process = ServerProcess.start("", List.of())) {
      var target =
          new Target(RedisUrl.parse(ReservedPort.HOST + ":" + process.port()), null, null, null);
      LoadAct.Result load = load(target, progress);
      return DemoReport.of(load, new FreezeAct(process, target, progress).run(frozenFor));
    }
  }

  private LoadAct.Result load(Target target, Progress progress) throws InterruptedException {
    return new LoadAct(target, threads, progress).run(duration);
  }

  private static boolean isSensible(Duration act) {
    return act.compareTo(SHORTEST_ACT) >= 0 && act.compareTo(LONGEST_ACT) <= 0;
  }

  private void require(boolean condition, String message) {
    if (!condition) {
      throw new ParameterException(spec.commandLine(), message);
    }
  }
}
