package dev.carpool.jedis;

import static dev.carpool.jedis.Fixtures.address;
import static dev.carpool.jedis.Topologies.sentinelsOf;
import static dev.carpool.jedis.Topologies.soon;
import static dev.carpool.testing.SentinelGroup.NAME;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.testing.RedisServer;
import dev.carpool.testing.SentinelGroup;
import dev.carpool.testing.Threads;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.JedisSentinelPool;

/**
 * Planned failovers under load, with Carpool and stock side by side on default settings. It prints
 * a line for each. Surefire runs it only by name: {@code -Dtest=FailoverSoak -Dfailovers=20}.
 */
@SuppressWarnings("deprecation") // JedisSentinelPool is what Carpool replaces.
class FailoverSoak {
  private static final int WRITERS = 8;
  private static final String PROMOTED = "+promoted-slave";
  private static final String SWITCHED = "+switch-master";

  private final Map<String, Long> heardAt = new ConcurrentHashMap<>();
  private final AtomicLong resumedAt = new AtomicLong();
  private final AtomicLong slowestCall = new AtomicLong();

  @Test
  void losesNothing() {
    JedisClientConfig plain = DefaultJedisClientConfig.builder().serverDefaultProtocol().build();
    try (SentinelGroup group = SentinelGroup.start();
        Jedis events = new Jedis(address(group.sentinels().get(0)), plain);
        JedisSentinelPool ours = JedisCarpool.sentinel(NAME, sentinelsOf(group)).pool();
        JedisSentinelPool stock = new JedisSentinelPool(NAME, sentinelsOf(group), plain, plain)) {
      listen(events);
      for (int run = 0; run < Integer.getInteger("failovers", 20); run++) {
        group.awaitReady();
        failOver(group, ours, stock, run + ":");
      }
    }
  }

  private void listen(Jedis events) {
    JedisPubSub recorder =
        new JedisPubSub() {
          @Override
          public void onMessage(String event, String details) {
            heardAt.put(event, System.nanoTime());
          }
        };
    Threads.PLATFORM
        .factory()
        .newThread(() -> events.subscribe(recorder, PROMOTED, SWITCHED))
        .start();
    soon().until(recorder::isSubscribed);
  }

  private void failOver(
      SentinelGroup group, JedisSentinelPool ours, JedisSentinelPool stock, String run) {
    HostAndPort old = address(group.primary());
    resumedAt.set(0);
    slowestCall.set(0);
    try (Counters carpool =
            new Counters(Threads.PLATFORM, WRITERS, key -> timed(ours, old, "c" + run + key));
        Counters jedis =
            new Counters(Threads.PLATFORM, WRITERS, key -> increment(stock, "s" + run + key))) {
      RedisServer promoted = group.failover();
      soon().until(() -> !stock.getCurrentHostMaster().equals(old));
      carpool.awaitProgress();
      jedis.awaitProgress();
      long lost = lost(carpool.surplus(key -> promoted.command("GET", "c" + run + key)));
      long lostByStock = lost(jedis.surplus(key -> promoted.command("GET", "s" + run + key)));
      System.out.printf(
          "Carpool: lost %d, failed %d, slowest call %d ms, resumed %d ms after %s and %d ms after %s. Stock: lost %d, failed %d.%n",
          lost,
          carpool.failures().size(),
          slowestCall.get() / 1_000_000,
          resumedAfter(PROMOTED),
          PROMOTED,
          resumedAfter(SWITCHED),
          SWITCHED,
          lostByStock,
          jedis.failures().size());
      assertThat(lost).isZero();
    }
  }

  private void timed(JedisSentinelPool pool, HostAndPort old, String key) {
    long start = System.nanoTime();
    increment(pool, key);
    long end = System.nanoTime();
    slowestCall.accumulateAndGet(end - start, Math::max);
    if (!pool.getCurrentHostMaster().equals(old)) {
      resumedAt.compareAndSet(0, end);
    }
  }

  private static void increment(JedisSentinelPool pool, String key) {
    try (Jedis jedis = pool.getResource()) {
      jedis.incr(key);
    }
  }

  private long resumedAfter(String event) {
    return (resumedAt.get() - heardAt.get(event)) / 1_000_000;
  }

  private static long lost(List<Long> surplus) {
    return surplus.stream().mapToLong(count -> Math.max(0, -count)).sum();
  }
}
