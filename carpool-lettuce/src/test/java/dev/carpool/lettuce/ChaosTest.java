package dev.carpool.lettuce;

import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.PoolConfig;
import dev.carpool.lettuce.ChaosCaller.Clients;
import dev.carpool.testing.ChaosRun;
import dev.carpool.testing.ChaosSite;
import dev.carpool.testing.Threads;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Isolated;

/** Mixed traffic on a shared connection, a pool and a subscriber, under a {@link ChaosRun}. */
@Isolated("It counts the threads and descriptors of the whole process")
class ChaosTest extends Fixture {
  // Short, so that the faults outlast it.
  private static final Duration TIMEOUT = Duration.ofMillis(300);
  private static final int CALLERS = 24;

  private final List<ChaosCaller> callers = new ArrayList<>();

  @Test
  @Timeout(value = 1, unit = TimeUnit.DAYS)
  void everyGuaranteeHoldsUnderMixedFaults() throws Exception {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    ChaosRun run = closing(new ChaosRun());
    ChaosSite site = run.site();
    RedisURI uri = uriOf(site);
    PoolConfig config = PoolConfig.builder().maxTotal(6).maxWait(TIMEOUT).build();
    // The first connection of a JVM loads classes for longer than the timeout.
    eventually("start", () -> LettuceCarpool.of(uri).shared().close());

    try (var client = CarpoolClient.of(uri, ClientOptions.create(), null);
        var shared = LettuceCarpool.of(uri).shared();
        var pool = LettuceCarpool.of(uri).config(config).pool()) {
      var clients = new Clients(shared, pool, client.lettuce().connectPubSub());
      runTraffic(run, clients);

      callers.forEach(caller -> caller.ledger().audit(site.servers()));
      summarise();
      eventually(
          "healed",
          () -> {
            shared.sync().set("k", "v");
            clients.subscriber().sync().subscribe("news");
            try (var redis = pool.borrow(RECOVERY).get()) {
              redis.sync().set("k", "v");
            }
          });
      eventually(
          "at rest",
          () -> {
            assertThat(pool.stats().active()).as("active").isZero();
            assertThat(pool.stats().pending()).as("waiting or queued").isZero();
          });
      run.assertNoGrowth(3);
    }
    eventually(
        "clean exit",
        () -> {
          assertThat(site.proxy().openConnections()).isZero();
          assertThat(Thread.getAllStackTraces().keySet())
              .filteredOn(thread -> !before.contains(thread))
              .noneMatch(thread -> thread.getName().matches("(lettuce|carpool)-.*"));
        });
  }

  private static RedisURI uriOf(ChaosSite site) {
    return RedisURI.Builder.redis(site.proxy().host(), site.proxy().port())
        .withTimeout(TIMEOUT)
        .withAuthentication(
            RedisCredentialsProvider.from(
                () -> RedisCredentials.just(ChaosSite.USER, site.password())))
        .build();
  }

  private void runTraffic(ChaosRun run, Clients clients) throws Exception {
    List<Future<?>> traffic = new ArrayList<>();
    for (int n = 0; n < CALLERS; n++) {
      var caller = new ChaosCaller(clients, "caller" + n, run.nextSeed());
      callers.add(caller);
      Threads kind = n % 2 == 0 ? Threads.PLATFORM : Threads.VIRTUAL;
      traffic.add(kind.submit(run.repeating(() -> caller.call(TIMEOUT))));
    }
    run.inflictFaults();
    for (Future<?> caller : traffic) {
      caller.get(30, TimeUnit.SECONDS);
    }
  }

  private void summarise() {
    int failures = callers.stream().mapToInt(ChaosCaller::failures).sum();
    int acknowledged =
        callers.stream().mapToInt(caller -> caller.ledger().acknowledgedWrites()).sum();
    System.out.printf(
        "Seed %d: %d calls, %d failed, %d writes acknowledged%n",
        ChaosRun.SEED, callers.stream().mapToInt(ChaosCaller::calls).sum(), failures, acknowledged);
    assertThat(failures).as("calls that the faults hit").isPositive();
    assertThat(acknowledged).as("writes that got through").isPositive();
  }
}
