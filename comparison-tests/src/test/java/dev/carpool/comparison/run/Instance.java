package dev.carpool.comparison.run;

import dev.carpool.comparison.app.Application;
import dev.carpool.comparison.app.Settings;
import dev.carpool.comparison.app.Side;
import dev.carpool.comparison.app.Stack;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** One application on one side, with a task for each of its workloads. */
final class Instance implements AutoCloseable {
  final List<Task> tasks;

  private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
  private final Application app;

  Instance(
      Stack stack,
      Side side,
      Settings settings,
      List<Workload> workloads,
      Peer peer,
      Timeline timeline) {
    app = stack.open(side, settings);
    tasks =
        workloads.stream()
            .filter(workload -> workload.runsOn(stack, settings))
            .map(workload -> {
              String name = stack + ":" + side + ":" + workload.name();
              return new Task(name, workload, app, peer, timeline, threads);
            })
            .toList();
  }

  void setUp() {
    tasks.forEach(task -> task.workload.setUp().accept(task));
  }

  List<Failure> failures() {
    return tasks.stream().flatMap(task -> task.journal.failures().stream()).toList();
  }

  @Override
  public void close() {
    threads.shutdownNow();
    app.close();
  }
}
