package dev.carpool.comparison.run;

import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.comparison.app.Settings;
import dev.carpool.comparison.app.Side;
import dev.carpool.comparison.app.Stack;
import dev.carpool.comparison.run.Judge.Ruling;
import dev.carpool.testing.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * One run of a scenario. Every stack runs on both sides at once against the same servers, so that
 * both meet the very same fault.
 */
final class Trial implements AutoCloseable {
  private static final Duration TICK = Duration.ofMillis(250);
  private static final Duration POLL = Duration.ofMillis(100);
  private static final Duration START_LIMIT = Duration.ofSeconds(45);
  private static final Duration BEFORE_FAULT = Duration.ofMillis(600);
  private static final Duration AFTER_FAULT = Duration.ofMillis(2500);
  private static final Duration QUIET = Duration.ofMillis(1500);
  private static final Duration DRAIN_LIMIT = Duration.ofSeconds(20);
  private static final Duration LATE_LIMIT = Duration.ofSeconds(10);
  private static final Duration STOCK_CLOSE_LIMIT = Duration.ofSeconds(2);
  private static final Duration NOTICEABLE = Duration.ofSeconds(1);

  private record Place(Stack stack, Side side) {}

  private final Timeline timeline = new Timeline();
  private final Map<Place, Instance> instances = new ConcurrentHashMap<>();
  private final ScheduledExecutorService pacer = Executors.newSingleThreadScheduledExecutor();
  private final AtomicInteger ticks = new AtomicInteger();
  private final Settings settings;
  private final List<Stack> stacks;
  private final Peer peer;

  Trial(Settings settings, List<Stack> stacks, Peer peer) {
    this.settings = settings;
    this.stacks = stacks.stream().filter(stack -> stack.serves(settings)).toList();
    this.peer = peer;
  }

  /** Opens the applications, and waits until every workload works on these sides. */
  void start(List<Workload> workloads, Set<Side> mustWork) {
    open(workloads);
    warmUp(mustWork);
  }

  List<Difference> run(Consumer<Timeline> fault) {
    tasks().forEach(task -> task.journal.beginExpecting());
    Future<?> traffic =
        pacer.scheduleWithFixedDelay(
            () -> tick(tasks()), 0, TICK.toMillis(), TimeUnit.MILLISECONDS);
    Timeline.sleep(BEFORE_FAULT);
    tasks().forEach(Task::beginFault);
    fault.accept(timeline);
    Timeline.sleep(AFTER_FAULT);
    if (!traffic.cancel(false)) {
      throw new AssertionError("The traffic ended early", traffic.exceptionNow());
    }

    waitUntil(DRAIN_LIMIT, this::isDrained);
    tasks().forEach(Task::audit);
    waitUntil(LATE_LIMIT, () -> differences().stream().noneMatch(Difference::mayYetEnd));
    if (timeline.mustDisturb()) {
      assertThat(tasks()).as("workloads that the fault reached").anyMatch(Trial::wasDisturbed);
    }
    return differences();
  }

  /** How many calls and messages went well and badly on each side, and the rulings. */
  String summary() {
    var text = new StringBuilder(timeline.toString());
    for (Stack stack : stacks) {
      text.append("\n  %-22s".formatted(stack));
      for (Side side : Side.values()) {
        Instance instance = instances.get(new Place(stack, side));
        int done =
            instance.tasks.stream()
                .mapToInt(task -> task.journal.callsReturned() + task.journal.messagesHeard())
                .sum();
        text.append("%s %4d done, %3d failed   ".formatted(side, done, instance.failures().size()));
      }
      Map<Ruling, Integer> counts = new EnumMap<>(Ruling.class);
      rulings(stack)
          .forEach(one -> counts.merge(one.ruling(), one.failures().size(), Integer::sum));
      text.append(counts);
    }
    return text.toString();
  }

