package dev.carpool.bench.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.carpool.bench.driver.Endpoint;
import dev.carpool.bench.load.Metric;
import dev.carpool.bench.load.Workload;
import dev.carpool.bench.plan.Cell;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs {@code redis-benchmark} with as many GETs in flight as the cell has. It checks no reply. */
final class RedisBenchmark implements Runner {

  private static final Pattern THROUGHPUT = Pattern.compile("\"GET key:0\",\"([\\d.]+)\"");
  private static final Duration CALIBRATION = Duration.ofMillis(200);

  private int port;
  private int sockets;
  private int depth;

  /** The tool takes a count, not a time, so each turn is sized by the one before. */
  private double lastThroughput = 200_000;

  @Override
  public void enter(Cell cell, Endpoint endpoint, List<Long> serverPids) {
    boolean pipelines = cell.workload() == Workload.PIPELINE;
    port = endpoint.port();
    sockets = pipelines ? cell.callers().count() : 1;
    depth = pipelines ? cell.size() : cell.callers().count();
  }

  @Override
  public Map<Metric, Double> turn(Duration window, double perSecond) throws IOException {
    long batches = 1 + (long) (lastThroughput * window.toMillis() / 1000 / depth);
    String command =
        "redis-benchmark -p %d -c %d -P %d -n %d --csv GET key:0"
            .formatted(port, sockets, depth, batches * depth);
    Process process = new ProcessBuilder(command.split(" ")).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    Matcher throughput = THROUGHPUT.matcher(output);
    if (!throughput.find()) {
      throw new IOException("redis-benchmark printed: " + output);
    }
    lastThroughput = Double.parseDouble(throughput.group(1));
    return Map.of(Metric.THROUGHPUT, lastThroughput, Metric.SOCKETS, (double) sockets);
  }

  @Override
  public void warmUp(Duration limit, double perSecond) throws IOException {
    turn(CALIBRATION, perSecond);
  }

  @Override
  public Map<Metric, Double> weighAndLeave(Duration operation, double perSecond) {
    return Map.of();
  }

  @Override
  public void leave() {}

  @Override
  public void close() {}
}
