package dev.carpool.bench.run;

import dev.carpool.bench.load.Metric;
import dev.carpool.bench.load.Workload;
import dev.carpool.bench.plan.Cell;
import dev.carpool.bench.plan.Contender;
import dev.carpool.bench.plan.Site;
import dev.carpool.bench.report.Outcome;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Runs cells: one contender at a time, in rounds whose order rotates, so drift hits all alike. */
public final class Race implements AutoCloseable {

  /**
   * How every cell is run.
   *
   * @param warmUp the longest that one contender warms up for one cell
   */
  public record Settings(int rounds, Duration window, Duration warmUp, List<String> jvmFlags) {}

  private final Settings settings;
  private final Map<String, Runner> runners = new HashMap<>();
  private @Nullable Servers servers;

  public Race(Settings settings) {
    this.settings = settings;
  }

  /** Runs a cell. A contender that fails drops out of it, and the others go on. */
  public Outcome run(Cell cell, List<String> entries, boolean weigh) {
    if (servers == null || servers.site() != cell.site()) {
      closeServers();
      servers = Servers.start(cell.site());
    }
    servers.seed(cell);
    return new Heat(cell, entries, servers).run(weigh);
  }

  /** Ends the JVMs of all other contenders, which frees their memory. */
  public void keepOnly(Collection<String> entries) {
    List.copyOf(runners.keySet()).stream().filter(e -> !entries.contains(e)).forEach(this::retire);
  }

  @Override
  public void close() {
    runners.values().forEach(Runner::close);
    closeServers();
  }

  private void closeServers() {
    if (servers != null) {
      servers.close();
    }
  }

  private Runner runner(String entry) throws IOException {
    Runner runner = runners.get(entry);
    if (runner == null) {
      Contender contender = Contender.of(entry);
      List<String> flags = new ArrayList<>(settings.jvmFlags());
      flags.addAll(Contender.flags(entry));
      runner =
          contender == Contender.REDIS_BENCHMARK ? new RedisBenchmark() : new Jvm(contender, flags);
      runners.put(entry, runner);
    }
    return runner;
  }

  private void retire(String entry) {
    Runner runner = runners.remove(entry);
    if (runner != null) {
      runner.close();
    }
  }

  private interface Leg {
    void run(String entry) throws IOException;
  }

  /** One cell in progress. */
  private final class Heat {
    private final Cell cell;
    private final List<String> entries;
    private final Servers site;
    private final Map<String, List<Map<Metric, Double>>> turns = new LinkedHashMap<>();
    private final Map<String, String> failures = new TreeMap<>();
    private double perSecond;

    Heat(Cell cell, List<String> entries, Servers site) {
      this.cell = cell;
      this.entries = entries;
      this.site = site;
      entries.forEach(entry -> turns.put(entry, new ArrayList<>()));
    }

    Outcome run(boolean weigh) {
      Double roundTrip = cell.site() == Site.FAR ? site.roundTripMicros() : null;
      if (cell.workload() == Workload.START) {
        rounds(this::coldTurn);
      } else {
        if (cell.openLoop()) {
          String stock =
              entries.stream()
                  .filter(e -> Contender.of(e).isPeer())
                  .findFirst()
                  .orElse(entries.get(0));
          each(List.of(stock), this::setArrivalRate);
        }
        each(entries, entry -> enter(entry).warmUp(settings.warmUp(), perSecond));
        rounds(this::turn);
        each(entries, weigh ? this::weighAndLeave : entry -> runner(entry).leave());
      }
      turns.keySet().removeAll(failures.keySet());
      return new Outcome(cell.name(), roundTrip, turns, failures);
    }

    private void rounds(Leg turn) {
      List<String> order = new ArrayList<>(entries);
      for (int round = 0; round < settings.rounds(); round++) {
        each(order, turn);
        Collections.rotate(order, -1);
      }
    }

    private void each(List<String> order, Leg leg) {
      for (String entry : order) {
        try {
          if (!failures.containsKey(entry)) {
            leg.run(entry);
          }
        } catch (IOException e) {
          failures.put(entry, String.valueOf(e.getMessage()));
          retire(entry);
        }
      }
    }

    /** Stock's capacity is its median throughput in a closed loop. */
    private void setArrivalRate(String entry) throws IOException {
      Runner stock = enter(entry);
      stock.warmUp(settings.warmUp(), 0);
      List<Map<Metric, Double>> capacity = new ArrayList<>();
      for (int round = 0; round < settings.rounds(); round++) {
        capacity.add(stock.turn(settings.window(), 0));
      }
      double operations = Outcome.median(capacity, Metric.THROUGHPUT) / cell.commandsEach();
      perSecond = operations * cell.loadPercent() / 100;
    }

    private Runner enter(String entry) throws IOException {
      Runner runner = runner(entry);
      runner.enter(cell, site.endpoint(clientName(entry)), site.pids());
      return runner;
    }

    private void turn(String entry) throws IOException {
      // Part load yields few samples for the tail, and few ticks of CPU time.
      Duration window = settings.window().multipliedBy(cell.openLoop() ? 2 : 1);
      Map<Metric, Double> figures = new EnumMap<>(runner(entry).turn(window, perSecond));
      figures.putIfAbsent(Metric.SOCKETS, (double) site.socketsNamed(clientName(entry)));
      Objects.requireNonNull(turns.get(entry)).add(figures);
    }

    /** It comes after every timed turn, and its one figure stands for all the rounds. */
    private void weighAndLeave(String entry) throws IOException {
      List<Map<Metric, Double>> rounds = Objects.requireNonNull(turns.get(entry));
      double inFlight = (double) cell.callers().count() * cell.commandsEach();
      double seconds = inFlight / Outcome.median(rounds, Metric.THROUGHPUT);
      Duration operation = Duration.ofMillis(Math.round(1000 * seconds));
      Map<Metric, Double> heap = runner(entry).weighAndLeave(operation, perSecond);
      rounds.forEach(round -> round.putAll(heap));
    }

    private void coldTurn(String entry) throws IOException {
      retire(entry);
      enter(entry);
      turn(entry);
      retire(entry);
    }

    private String clientName(String entry) {
      return "contender-" + entries.indexOf(entry);
    }
  }
}
