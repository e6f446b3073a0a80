package dev.carpool.bench.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import dev.carpool.bench.driver.Driver;
import dev.carpool.bench.load.Callers;
import dev.carpool.bench.load.ColdStart;
import dev.carpool.bench.load.LiveHeap;
import dev.carpool.bench.load.Metric;
import dev.carpool.bench.load.Operation;
import dev.carpool.bench.load.Turn;
import dev.carpool.bench.load.Workload;
import dev.carpool.bench.plan.Cell;
import dev.carpool.bench.run.Order.Task;
import dev.carpool.testing.Certificates;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The main class of a contender's JVM. It follows orders until its input ends or one fails. */
public final class Worker {

  /** Marks an answer, since the JVM's own logs share standard output. */
  static final String DONE = "#done ";

  static final String FAILED = "#failed ";

  private static final Duration BURST = Duration.ofMillis(200);
  private static final double SETTLED_COMPILING_SHARE = 0.1;

  /** Above the counts at which HotSpot calls its optimizing compiler. */
  private static final int FEWEST_WARM_COMMANDS = 20_000;

  private static final int MOST_FILLERS = 128;
  private static final Duration FILLING = Duration.ofMillis(100);

  private static final Duration QUIET_PROBE = Duration.ofMillis(30);
  private static final int MOST_QUIET_PROBES = 100;

  private @Nullable Driver driver;
  private @Nullable Operation operation;
  private double warmCommands;

  private Worker() {}

  public static void main(String[] unused) {
    Gson gson = new Gson();
    Worker worker = new Worker();
    try (BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, UTF_8))) {
      for (String line = orders.readLine(); line != null; line = orders.readLine()) {
        System.out.println(DONE + gson.toJson(worker.follow(gson.fromJson(line, Order.class))));
      }
    } catch (Throwable e) {
      e.printStackTrace(System.err);
      System.out.println(FAILED + e.toString().replace('\n', ' '));
    }
    System.exit(0);
  }

  private Map<Metric, Double> follow(Order order) throws InterruptedException {
    Duration time = Duration.ofMillis(order.millis());
    return switch (order.step()) {
      case WARM_UP -> warmUp(order.task(), time, order.perSecond());
      case TURN -> turn(order.task(), time, order.perSecond());
      case WEIGH -> weighAndLeave(order.task(), time, order.perSecond());
      case LEAVE -> leave();
    };
  }

  /**
   * Hundreds of busy callers starve the compiler, so each burst is followed by a pause in which it
   * catches up. Warm-up ends with the first burst that gives it next to nothing to do.
   */
  private Map<Metric, Double> warmUp(Task task, Duration limit, double perSecond)
      throws InterruptedException {
    long deadline = System.nanoTime() + limit.toNanos();
    if (task.cell().callers().virtual() > 0) {
      fillPool(task);
    }
    boolean settled;
    do {
      long start = System.nanoTime();
      long compiledBefore = compilingMillis();
      double throughput = load(task, BURST, perSecond).getOrDefault(Metric.THROUGHPUT, 0.0);
      long burstMillis = Duration.ofNanos(System.nanoTime() - start).toMillis();
      warmCommands += throughput * burstMillis / 1000;
      awaitQuiet();
      boolean tooSlowToCount = throughput < FEWEST_WARM_COMMANDS / 10.0;
      settled =
          (warmCommands >= FEWEST_WARM_COMMANDS || tooSlowToCount)
              && compilingMillis() - compiledBefore < SETTLED_COMPILING_SHARE * burstMillis;
    } while (!settled && System.nanoTime() - deadline < 0);
    return Map.of();
  }

  /**
   * While Commons Pool connects its last socket, the other borrowers spin. Virtual threads that do
   * so keep the carriers from the one that connects, for good; so platform threads go first.
   */
  private void fillPool(Task task) throws InterruptedException {
    Callers fillers = new Callers(Math.min(task.cell().callers().count(), MOST_FILLERS), 0);
    new Turn(operation(task), fillers, 0).rehearse(FILLING);
  }

  private Map<Metric, Double> turn(Task task, Duration window, double perSecond)
      throws InterruptedException {
    Map<Metric, Double> figures =
        task.cell().workload() == Workload.START
            ? ColdStart.measure(() -> operation(task), window)
            : load(task, window, perSecond);
    awaitQuiet();
    return figures;
  }

  private Map<Metric, Double> load(Task task, Duration window, double perSecond)
      throws InterruptedException {
    return new Turn(operation(task), task.cell().callers(), perSecond)
        .measure(window, task.cell().commandsEach(), task.serverPids());
  }

  private Map<Metric, Double> weighAndLeave(Task task, Duration operationTime, double perSecond)
      throws InterruptedException {
    long peak = new Turn(operation(task), task.cell().callers(), perSecond).weigh(operationTime);
    leave();
    return Map.of(Metric.HEAP, (peak - LiveHeap.now()) / 1e6);
  }

  private Operation operation(Task task) {
    if (operation == null) {
      String trustStore = task.endpoint().trustStore();
      if (trustStore != null) {
        System.setProperty("javax.net.ssl.trustStore", trustStore);
        System.setProperty("javax.net.ssl.trustStorePassword", Certificates.PASSWORD);
      }
      Cell cell = task.cell();
      driver = task.contender().open(task.endpoint(), cell);
      operation = cell.workload().operation(driver, cell.size(), cell.callers());
    }
    return operation;
  }

  private Map<Metric, Double> leave() throws InterruptedException {
    if (operation != null && driver != null) {
      operation.close();
      driver.close();
    }
    operation = null;
    driver = null;
    awaitQuiet();
    return Map.of();
  }

  /** Lets the compiler and the collector finish, so that they cost no other contender's turn. */
  private static void awaitQuiet() throws InterruptedException {
    for (int probe = 0; probe < MOST_QUIET_PROBES; probe++) {
      Duration before = cpu();
      Thread.sleep(QUIET_PROBE.toMillis());
      if (cpu().minus(before).compareTo(QUIET_PROBE.dividedBy(2)) < 0) {
        return;
      }
    }
  }

  private static Duration cpu() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
  }

  private static long compilingMillis() {
    return ManagementFactory.getCompilationMXBean().getTotalCompilationTime();
  }
}
