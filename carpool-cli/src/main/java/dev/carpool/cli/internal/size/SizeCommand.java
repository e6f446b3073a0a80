package dev.carpool.cli.internal.size;

import dev.carpool.Sizing;
import dev.carpool.cli.internal.input.Quantities;
import dev.carpool.cli.internal.output.Output;
import dev.carpool.cli.internal.output.Text;
import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** Sizes a pool from a rate and a time per command. */
@Command(
    name = "size",
    description = "Work out how many connections a load needs, and whether they fit the server.")
public final class SizeCommand implements Callable<Integer> {
  private final Output output;

  @SuppressWarnings("NullAway.Init") // Set by picocli.
  @Spec
  CommandSpec spec;

  @Option(
      names = "--qps",
      required = true,
      paramLabel = "N",
      converter = Rate.class,
      description = "Commands a second from each instance at its peak, such as 50k.")
  int qps;

  @Option(
      names = "--latency",
      required = true,
      paramLabel = "TIME",
      description = "The mean time of one command, such as 0.5ms or 500us.")
  Duration latency = Duration.ZERO;

  @Option(
      names = "--instances",
      paramLabel = "N",
      description = "Instances of the application, each with a pool (default: ${DEFAULT-VALUE}).")
  int instances = 1;

  @Option(
      names = {"--maxclients", "--max-clients"},
      paramLabel = "N",
      description = "The server's maxclients (default: ${DEFAULT-VALUE}, as in Redis).")
  int maxclients = 10_000;

  public SizeCommand(Output output) {
    this.output = output;
  }

  @Override
  public Integer call() {
    Sizing sizing;
    try {
      sizing = Sizing.of(qps, latency);
    } catch (IllegalArgumentException e) {
      throw new ParameterException(
          spec.commandLine(),
          "--qps x --latency is over "
              + Text.count(Sizing.MAX_LOAD)
              + " connections: check the units",
          e);
    }
    return output.print(
        spec.commandLine(), SizeReport.of(qps, latency, sizing, instances, maxclients));
  }

  static final class Rate implements ITypeConverter<Integer> {
    @Override
    public Integer convert(String text) {
      return Quantities.rate(text);
    }
  }
}
