package dev.carpool.bench.report;

import dev.carpool.bench.load.Metric;
import dev.carpool.bench.plan.Contender;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What one cell yielded. A figure that was not measured is NaN.
 *
 * @param roundTripMicros a lone PING's time, where the site has a delay
 * @param turns each contender's figures, round by round
 * @param failures the contenders that dropped out, and why
 */
public record Outcome(
    String cell,
    @Nullable Double roundTripMicros,
    Map<String, List<Map<Metric, Double>>> turns,
    Map<String, String> failures) {

  public static double median(List<Map<Metric, Double>> turns, Metric metric) {
    double[] sorted =
        turns.stream()
            .mapToDouble(turn -> turn.getOrDefault(metric, Double.NaN))
            .sorted()
            .toArray();
    int count = sorted.length;
    return count == 0 ? Double.NaN : (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
  }

  double median(String entry, Metric metric) {
    return median(turns.getOrDefault(entry, List.of()), metric);
  }

  /** Half the range of a contender's throughput, over its median. */
  double spread(String entry) {
    DoubleSummaryStatistics range =
        turns.getOrDefault(entry, List.of()).stream()
            .mapToDouble(turn -> turn.getOrDefault(Metric.THROUGHPUT, Double.NaN))
            .summaryStatistics();
    return (range.getMax() - range.getMin()) / 2 / median(entry, Metric.THROUGHPUT);
  }

  Optional<String> bestPeer() {
    return turns.keySet().stream()
        .filter(entry -> Contender.of(entry).isPeer())
        .max(Comparator.comparingDouble(entry -> median(entry, Metric.THROUGHPUT)));
  }
}
