package dev.carpool.bench.load;

import static dev.carpool.bench.load.Data.SMALL_VALUE;
import static dev.carpool.bench.load.Data.expect;

import dev.carpool.bench.driver.Driver;
import dev.carpool.bench.driver.FullDriver;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.AbstractPipeline;
import redis.clients.jedis.UnifiedJedis;

/** What the callers do. Each has one size, whose meaning is given with it. */
public enum Workload {
  /** 80% GET and 20% SET of values of that many bytes. */
  MIXED(SMALL_VALUE),
  /** GET of values of that many bytes. */
  GET(SMALL_VALUE),
  /** MGET of that many keys, all of one slot. */
  MGET(100),
  /** HGETALL of that many fields. */
  HGETALL(1000),
  /** A script that reads a value of that many bytes. */
  SCRIPT(SMALL_VALUE),
  /** That many GETs, one after another, on one borrow. */
  HELD(100),
  /** WATCH, GET, MULTI, SET and EXEC on the caller's own key, of that many bytes. */
  WATCH(SMALL_VALUE),
  /** That many GETs in one pipeline. */
  PIPELINE(100),
  /** PUBLISH of that many bytes, then waiting until the subscriber has them. */
  PUBSUB(SMALL_VALUE),
  /** As {@link #MIXED}, beside consumers that are blocked on a queue. */
  QUEUE(SMALL_VALUE),
  /** The first GET of a fresh JVM, then idleness. */
  START(SMALL_VALUE);

  private static final String HASH = "hash";
  private static final String READ_SCRIPT = "return redis.call('GET', KEYS[1])";
  private static final int WATCH_COMMANDS = 5;

  private final int defaultSize;

  Workload(int defaultSize) {
    this.defaultSize = defaultSize;
  }

  public int defaultSize() {
    return defaultSize;
  }

  /** Whether a plain {@link Driver} is enough. */
  public boolean isGetAndSet() {
    return this == MIXED || this == GET || this == START;
  }

  /** How many threads block on the server besides the callers. */
  public int listeners() {
    return switch (this) {
      case PUBSUB -> 1;
      case QUEUE -> Queueing.CONSUMERS;
      default -> 0;
    };
  }

  /** The Redis commands in one operation. */
  public int commands(int size) {
    return switch (this) {
      case HELD, PIPELINE -> size;
      case WATCH -> WATCH_COMMANDS;
      default -> 1;
    };
  }

  /** Writes what the operations will read. */
  public void seed(UnifiedJedis redis, int size, Callers callers) {
    Map<String, String> entries = data(size, callers).asMap();
    if (this == HGETALL) {
      redis.hset(HASH, entries);
      return;
    }
    try (AbstractPipeline pipeline = redis.pipelined()) {
      entries.forEach(pipeline::set);
    }
  }

  public Operation operation(Driver driver, int size, Callers callers) {
    Data data = data(size, callers);
    return switch (this) {
      case MIXED -> (caller, random) -> mixed(driver, data, random);
      case GET, START -> read(data, driver::get);
      case MGET -> readMany(data, size, ((FullDriver) driver)::mget);
      case HGETALL ->
          (caller, random) -> {
            // Looking up every field would take a good part of the operation's time.
            Map<?, ?> fields = ((FullDriver) driver).hgetAll(HASH);
            int index = data.pick(random);
            expect(size, fields.size());
            expect(data.values().get(index), fields.get(data.keys().get(index)));
          };
      case SCRIPT -> read(data, key -> ((FullDriver) driver).eval(READ_SCRIPT, key));
      case HELD -> readMany(data, size, ((FullDriver) driver)::getOnOneBorrow);
      case WATCH ->
          (caller, random) -> {
            String value = data.values().get(caller);
            List<?> replies = ((FullDriver) driver).swap(data.keys().get(caller), value);
            expect(List.of(value, true), replies);
          };
      case PIPELINE -> readMany(data, size, ((FullDriver) driver)::getPipelined);
      case PUBSUB -> new Publishing((FullDriver) driver, data);
      case QUEUE -> new Queueing((FullDriver) driver, data);
    };
  }

  static void mixed(Driver driver, Data data, SplittableRandom random) {
    int index = data.pick(random);
    String key = data.keys().get(index);
    String value = data.values().get(index);
    if (random.nextInt(5) == 0) {
      expect("OK", driver.set(key, value));
    } else {
      expect(value, driver.get(key));
    }
  }

  private Data data(int size, Callers callers) {
    return switch (this) {
      case MIXED, GET, SCRIPT, QUEUE, START -> Data.ofSize(size);
      case MGET -> Data.ofSize(SMALL_VALUE).inOneSlot();
      case HELD, PIPELINE -> Data.ofSize(SMALL_VALUE);
      case HGETALL -> Data.of(size, SMALL_VALUE);
      case WATCH, PUBSUB -> Data.of(callers.count(), size);
    };
  }

  private static Operation read(Data data, Function<String, @Nullable Object> command) {
    return (caller, random) -> {
      int index = data.pick(random);
      expect(data.values().get(index), command.apply(data.keys().get(index)));
    };
  }

  private static Operation readMany(Data data, int count, Function<String[], List<?>> command) {
    return (caller, random) -> {
      int first = data.pick(random);
      data.check(first, count, command.apply(data.keys(first, count)));
    };
  }
}
