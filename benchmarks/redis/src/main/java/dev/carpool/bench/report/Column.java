package dev.carpool.bench.report;

import static dev.carpool.bench.load.Metric.THROUGHPUT;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import dev.carpool.bench.load.Metric;
import dev.carpool.bench.plan.Contender;
import dev.carpool.bench.plan.Goal;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;

/** A column that a table can have. Where a row has no figure for it, its text is empty. */
record Column(String heading, boolean numeric, Function<Row, String> text) {

  private static final MathContext THREE_DIGITS = new MathContext(3);
  private static final String CEILING = Contender.REDIS_BENCHMARK.id();

  static final Column CELL = words("Cell", row -> "`" + row.outcome().cell() + "`");
  static final Column CONTENDER = words("Contender", Row::entry);
  static final Column CARPOOL = words("Carpool", row -> row.entry().replace("carpool-", ""));
  static final Column BEST_PEER = words("Best peer", row -> row.outcome().bestPeer().orElse(""));
  static final Column BEST_PEERS_SPEED =
      figures("its commands/s", row -> row.base(THROUGHPUT, Goal.BEST_PEER));
  static final Column CEILINGS_SPEED = figures(CEILING, row -> row.base(THROUGHPUT, CEILING));
  static final Column SPREAD =
      figures("± %", row -> Math.rint(100 * row.outcome().spread(row.entry())));
  static final Column OVER_BEST_PEER = speedUp("× best peer", Goal.BEST_PEER);
  static final Column OVER_STOCK = speedUp("× stock", Goal.STOCK);
  static final Column OVER_CEILING = speedUp("× ceiling", CEILING);
  static final Column SPEED_OVER_TENTH =
      figures("speed × tenth", row -> row.ratio(THROUGHPUT, Goal.TENTH));
  static final Column HEAP_OVER_TENTH =
      figures("heap × tenth", row -> row.ratio(Metric.HEAP, Goal.TENTH));
  static final Column TARGETS = words("Targets", Column::verdicts);
  static final Column MISSES = words("Targets missed", Column::misses);

  static Column of(Metric metric) {
    return figures(metric.heading(), row -> row.median(metric));
  }

  /** Three significant digits, which is more than the noise allows. */
  static String figure(double value) {
    if (!Double.isFinite(value)) {
      return "";
    }
    BigDecimal rounded = BigDecimal.valueOf(value).round(THREE_DIGITS).stripTrailingZeros();
    return String.format(
        Locale.ROOT, "%,." + Math.min(2, Math.max(0, rounded.scale())) + "f", rounded);
  }

  private static Column words(String heading, Function<Row, String> text) {
    return new Column(heading, false, text);
  }

  private static Column figures(String heading, ToDoubleFunction<Row> value) {
    return new Column(heading, true, row -> figure(value.applyAsDouble(row)));
  }

  private static Column speedUp(String heading, String reference) {
    return figures(heading, row -> row.isCarpool() ? row.ratio(THROUGHPUT, reference) : Double.NaN);
  }

  private static String verdicts(Row row) {
    return row.goals().stream()
        .map(goal ->
            "%s: %s (%s)"
                .formatted(
                    demand(List.of(goal)),
                    row.meets(goal) ? "met" : "**MISSED**",
                    figure(row.ratio(goal))))
        .collect(joining("; "));
  }

  private static String misses(Row row) {
    return row.goals().stream()
        .filter(goal -> !row.meets(goal))
        .collect(
            groupingBy(
                goal -> List.of(goal.metric(), goal.reference()), LinkedHashMap::new, toList()))
        .values()
        .stream()
        .map(goals -> "%s (%s)".formatted(demand(goals), figure(row.ratio(goals.get(0)))))
        .collect(joining("; "));
  }

  /** Says what goals on one ratio ask for, as in "≥ 5×, 8× best peer". */
  private static String demand(List<Goal> goals) {
    Goal first = goals.get(0);
    return "%s %s %s"
        .formatted(
            first.metric() == THROUGHPUT ? "≥" : first.metric().label() + " ≤",
            goals.stream().map(goal -> figure(goal.factor()) + "×").collect(joining(", ")),
            first.reference());
  }
}