  private void open(List<Workload> workloads) {
    List<Place> places =
        stacks.stream()
            .flatMap(stack -> Stream.of(Side.values()).map(side -> new Place(stack, side)))
            .toList();
    Threads.PLATFORM.run(
        places.size(),
        index -> {
          Place place = places.get(index);
          var instance = new Instance(place.stack, place.side, settings, workloads, peer, timeline);
          instances.put(place, instance);
          instance.setUp();
        });
  }

  /** Calls one at a time until each workload has worked, so that a slow start piles nothing up. */
  private void warmUp(Set<Side> sides) {
    List<Task> awaited =
        instances.entrySet().stream()
            .filter(entry -> sides.contains(entry.getKey().side()))
            .flatMap(entry -> entry.getValue().tasks.stream())
            .toList();
    waitUntil(
        START_LIMIT,
        () -> {
          tick(tasks().filter(task -> !task.isWorking() && !task.journal.hasCallRunning()));
          return awaited.stream().allMatch(Task::isWorking);
        });
    assertThat(awaited.stream().filter(task -> !task.isWorking()))
        .as("workloads that never began to work")
        .map(task -> task + " " + task.journal.failures().stream().limit(1).toList())
        .isEmpty();
  }

  private void tick(Stream<Task> tasks) {
    int number = ticks.getAndIncrement();
    tasks.forEach(task -> task.tick(number));
  }

  private boolean isDrained() {
    long quietSince = timeline.now() - QUIET.toMillis();
    return tasks().allMatch(task -> task.journal.lastProgress() < quietSince);
  }

  private static boolean wasDisturbed(Task task) {
    return !task.journal.failures().isEmpty()
        || task.journal.slowestMillis() > NOTICEABLE.toMillis();
  }

  private List<Difference> differences() {
    return stacks.stream()
        .flatMap(stack -> rulings(stack).stream())
        .filter(one -> one.ruling() == Ruling.WORSE || one.ruling() == Ruling.WRONG)
        .toList();
  }

  private List<Difference> rulings(Stack stack) {
    var judge = new Judge(timeline, stack.timeout(settings), stack.stockReplaysWrites(settings));
    Instance stock = instances.get(new Place(stack, Side.STOCK));
    Instance carpool = instances.get(new Place(stack, Side.CARPOOL));
    List<Failure> ofApplication = stock.failures();
    List<Difference> rulings = new ArrayList<>();
    for (int i = 0; i < carpool.tasks.size(); i++) {
      Workload workload = carpool.tasks.get(i).workload;
      List<Failure> ofWorkload = stock.tasks.get(i).journal.failures();
      carpool.tasks.get(i).journal.failures().stream()
          .collect(groupingBy(one -> judge.rule(one, workload.effect(), ofWorkload, ofApplication)))
          .forEach((ruling, failures) ->
              rulings.add(new Difference(stack, workload.name(), ruling, failures)));
    }
    return rulings;
  }

  private Stream<Task> tasks() {
    return instances.values().stream().flatMap(instance -> instance.tasks.stream());
  }

  private void waitUntil(Duration limit, BooleanSupplier condition) {
    long deadline = timeline.now() + limit.toMillis();
    while (!condition.getAsBoolean() && timeline.now() < deadline) {
      Timeline.sleep(POLL);
    }
  }

  @Override
  public void close() {
    pacer.shutdownNow();
    List<Place> open = List.copyOf(instances.keySet());
    Threads.PLATFORM.run(open.size(), START_LIMIT, index -> close(open.get(index)));
  }

  /** Carpool must close cleanly. Stock may hang on a server that is gone, and is interrupted. */
  private void close(Place place) throws InterruptedException {
    Instance instance = instances.get(place);
    if (place.side() == Side.CARPOOL) {
      instance.close();
      return;
    }
    Thread closing =
        Thread.ofPlatform().daemon().uncaughtExceptionHandler((_, _) -> {}).start(instance::close);
    if (!closing.join(STOCK_CLOSE_LIMIT)) {
      closing.interrupt();
    }
  }
}
