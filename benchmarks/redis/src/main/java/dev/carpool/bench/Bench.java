package dev.carpool.bench;

import dev.carpool.bench.plan.Cell;
import dev.carpool.bench.plan.Contender;
import dev.carpool.bench.plan.Suite;
import dev.carpool.bench.report.Outcome;
import dev.carpool.bench.report.Results;
import dev.carpool.bench.run.Race;
import dev.carpool.testing.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** The command line of {@code bin/bench}. */
@Command(
    name = "bin/bench",
    description = "Times Carpool beside other Redis clients, on throwaway servers.",
    footer = {
      "",
      "Options of the script:",
      "  --no-build    use the classes of the last build",
      "  --build-only  build, and run nothing",
      "  objects       run the JMH benchmarks of the generic pool instead"
    },
    showDefaultValues = true,
    sortOptions = false)
public final class Bench implements Callable<Integer> {

  @Parameters(
      paramLabel = "WHAT",
      description =
          "Suites, 'all', cells ([WORKLOAD[:SIZE]/]CALLERS[@SITE][,LOAD%%]), or"
              + " .json results to print and draw again.")
  private List<String> what = List.of("main");

  @Option(
      names = {"-c", "--contenders"},
      split = ",",
      paramLabel = "NAME[+FLAG]",
      showDefaultValue = CommandLine.Help.Visibility.NEVER,
      description = "Contenders in place of each suite's own.")
  private List<String> entries = List.of();

  @Option(
      names = {"-r", "--rounds"},
      description = "Turns of each contender in each cell.")
  private int rounds = 3;

  @Option(
      names = {"-s", "--seconds"},
      description = "The length of a turn.")
  private double seconds = 0.6;

  @Option(
      names = {"-w", "--warm-up"},
      description = "The most seconds that a contender warms up for a cell.")
  private double warmUpSeconds = 12;

  @Option(names = "--heap", description = "Measure the live heap too, as the suite 'scale' does.")
  private boolean heap;

  @Option(
      names = {"-J", "--jvm"},
      paramLabel = "FLAG",
      showDefaultValue = CommandLine.Help.Visibility.NEVER,
      description = "A flag for every contender's JVM; {} becomes the contender's name.")
  private List<String> jvmFlags = List.of();

  @Option(
      names = {"-o", "--out"},
      description = "Where each suite's results, tables and chart go.")
  private Path out = Path.of("target", "bench");

  @Option(names = "--list", description = "List the suites and contenders.")
  private boolean list;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  @SuppressWarnings("NullAway.Init") // Set by picocli.
  @Spec
  private CommandSpec command;

  public static void main(String[] arguments) {
    System.exit(new CommandLine(new Bench()).execute(arguments));
  }

  /** Returns 1 if a contender failed or gave a wrong reply; a missed target is only reported. */
  @Override
  public Integer call() throws IOException {
    if (list) {
      Suite.ALL.forEach(Bench::describe);
      return 0;
    }
    if (what.stream().allMatch(name -> name.endsWith(".json"))) {
      for (String file : what) {
        if (!Files.isRegularFile(Path.of(file))) {
          throw new ParameterException(command.commandLine(), "There is no file " + file);
        }
        Results results = Results.read(Path.of(file));
        results.write(out);
        System.out.print(results.markdown());
      }
      return 0;
    }
    List<Suite> suites = plan();
    String conditions = conditions();
    boolean failed = false;
    try (Race race =
        new Race(new Race.Settings(rounds, time(seconds), time(warmUpSeconds), jvmFlags))) {
      for (int i = 0; i < suites.size(); i++) {
        race.keepOnly(
            suites.stream()
                .skip(i)
                .flatMap(later -> later.fields().stream())
                .flatMap(field -> entered(field).stream())
                .toList());
        Results results = run(race, suites.get(i), conditions);
        System.out.print(results.markdown());
        failed |= results.anyFailed();
      }
    }
    System.err.println("Results and charts are in " + out);
    return failed ? 1 : 0;
  }

  private List<Suite> plan() {
    try {
      if (rounds < 1 || !(seconds >= 0.01)) {
        throw new IllegalArgumentException("--rounds must be 1 or more, --seconds 0.01 or more");
      }
      entries.forEach(Contender::of);
      return Suite.select(what);
    } catch (IllegalArgumentException e) {
      throw new ParameterException(command.commandLine(), e.getMessage(), e);
    }
  }

  private Results run(Race race, Suite suite, String conditions) throws IOException {
    List<Outcome> outcomes = new ArrayList<>();
    Results results = new Results(suite.name(), conditions, outcomes);
    for (Suite.Field field : suite.fields()) {
      Cell cell = field.cell();
      List<String> entered = entered(field);
      System.err.print(suite.name() + " " + cell.name() + ": ");
      if (entered.isEmpty()) {
        System.err.println("skipped, since none of these contenders runs it");
      } else {
        long start = System.nanoTime();
        outcomes.add(race.run(cell, entered, heap || suite.weighs()));
        System.err.println(Duration.ofNanos(System.nanoTime() - start).toSeconds() + " s");
        // After every cell, so that a run which is cut short keeps what it has.
        results.write(out);
      }
    }
    return results;
  }

  private List<String> entered(Suite.Field field) {
    return (entries.isEmpty() ? field.entries() : entries)
        .stream()
            .map(String::strip)
            .distinct()
            .filter(entry -> Contender.of(entry).enters(field.cell()))
            .toList();
  }

  private String conditions() {
    try (RedisServer server = RedisServer.start()) {
      List<String> hello = server.command("HELLO").lines().toList();
      return "%s cores, %s %s, JDK %s, %s %s. Medians of %s interleaved rounds of %s s%s."
          .formatted(
              Runtime.getRuntime().availableProcessors(),
              System.getProperty("os.name"),
              System.getProperty("os.arch"),
              System.getProperty("java.version"),
              hello.get(hello.indexOf("server") + 1),
              hello.get(hello.indexOf("version") + 1),
              rounds,
              seconds,
              jvmFlags.isEmpty() ? "" : ", with " + String.join(" ", jvmFlags));
    }
  }

  private static void describe(Suite suite) {
    System.out.println(suite.name());
    for (Suite.Field field : suite.fields()) {
      System.out.printf("  %-24s %s%n", field.cell().name(), String.join(",", field.entries()));
    }
  }

  private static Duration time(double seconds) {
    return Duration.ofMillis(Math.round(seconds * 1000));
  }
}
