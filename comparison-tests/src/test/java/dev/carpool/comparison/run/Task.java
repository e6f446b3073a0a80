package dev.carpool.comparison.run;

import dev.carpool.comparison.app.Application;
import dev.carpool.comparison.run.Failure.Kind;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;

/** One workload at work in one application. Each call has a thread, as a web request has. */
public final class Task {
  /** One for each primary of a cluster of three. */
  static final List<String> HASH_TAGS = List.of("{b}", "{c}", "{a}");

  private static final Duration RETRY_PAUSE = Duration.ofMillis(100);

  final Workload workload;
  final Application app;
  final Peer peer;
  final Journal journal;

  private final String name;
  private final Timeline timeline;
  private final ExecutorService threads;
  private final Map<Integer, Span> acknowledged = new ConcurrentHashMap<>();
  private IntConsumer eachTick = _ -> {};
  private Runnable atFault = () -> {};
  private volatile boolean countsWrites;
  private boolean paced;

  Task(
      String name,
      Workload workload,
      Application app,
      Peer peer,
      Timeline timeline,
      ExecutorService threads) {
    this.name = name;
    this.workload = workload;
    this.app = app;
    this.peer = peer;
    this.timeline = timeline;
    this.threads = threads;
    this.journal = new Journal(timeline);
  }

  /** A key of this task's own. The same number gives the same slot on both sides. */
  String key(int number) {
    return "app:" + name + ":" + HASH_TAGS.get(number % HASH_TAGS.size());
  }

  void eachTick(IntConsumer action) {
    eachTick = action;
    paced = true;
  }

  /** Sets what to do once, as the fault begins. */
  void atFault(Runnable action) {
    atFault = action;
  }

  /** Starts a call that says whether its reply was right. */
  void call(BooleanSupplier call) {
    threads.execute(() -> journal.call(call));
  }

  /** Starts a call that adds one to a field of a hash, so that its runs can be counted. */
  void write(int number, BiConsumer<String, String> increment) {
    countsWrites = true;
    long start = timeline.now();
    call(() -> {
      increment.accept(key(number), Integer.toString(number));
      acknowledged.put(number, new Span(start, timeline.now()));
      return true;
    });
  }

  /** Starts a call after which a message is due within the delay. */
  void cause(String message, Duration delay, Runnable call) {
    boolean counts = journal.isExpecting();
    long start = timeline.now();
    call(() -> {
      call.run();
      if (counts) {
        journal.expect(message, new Span(start, timeline.now()).extendedBy(delay));
      }
      return true;
    });
  }

  /** Has the peer send a message at each tick. It is due once the server has taken it. */
  @SuppressWarnings("FutureReturnValueIgnored") // A message that was not taken is not due.
  <T> void feed(
      BiFunction<RedisClusterAsyncCommands<String, String>, String, CompletionStage<T>> send) {
    eachTick(number -> {
      String message = Integer.toString(number);
      boolean counts = journal.isExpecting();
      long start = timeline.now();
      peer.send(redis -> send.apply(redis, message))
          .thenRun(() -> {
            if (counts) {
              journal.expect(message, new Span(start, timeline.now()));
            }
          });
    });
  }

  /** Repeats a blocking call until the end, as a worker does. */
  void keepCalling(Runnable call) {
    threads.execute(() -> {
      boolean failed = false;
      while (!threads.isShutdown()) {
        failed = !listen(call, failed);
      }
    });
  }

  /** Repeats a call for as long as it fails. */
  void retry(Runnable call) {
    threads.execute(() -> {
      boolean failed = false;
      while (!threads.isShutdown() && !listen(call, failed)) {
        failed = true;
      }
    });
  }

  void tick(int number) {
    eachTick.accept(number);
  }

  void beginFault() {
    atFault.run();
  }

  boolean isWorking() {
    return !paced || (workload.listens() ? journal.messagesHeard() : journal.callsReturned()) > 0;
  }

  /** Holds the writes that were acknowledged against those that the server has. */
  void audit() {
    if (!countsWrites) {
      return;
    }
    Map<Integer, Span> missing = new ConcurrentHashMap<>(acknowledged);
    for (int shard = 0; shard < HASH_TAGS.size(); shard++) {
      String key = key(shard);
      peer.ask(redis -> redis.hgetall(key))
          .forEach((number, runs) -> {
            Span span = missing.remove(Integer.valueOf(number));
            if (!runs.equals("1")) {
              Span when = span == null ? new Span(0, 0) : span;
              journal.add(new Failure(Kind.WRITE_REPEATED, when, null));
            }
          });
    }
    missing.values().forEach(span -> journal.add(new Failure(Kind.WRITE_LOST, span, null)));
  }

  private boolean listen(Runnable call, boolean afterFailure) {
    boolean returned = journal.listen(call, afterFailure);
    if (!returned) {
      LockSupport.parkNanos(RETRY_PAUSE.toNanos());
    }
    return returned;
  }

  @Override
  public String toString() {
    return name;
  }
}
