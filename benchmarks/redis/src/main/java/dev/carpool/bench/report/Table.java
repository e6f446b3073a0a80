package dev.carpool.bench.report;

import dev.carpool.bench.load.Metric;
import dev.carpool.bench.plan.Cell;
import dev.carpool.bench.plan.Contender;
import dev.carpool.bench.plan.Goal;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Prints results as a Markdown table that also lines up in a terminal. */
final class Table {

  private static final MathContext THREE_DIGITS = new MathContext(3);

  private record Column(
      String heading, boolean numeric, BiFunction<Outcome, String, String> text) {}

  private Table() {}

  static String print(Results results) {
    List<List<String>> columns = new ArrayList<>();
    for (Column column : columns()) {
      List<String> texts = new ArrayList<>();
      for (Outcome outcome : results.outcomes()) {
        outcome.turns().keySet().forEach(entry -> texts.add(column.text().apply(outcome, entry)));
      }
      if (texts.stream().anyMatch(text -> !text.isEmpty())) {
        columns.add(aligned(column, texts));
      }
    }
    StringBuilder page =
        new StringBuilder("### %s\n\n%s\n\n".formatted(results.suite(), results.conditions()));
    IntStream.range(0, columns.isEmpty() ? 0 : columns.get(0).size())
        .mapToObj(row -> columns.stream().map(column -> column.get(row)))
        .forEach(row -> page.append(row.collect(Collectors.joining(" | ", "| ", " |\n"))));
    for (Outcome outcome : results.outcomes()) {
      Double roundTrip = outcome.roundTripMicros();
      if (roundTrip != null) {
        page.append("\nRound trip in %s: %s µs.\n".formatted(outcome.cell(), figure(roundTrip)));
      }
      outcome
          .failures()
          .forEach(
              (entry, why) ->
                  page.append(
                      "\n**FAILED**: %s in %s: %s\n".formatted(entry, outcome.cell(), why)));
    }
    return page.toString();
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

  private static List<Column> columns() {
    List<Column> columns = new ArrayList<>();
    columns.add(new Column("cell", false, (outcome, entry) -> outcome.cell()));
    columns.add(new Column("contender", false, (outcome, entry) -> entry));
    Arrays.stream(Metric.values())
        .map(
            m ->
                new Column(m.heading(), true, (outcome, entry) -> figure(outcome.median(entry, m))))
        .forEach(columns::add);
    columns.add(3, new Column("± %", true, (o, entry) -> figure(Math.rint(100 * o.spread(entry)))));
    columns.add(new Column("× best peer", true, (o, entry) -> speedUp(o, entry, Goal.BEST_PEER)));
    columns.add(new Column("× stock", true, Table::overStock));
    columns.add(
        new Column("× ceiling", true, (o, e) -> speedUp(o, e, Contender.REDIS_BENCHMARK.id())));
    columns.add(new Column("targets", false, Table::verdicts));
    return columns;
  }

  private static String overStock(Outcome outcome, String entry) {
    Contender stock = Contender.of(entry).replaces();
    return stock == null ? "" : speedUp(outcome, entry, stock.id());
  }

  private static String speedUp(Outcome outcome, String entry, String reference) {
    return Contender.of(entry).replaces() == null
        ? ""
        : figure(outcome.ratio(entry, Metric.THROUGHPUT, reference));
  }

  /** A target whose reference did not run is left out. */
  private static String verdicts(Outcome outcome, String entry) {
    List<String> verdicts = new ArrayList<>();
    for (Goal goal : Goal.of(Contender.of(entry), Cell.parse(outcome.cell()))) {
      double ratio = outcome.ratio(entry, goal.metric(), goal.reference());
      if (!Double.isNaN(ratio)) {
        String bound =
            goal.metric() == Metric.THROUGHPUT
                ? "≥"
                : goal.metric().heading().replace(" µs", "") + " ≤";
        verdicts.add(
            "%s %s× %s: %s (%s)"
                .formatted(
                    bound,
                    figure(goal.factor()),
                    goal.reference(),
                    goal.isMetBy(ratio) ? "met" : "**MISSED**",
                    figure(ratio)));
      }
    }
    return String.join("; ", verdicts);
  }

  private static List<String> aligned(Column column, List<String> texts) {
    List<String> lines = new ArrayList<>(texts);
    lines.add(0, column.heading());
    // Padding the verdicts would make every line as long as the longest.
    int width = Math.min(30, lines.stream().mapToInt(String::length).max().orElseThrow());
    lines.add(1, "-".repeat(width - 1) + (column.numeric() ? ":" : "-"));
    String format = column.numeric() ? "%" + width + "s" : "%-" + width + "s";
    return lines.stream().map(line -> format.formatted(line)).toList();
  }
}
