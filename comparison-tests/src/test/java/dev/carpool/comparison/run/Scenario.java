package dev.carpool.comparison.run;

import static java.util.stream.Collectors.joining;

import dev.carpool.comparison.app.Settings;
import dev.carpool.comparison.app.Side;
import dev.carpool.comparison.app.Stack;
import dev.carpool.comparison.run.Judge.Ruling;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** Servers, workloads and a fault, under which Carpool must do no worse than stock. */
public final class Scenario<D extends Deployment> {
  private static boolean loaded; // Guarded by the class.

  private final String name;
  private final Supplier<D> deploy;
  private final List<Workload> workloads = new ArrayList<>(Workloads.ordinary());
  private Set<Side> mustWork = Set.of(Side.values());
  private UnaryOperator<Settings> configure = UnaryOperator.identity();

  private Scenario(String name, Supplier<D> deploy) {
    this.name = name;
    this.deploy = deploy;
  }

  public static <D extends Deployment> Scenario<D> on(String name, Supplier<D> deploy) {
    return new Scenario<>(name, deploy);
  }

  /** Adds to the ordinary workloads. */
  public Scenario<D> with(Workload... more) {
    workloads.addAll(List.of(more));
    return this;
  }

  /** Replaces the ordinary workloads. */
  public Scenario<D> withOnly(Workload... these) {
    workloads.clear();
    return with(these);
  }

  /** Sets the applications' timeout, on both sides. */
  public Scenario<D> withTimeout(Duration timeout) {
    configure = settings -> settings.withTimeout(timeout);
    return this;
  }

  /** Starts without waiting for stock, whose unfair pool may never serve some of its waiters. */
  public Scenario<D> whereStockMayStarve() {
    mustWork = Set.of(Side.CARPOOL);
    return this;
  }

  /**
   * Runs the workloads through the fault, and fails where Carpool does worse. Stock can be lucky
   * once, so a workload must do worse in a second trial too. A wrong result fails at once.
   */
  public void compare(BiConsumer<D, Timeline> fault) {
    loadClasses();
    List<Difference> found = trial(List.of(Stack.values()), fault);
    if (!found.isEmpty() && found.stream().noneMatch(one -> one.ruling() == Ruling.WRONG)) {
      List<Difference> first = found;
      found =
          trial(first.stream().map(Difference::stack).distinct().toList(), fault).stream()
              .filter(one ->
                  one.ruling() == Ruling.WRONG || first.stream().anyMatch(one::isInSamePlaceAs))
              .toList();
    }
    if (!found.isEmpty()) {
      throw new AssertionError("Carpool does worse than stock in " + name + ":" + lines(found));
    }
  }

  /** Starts all applications once, alone, so that a cold JVM's delays fall in no comparison. */
  private static synchronized void loadClasses() {
    if (!loaded) {
      try (var site = Deployment.Server.start("");
          var trial = new Trial(site.settings(), List.of(Stack.values()), site.peer())) {
        trial.start(Workloads.ordinary(), Set.of(Side.values()));
      }
      loaded = true;
    }
  }

  private List<Difference> trial(List<Stack> stacks, BiConsumer<D, Timeline> fault) {
    try (D site = deploy.get();
        var trial = new Trial(configure.apply(site.settings()), stacks, site.peer())) {
      trial.start(workloads, mustWork);
      List<Difference> found = trial.run(timeline -> fault.accept(site, timeline));
      System.out.println(name + ": " + trial.summary() + lines(found));
      return found;
    }
  }

  private static String lines(List<Difference> differences) {
    return differences.stream().map(difference -> "\n  " + difference).collect(joining());
  }
}
