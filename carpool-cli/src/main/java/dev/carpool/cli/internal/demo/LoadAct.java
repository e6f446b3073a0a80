package dev.carpool.cli.internal.demo;

import dev.carpool.cli.internal.output.Text;
import dev.carpool.cli.internal.server.Probe;
import dev.carpool.cli.internal.server.Target;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** The first act: the same load through each pool, in alternating rounds after a warm-up. */
final class LoadAct {
  private static final int ROUNDS = 3;
  private static final Duration PROBE_TIMEOUT = Duration.ofSeconds(5);

  record Result(String server, int threads, int rounds, Figures jedisPool, Figures carpool) {}

  /** The rate is the median round's. The replies count the warm-up too. */
  record Figures(
      long commandsPerSecond,
      double p50Millis,
      double p99Millis,
      double maxMillis,
      int sockets,
      @Nullable Double serverCpuMicrosPerCommand,
      long repliesChecked,
      long wrongReplies) {}

  private final Target target;
  private final int threads;
  private final Progress progress;
  private final String run = UUID.randomUUID().toString();

  LoadAct(Target target, int threads, Progress progress) {
    this.target = target;
    this.threads = threads;
    this.progress = progress;
  }

  Result run(Duration total) throws InterruptedException {
    Duration each = total.dividedBy(2L * (1 + ROUNDS));
    // An unreachable server is better explained by the probe than by a pool.
    serverCpuSeconds();
    try (var stock = Contender.stock(target);
        var carpool = Contender.carpool(target)) {
      List<Tally> tallies = List.of(new Tally(stock), new Tally(carpool));
      for (int round = 0; round <= ROUNDS; round++) {
        for (Tally tally : tallies) {
          tally.runRound(round, each);
        }
      }
      return new Result(
          target.toString(), threads, ROUNDS, tallies.get(0).figures(), tallies.get(1).figures());
    }
  }

  /** NaN if the server does not tell. A kept connection could fall to the server's timeout. */
  private double serverCpuSeconds() {
    try (Probe probe = Probe.open(target, PROBE_TIMEOUT, passed -> {})) {
      Map<String, String> info = probe.info().fields();
      return Double.parseDouble(info.getOrDefault("used_cpu_user", "NaN"))
          + Double.parseDouble(info.getOrDefault("used_cpu_sys", "NaN"));
    }
  }

  /** One contender's measurements so far. */
  private final class Tally {
    private final Contender contender;
    private final List<Long> rates = new ArrayList<>();
    private final Histogram latency = new Histogram(2);
    private final LongAdder wrong = new LongAdder();
    private long checked;
    private double cpuSeconds;
    private int sockets;

    Tally(Contender contender) {
      this.contender = contender;
    }

    /** Round 0 is the warm-up. */
    void runRound(int round, Duration time) throws InterruptedException {
      var done = new LongAdder();
      List<Workload> workloads =
          IntStream.range(0, threads)
              .mapToObj(i -> new Workload(contender.pool(), run + ":" + i, done, wrong))
              .toList();
      String phase = round == 0 ? "Warm-up" : "Round " + round + " of " + ROUNDS;
      double cpuBefore = serverCpuSeconds();
      long rate;
      try (var callers = new Callers(contender.name(), workloads)) {
        long start = System.nanoTime();
        callers.start();
        progress.show(time, () -> status(phase, rate(done, start)), callers::hasFailed);
        callers.stop();
        rate = rate(done, start);
      }
      checked += done.sum();
      if (round > 0) {
        rates.add(rate);
        workloads.forEach(workload -> latency.add(workload.latency));
        cpuSeconds += serverCpuSeconds() - cpuBefore;
        sockets = Math.max(sockets, contender.sockets());
      }
    }

    private String status(String phase, long rate) {
      return "%s: %s, %s commands/s".formatted(phase, contender.name(), Text.count(rate));
    }

    Figures figures() {
      return new Figures(
          rates.stream().sorted().toList().get(ROUNDS / 2),
          latency.getValueAtPercentile(50) / 1e6,
          latency.getValueAtPercentile(99) / 1e6,
          latency.getMaxValue() / 1e6,
          sockets,
          Double.isNaN(cpuSeconds) ? null : cpuSeconds * 1e6 / latency.getTotalCount(),
          checked,
          wrong.sum());
    }
  }

  private static long rate(LongAdder done, long start) {
    return (long) Math.ceil(done.sum() * 1e9 / (double) (System.nanoTime() - start));
  }
}
