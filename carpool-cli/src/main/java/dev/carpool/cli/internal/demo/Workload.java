package dev.carpool.cli.internal.demo;

import java.util.UUID;
import java.util.concurrent.atomic.LongAdder;
import org.HdrHistogram.Histogram;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.params.SetParams;
import redis.clients.jedis.util.Pool;

/**
 * One caller's load: a SET of a value that nobody else writes, then four GETs that must return it.
 * Each command borrows and returns, as a request handler does.
 */
final class Workload implements Callers.Call {
  static final String PREFIX = "carpool-demo:";

  private static final int COMMANDS_PER_WRITE = 5;
  private static final SetParams EXPIRES = SetParams.setParams().ex(60);

  /** In nanoseconds. Read it only after the caller has stopped. */
  final Histogram latency = new Histogram(2);

  private final Pool<Jedis> pool;
  private final String key;
  private final LongAdder done;
  private final LongAdder wrong;
  private final String mark = UUID.randomUUID().toString();
  private String value = "";
  private long commands;

  Workload(Pool<Jedis> pool, String key, LongAdder done, LongAdder wrong) {
    this.pool = pool;
    this.key = PREFIX + key;
    this.done = done;
    this.wrong = wrong;
  }

  @Override
  public void run() {
    boolean write = commands++ % COMMANDS_PER_WRITE == 0;
    if (write) {
      value = mark + commands;
    }
    long start = System.nanoTime();
    String reply;
    try (Jedis jedis = pool.getResource()) {
      reply = write ? jedis.set(key, value, EXPIRES) : jedis.get(key);
    }
    latency.recordValue(System.nanoTime() - start);
    done.increment();
    if (!(write ? "OK" : value).equals(reply)) {
      wrong.increment();
    }
  }
}
