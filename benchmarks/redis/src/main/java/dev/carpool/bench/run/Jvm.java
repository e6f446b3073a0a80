package dev.carpool.bench.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.reflect.TypeToken;
import dev.carpool.bench.driver.Endpoint;
import dev.carpool.bench.load.Metric;
import dev.carpool.bench.plan.Cell;
import dev.carpool.bench.plan.Contender;
import dev.carpool.bench.run.Order.Step;
import dev.carpool.bench.run.Order.Task;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A contender's own JVM. It lives from cell to cell, so that its code is compiled only once. */
final class Jvm implements Runner {

  private static final List<String> FLAGS =
      List.of(
          // A heap that grows, or is touched for the first time, stalls a turn for up to seconds.
          "-Xms1g",
          "-Xmx1g",
          "-XX:+AlwaysPreTouch",
          // Keeps the compiler's queue through the pauses of the warm-up.
          "-XX:TieredCompileTaskTimeout=10000",
          "--enable-native-access=ALL-UNNAMED");
  private static final Duration STUCK = Duration.ofSeconds(45);
  private static final Duration EXIT_LIMIT = Duration.ofSeconds(20);
  private static final TypeToken<Map<Metric, Double>> FIGURES = new TypeToken<>() {};
  private static final Gson GSON = new Gson();

  private final Contender contender;
  private final Process process;
  private final PrintWriter orders;
  private final BufferedReader answers;
  private @Nullable Task task;

  Jvm(Contender contender, List<String> flags) throws IOException {
    this.contender = contender;
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(FLAGS);
    flags.forEach(flag -> command.add(flag.replace("{}", contender.id())));
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), Worker.class.getName()));
    process = new ProcessBuilder(command).redirectError(Redirect.INHERIT).start();
    orders = new PrintWriter(process.outputWriter(UTF_8), true);
    answers = process.inputReader(UTF_8);
  }

  @Override
  public void enter(Cell cell, Endpoint endpoint, List<Long> serverPids) {
    task = new Task(contender, cell, endpoint, serverPids);
  }

  @Override
  public Map<Metric, Double> turn(Duration window, double perSecond) throws IOException {
    return ask(Step.TURN, window, perSecond);
  }

  @Override
  public void warmUp(Duration limit, double perSecond) throws IOException {
    ask(Step.WARM_UP, limit, perSecond);
  }

  @Override
  public Map<Metric, Double> weighAndLeave(Duration operation, double perSecond)
      throws IOException {
    return ask(Step.WEIGH, operation, perSecond);
  }

  @Override
  public void leave() throws IOException {
    ask(Step.LEAVE, Duration.ZERO, 0);
  }

  /** Lets it exit by itself, so that a flight recording is written. */
  @Override
  public void close() {
    orders.close();
    CompletableFuture<?> killing = killAfter(EXIT_LIMIT);
    answers.lines().forEach(System.err::println);
    process.onExit().join();
    killing.cancel(false);
  }

  private Map<Metric, Double> ask(Step step, Duration time, double perSecond) throws IOException {
    orders.println(
        GSON.toJson(new Order(step, Objects.requireNonNull(task), time.toMillis(), perSecond)));
    CompletableFuture<?> killing = killAfter(time.plus(STUCK));
    try {
      for (String line = answers.readLine(); line != null; line = answers.readLine()) {
        if (line.startsWith(Worker.DONE)) {
          return GSON.fromJson(line.substring(Worker.DONE.length()), FIGURES);
        }
        if (line.startsWith(Worker.FAILED)) {
          throw new IOException(line.substring(Worker.FAILED.length()));
        }
        System.err.println(line);
      }
      throw new IOException("Its JVM ended without an answer");
    } finally {
      killing.cancel(false);
    }
  }

  private CompletableFuture<?> killAfter(Duration delay) {
    return CompletableFuture.runAsync(
        () -> process.toHandle().destroyForcibly(),
        CompletableFuture.delayedExecutor(delay.toMillis(), TimeUnit.MILLISECONDS));
  }
}
