package dev.carpool.jedis.faults;

import static dev.carpool.jedis.faults.Waiting.eventually;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.PoolConfig;
import dev.carpool.testing.ChaosRun;
import dev.carpool.testing.ChaosSite;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import redis.clients.jedis.DefaultRedisCredentials;

/** Mixed traffic in every mode, under the faults of a {@link ChaosRun}. */
class ChaosTest {
  // Short, so that the faults outlast them.
  private static final Duration TIMEOUT = ofMillis(300);
  private static final int CALLERS = 48;

  private final List<Subject> subjects = new ArrayList<>();
  private final List<ChaosCaller> callers = new ArrayList<>();

  @Test
  @Timeout(value = 1, unit = TimeUnit.DAYS)
  void everyGuaranteeHoldsUnderMixedFaults() {
    try (var run = new ChaosRun()) {
      ChaosSite site = run.site();
      try {
        Mode.all().forEach(mode -> subjects.add(open(mode, site)));
        List<Future<?>> traffic =
            IntStream.range(0, CALLERS).<Future<?>>mapToObj(n -> startCaller(n, run)).toList();
        subjects.forEach(subject -> eventually(() -> subject.set("k", "v")));
        run.inflictFaults();
        traffic.forEach(Waiting::resultOf);

        callers.forEach(caller -> caller.ledger().audit(site.servers()));
        summarise();
        for (Subject subject : subjects) {
          eventually(() -> subject.set("k", "v"));
          subject.assertAtRest();
        }
        run.assertNoGrowth(subjects.size());
      } finally {
        subjects.forEach(Subject::close);
      }
      subjects.forEach(subject -> assertThat(subject.threadNames()).isEmpty());
      eventually(() -> assertThat(site.proxy().openConnections()).isZero());
    }
  }

  private static Subject open(Mode mode, ChaosSite site) {
    return mode.open(
        site.proxy().url(),
        PoolConfig.builder().maxTotal(3).maxWait(TIMEOUT),
        Mode.socketTimeout((int) TIMEOUT.toMillis())
            .credentialsProvider(
                () -> new DefaultRedisCredentials(ChaosSite.USER, site.password())));
  }

  private Future<?> startCaller(int number, ChaosRun run) {
    Subject subject = subjects.get(number % subjects.size());
    ChaosCaller caller = new ChaosCaller(subject, "caller" + number, run.nextSeed());
    callers.add(caller);
    return subject.start(run.repeating(() -> caller.call(TIMEOUT.multipliedBy(2))));
  }

  private void summarise() {
    int failures = callers.stream().mapToInt(ChaosCaller::failures).sum();
    int acknowledged =
        callers.stream().mapToInt(caller -> caller.ledger().acknowledgedWrites()).sum();
    System.out.printf(
        "Seed %d: %d calls, %d failed, %d writes acknowledged, slowest command %d ms%n",
        ChaosRun.SEED,
        callers.stream().mapToInt(ChaosCaller::calls).sum(),
        failures,
        acknowledged,
        callers.stream().mapToLong(ChaosCaller::slowestCommandMillis).max().orElseThrow());
    assertThat(failures).as("calls that the faults hit").isPositive();
    assertThat(acknowledged).as("writes that got through").isPositive();
  }
}
