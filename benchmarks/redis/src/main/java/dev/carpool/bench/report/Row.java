package dev.carpool.bench.report;

import dev.carpool.bench.load.Metric;
import dev.carpool.bench.plan.Cell;
import dev.carpool.bench.plan.Contender;
import dev.carpool.bench.plan.Goal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One contender in one cell. A figure that was not measured is NaN, and so is a ratio with one.
 *
 * @param tenth the suite's cell with a tenth of this one's work in flight, if it has one
 */
record Row(Outcome outcome, String entry, @Nullable Outcome tenth) {

  Cell cell() {
    return Cell.parse(outcome.cell());
  }

  boolean isCarpool() {
    return Contender.of(entry).replaces() != null;
  }

  double median(Metric metric) {
    return outcome.median(entry, metric);
  }

  /** A ratio of medians. The reference is as in a {@link Goal}. */
  double ratio(Metric metric, String reference) {
    return median(metric) / base(metric, reference);
  }

  /** The targets whose reference ran. */
  List<Goal> goals() {
    return Goal.of(Contender.of(entry), cell()).stream()
        .filter(goal -> !Double.isNaN(ratio(goal)))
        .toList();
  }

  double ratio(Goal goal) {
    return ratio(goal.metric(), goal.reference());
  }

  boolean meets(Goal goal) {
    return goal.isMetBy(ratio(goal));
  }

  double base(Metric metric, String reference) {
    Contender stock = Contender.of(entry).replaces();
    Double roundTrip = outcome.roundTripMicros();
    return switch (reference) {
      case Goal.STOCK -> stock == null ? Double.NaN : outcome.median(stock.id(), metric);
      case Goal.BEST_PEER ->
          outcome.bestPeer().map(peer -> outcome.median(peer, metric)).orElse(Double.NaN);
      case Goal.ROUND_TRIP -> roundTrip == null ? Double.NaN : roundTrip;
      case Goal.TENTH -> tenth == null ? Double.NaN : tenth.median(entry, metric);
      default -> outcome.median(reference, metric);
    };
  }
}
