package dev.carpool.bench.objects;

import dev.carpool.bench.objects.Report.Sample;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Runs each contender in a JVM of its own, in interleaved rounds, and prints the medians. */
@Command(
    name = "bin/bench objects",
    description = "Times borrow and return in Carpool and other object pools, with JMH.",
    showDefaultValues = true)
public final class ObjectBench implements Callable<Integer> {
  @Option(
      names = "--cells",
      split = ",",
      description =
          "T is threads, V virtual threads, K keys and P the pool's size: ${COMPLETION-CANDIDATES}.")
  List<Cell> cells = Cell.all(/* keyed= */ false);

  @Option(names = "--keyed", description = "Time the cells with keys, in place of --cells.")
  boolean keyed;

  @Option(names = "--contenders", split = ",", description = "The pools to time.")
  List<Contender> contenders = List.of(Contender.values());

  @Option(names = "--rounds", description = "JVMs for each contender in each cell.")
  int rounds = 3;

  @Option(names = "--millis", description = "Time of the warm-up, and of the measurement.")
  int millis = 1500;

  @Option(names = "--quick", description = "One round of 500 ms: a minute and a half in all.")
  boolean quick;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  /** Runs the command. */
  public static void main(String[] arguments) {
    System.exit(
        new CommandLine(new ObjectBench())
            .setCaseInsensitiveEnumValuesAllowed(true)
            .execute(arguments));
  }

  @Override
  public Integer call() throws RunnerException {
    if (quick) {
      rounds = 1;
      millis = 500;
    }
    List<Sample> samples = new ArrayList<>();
    for (Cell cell : keyed ? Cell.all(keyed) : cells) {
      List<Contender> order = new ArrayList<>(contenders);
      order.removeIf(contender -> !cell.admits(contender));
      for (int round = 1; round <= rounds; round++) {
        for (Contender contender : order) {
          Sample sample = measure(cell, contender);
          System.err.printf(
              "%s %d/%d %s: %,.0f a second%n",
              cell, round, rounds, contender.title, sample.perSecond());
          samples.add(sample);
        }
        Collections.rotate(order, 2);
      }
    }
    System.out.printf(
        "JDK %s on %d cores; medians of %d rounds of %d ms.%n",
        Runtime.version(), Runtime.getRuntime().availableProcessors(), rounds, millis);
    System.out.print(Report.of(samples));
    return 0;
  }

  private Sample measure(Cell cell, Contender contender) throws RunnerException {
    ChainedOptionsBuilder options =
        new OptionsBuilder()
            .include("PoolBenchmark." + cell.method)
            .param("contender", contender.name())
            .param("size", Integer.toString(cell.size))
            .param("keys", Integer.toString(cell.keys))
            .threads(cell.threads)
            .forks(1)
            .warmupIterations(2)
            .warmupTime(TimeValue.milliseconds(millis / 2))
            .measurementIterations(1)
            .measurementTime(TimeValue.milliseconds(millis))
            .shouldFailOnError(true)
            .verbosity(VerboseMode.SILENT);
    if (cell == Cell.HOLD) {
      RunResult result = new Runner(options.addProfiler(WaitProfiler.class).build()).runSingle();
      return new Sample(
          cell,
          contender,
          secondary(result, "loans"),
          secondary(result, WaitProfiler.WORST_WAIT),
          secondary(result, WaitProfiler.CPU));
    }
    // Among busy threads a background compiler would starve, and so would the warm-up.
    RunResult result = new Runner(options.jvmArgsAppend("-Xbatch").build()).runSingle();
    double perSecond =
        cell.method.equals("cycle")
            ? result.getPrimaryResult().getScore()
            : secondary(result, "loans");
    return new Sample(cell, contender, perSecond, 0, 0);
  }

  private static double secondary(RunResult result, String label) {
    return Objects.requireNonNull(result.getSecondaryResults().get(label), label).getScore();
  }
}
