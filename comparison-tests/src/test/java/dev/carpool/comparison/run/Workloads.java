package dev.carpool.comparison.run;

import static dev.carpool.comparison.run.Workload.Effect.READ;
import static dev.carpool.comparison.run.Workload.Effect.SUBSCRIPTION;
import static dev.carpool.comparison.run.Workload.Effect.TRANSACTION;
import static dev.carpool.comparison.run.Workload.Effect.WRITE;
import static dev.carpool.comparison.run.Workload.Need.NOTHING;
import static dev.carpool.comparison.run.Workload.Need.ONE_PRIMARY;
import static dev.carpool.comparison.run.Workload.Need.REACTIVE_SPRING;
import static dev.carpool.comparison.run.Workload.Need.SPRING;
import static dev.carpool.comparison.run.Workload.Need.SPRING_AND_ONE_PRIMARY;

import dev.carpool.comparison.app.BootApplication;
import dev.carpool.comparison.app.Sessions;
import io.lettuce.core.XGroupCreateArgs;
import io.lettuce.core.XReadArgs.StreamOffset;
import java.util.List;
import java.util.stream.IntStream;

/** The kinds of traffic. A stored value starts with its key, so a stray reply shows. */
public final class Workloads {
  private static final int FAN_OUT = 12;
  private static final int LARGE = 80_000;
  private static final int LARGE_EVERY = 4;

  private Workloads() {}

  /** What every scenario runs. It is light: a few calls of each kind in a second. */
  public static List<Workload> ordinary() {
    return List.of(
        reads(),
        writes(),
        transactions(),
        fanOut(),
        largeReads(),
        largeWrites(),
        consumer("consumer", 1),
        subscriber(),
        streamListener("stream"),
        groupListener(),
        reactiveWrites(),
        reactiveStreamListener(),
        sessions());
  }

  public static Workload reads() {
    return new Workload(
        "reads",
        READ,
        NOTHING,
        false,
        task -> {
          store(task, 0);
          task.eachTick(n -> task.call(() -> task.key(n).equals(task.app.get(task.key(n)))));
        });
  }

  public static Workload writes() {
    return new Workload(
        "writes",
        WRITE,
        NOTHING,
        false,
        task -> task.eachTick(n -> task.write(n, task.app::increment)));
  }

  public static Workload transactions() {
    return new Workload(
        "transactions",
        TRANSACTION,
        ONE_PRIMARY,
        false,
        task -> task.eachTick(n -> task.write(n, task.app::incrementInTransaction)));
  }

  public static Workload fanOut() {
    return new Workload(
        "fan-out",
        READ,
        NOTHING,
        false,
        task -> {
          List<String> keys = storeForFanOut(task, FAN_OUT);
          task.eachTick(_ -> task.call(() -> keys.equals(task.app.getAll(keys))));
        });
  }

  public static Workload largeReads() {
    return new Workload(
        "large-reads",
        READ,
        NOTHING,
        false,
        task -> {
          store(task, LARGE);
          task.eachTick(n -> {
            if (n % LARGE_EVERY == 0) {
              task.call(() -> value(task, n, LARGE).equals(task.app.get(task.key(n))));
            }
          });
        });
  }

  public static Workload largeWrites() {
    return new Workload(
        "large-writes",
        WRITE,
        NOTHING,
        false,
        task ->
            task.eachTick(n -> {
              if (n % LARGE_EVERY == LARGE_EVERY / 2) {
                task.call(() -> set(task, n, LARGE));
              }
            }));
  }

  /** Workers that take jobs from one list with BLPOP. */
  public static Workload consumer(String name, int workers) {
    return new Workload(
        name,
        WRITE,
        NOTHING,
        true,
        task -> {
          task.feed((redis, job) -> redis.rpush(task.key(0), job));
          for (int i = 0; i < workers; i++) {
            task.keepCalling(() -> {
              String job = task.app.pop(task.key(0), 1);
              if (job != null) {
                task.journal.hear(job);
              }
            });
          }
        });
  }

  public static Workload subscriber() {
    return new Workload(
        "subscriber",
        SUBSCRIPTION,
        NOTHING,
        true,
        task -> {
          task.feed((redis, message) -> redis.publish(task.key(0), message));
          task.retry(() -> task.app.subscribe(task.key(0), task.journal::hear));
        });
  }

  public static Workload streamListener(String name) {
    return new Workload(
        name,
        READ,
        SPRING,
        true,
        task -> {
          task.feed((redis, entry) -> redis.xadd(task.key(0), "entry", entry));
          spring(task).readStream(task.key(0), task.journal::hear, task.journal::stop);
        });
  }

