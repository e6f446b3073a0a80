package dev.carpool.jedis.faults;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;

import dev.carpool.PoolConfig;
import dev.carpool.jedis.JedisCarpool;
import dev.carpool.testing.Threads;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import redis.clients.jedis.DefaultJedisClientConfig;

/**
 * One way to use Carpool: as a client or a pool, with or without batching, on one kind of thread.
 */
record Mode(boolean client, boolean batching, Threads threads) {
  private static final AtomicInteger NUMBERS = new AtomicInteger();

  static List<Mode> all() {
    List<Mode> modes = new ArrayList<>();
    for (Threads threads : Threads.values()) {
      for (boolean batching : List.of(true, false)) {
        modes.add(new Mode(false, batching, threads));
        modes.add(new Mode(true, batching, threads));
      }
    }
    return modes;
  }

  /** Settings that never validate for idleness, so a fault meets the command and not a PING. */
  static PoolConfig.Builder trusting() {
    return PoolConfig.builder().validateAfterIdle(ofMinutes(5));
  }

  /** Settings under which a loaded machine times nothing out. */
  static PoolConfig.Builder patient() {
    return PoolConfig.builder().maxWait(ofSeconds(30));
  }

  static DefaultJedisClientConfig.Builder socketTimeout(int millis) {
    return DefaultJedisClientConfig.builder().socketTimeoutMillis(millis);
  }

  Subject open(String url) {
    return open(url, PoolConfig.builder());
  }

  Subject open(String url, PoolConfig.Builder config) {
    return open(url, config, DefaultJedisClientConfig.builder());
  }

  /** Gives the pool a name that no other name contains, so its threads and logs can be told. */
  Subject open(String url, PoolConfig.Builder config, DefaultJedisClientConfig.Builder client) {
    String name = "faults" + NUMBERS.incrementAndGet() + "x";
    return new Subject(
        this,
        JedisCarpool.standalone(url)
            .config(config.name(name).build())
            .clientConfig(client.build())
            .batching(batching));
  }

  Subject openPatient(String url) {
    return open(url, patient(), socketTimeout(30_000));
  }

  @Override
  public String toString() {
    return (client ? "client" : "pool") + (batching ? ", batching, " : ", classic, ") + threads;
  }
}