  public static Workload groupListener() {
    return new Workload(
        "stream-group",
        WRITE,
        SPRING,
        true,
        task -> {
          StreamOffset<String> start = StreamOffset.from(task.key(0), "0");
          task.peer.ask(
              redis -> redis.xgroupCreate(start, "all", XGroupCreateArgs.Builder.mkstream()));
          task.feed((redis, entry) -> redis.xadd(task.key(0), "entry", entry));
          spring(task)
              .readStreamInGroup(task.key(0), "all", task.journal::hear, task.journal::stop);
        });
  }

  public static Workload reactiveWrites() {
    return new Workload(
        "reactive-writes",
        WRITE,
        REACTIVE_SPRING,
        false,
        task -> task.eachTick(n -> task.write(n, spring(task)::incrementReactively)));
  }

  public static Workload reactiveStreamListener() {
    return new Workload(
        "reactive-stream",
        READ,
        REACTIVE_SPRING,
        true,
        task -> {
          task.feed((redis, entry) -> redis.xadd(task.key(0), "entry", entry));
          spring(task).receiveStream(task.key(0), task.journal::hear, task.journal::stop);
        });
  }

  /** Sessions are saved, and each one's expiry event must follow. */
  public static Workload sessions() {
    return new Workload(
        "sessions",
        WRITE,
        SPRING_AND_ONE_PRIMARY,
        true,
        task -> {
          Sessions sessions = spring(task).sessions(task.key(0), task.journal::hear);
          task.eachTick(n -> {
            if (n % 2 == 0) {
              String label = Integer.toString(n);
              task.cause(label, Sessions.LIFETIME.plusMillis(200), () -> sessions.create(label));
            }
          });
        });
  }

  /** GETRANGE, under the name that the server has given it. */
  public static Workload renamedReads(String command) {
    return new Workload(
        "renamed-reads",
        READ,
        NOTHING,
        false,
        task -> {
          store(task, 0);
          task.eachTick(n ->
              task.call(
                  () -> task.key(n).equals(task.app.custom(command, task.key(n), "0", "-1"))));
        });
  }

  /** As the fault begins, some callers read one value of this many bytes together. */
  public static Workload hugeReads(int callers, int bytes) {
    return new Workload(
        "huge-reads",
        READ,
        NOTHING,
        false,
        task -> {
          String key = "app:huge";
          task.peer.ask(redis -> redis.setrange(key, bytes - 1, "x"));
          task.atFault(
              () -> repeat(callers, () -> task.call(() -> task.app.get(key).length() == bytes)));
        });
  }

  /** As the fault begins, one value of this many bytes is written. */
  public static Workload hugeWrite(int bytes) {
    return new Workload(
        "huge-write",
        WRITE,
        NOTHING,
        false,
        task -> task.atFault(() -> task.call(() -> set(task, 0, bytes))));
  }

  /** As the fault begins, some callers each send a pipeline of this many commands. */
  public static Workload burstOfPipelines(int callers, int commands) {
    return new Workload(
        "pipeline-burst",
        READ,
        NOTHING,
        false,
        task -> {
          List<String> keys = storeForFanOut(task, commands);
          task.atFault(
              () -> repeat(callers, () -> task.call(() -> keys.equals(task.app.getAll(keys)))));
        });
  }

  /** As the fault begins, some callers each run a transaction. */
  public static Workload burstOfTransactions(int callers) {
    return new Workload(
        "transaction-burst",
        TRANSACTION,
        ONE_PRIMARY,
        false,
        task ->
            task.atFault(() ->
                IntStream.range(0, callers)
                    .forEach(n -> task.write(n, task.app::incrementInTransaction))));
  }

  private static void store(Task task, int padding) {
    IntStream.range(0, Task.HASH_TAGS.size())
        .forEach(n -> task.peer.ask(redis -> redis.set(task.key(n), value(task, n, padding))));
  }

  private static List<String> storeForFanOut(Task task, int commands) {
    store(task, 0);
    return IntStream.range(0, commands).mapToObj(task::key).toList();
  }

  private static boolean set(Task task, int number, int padding) {
    task.app.set(task.key(number), value(task, number, padding));
    return true;
  }

  private static String value(Task task, int number, int padding) {
    return task.key(number) + "x".repeat(padding);
  }

  private static void repeat(int times, Runnable action) {
    IntStream.range(0, times).forEach(_ -> action.run());
  }

  private static BootApplication spring(Task task) {
    return (BootApplication) task.app;
  }
}
