package dev.carpool.bench.report;

import static dev.carpool.bench.load.Metric.THROUGHPUT;
import static dev.carpool.bench.report.Column.BEST_PEER;
import static dev.carpool.bench.report.Column.BEST_PEERS_SPEED;
import static dev.carpool.bench.report.Column.CARPOOL;
import static dev.carpool.bench.report.Column.CEILINGS_SPEED;
import static dev.carpool.bench.report.Column.CELL;
import static dev.carpool.bench.report.Column.CONTENDER;
import static dev.carpool.bench.report.Column.HEAP_OVER_TENTH;
import static dev.carpool.bench.report.Column.MISSES;
import static dev.carpool.bench.report.Column.OVER_BEST_PEER;
import static dev.carpool.bench.report.Column.OVER_CEILING;
import static dev.carpool.bench.report.Column.OVER_STOCK;
import static dev.carpool.bench.report.Column.SPEED_OVER_TENTH;
import static dev.carpool.bench.report.Column.SPREAD;
import static dev.carpool.bench.report.Column.TARGETS;
import static java.util.stream.Collectors.joining;

import dev.carpool.bench.load.Metric;
import dev.carpool.bench.load.Workload;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Markdown tables of rows. A column that no row has a figure for is left out. */
final class Table {

  /** Padding the verdicts would make every line as long as the longest. */
  private static final int WIDEST_PADDING = 30;

  /** The summary's tables, and what each shows. */
  private enum Kind {
    SPEED,
    GROWTH,
    PART_LOAD,
    START;

    static Kind of(Row row) {
      if (row.cell().workload() == Workload.START) {
        return START;
      }
      if (row.cell().openLoop()) {
        return PART_LOAD;
      }
      return Double.isNaN(row.median(Metric.HEAP)) ? SPEED : GROWTH;
    }

    List<Column> ofCell() {
      return this == SPEED
          ? List.of(CELL, BEST_PEER, BEST_PEERS_SPEED, CEILINGS_SPEED)
          : List.of(CELL);
    }

    List<Column> ofContender() {
      return switch (this) {
        case SPEED ->
            List.of(
                CARPOOL,
                Column.of(THROUGHPUT),
                SPREAD,
                OVER_BEST_PEER,
                OVER_STOCK,
                OVER_CEILING,
                MISSES);
        case GROWTH ->
            List.of(
                CONTENDER,
                Column.of(THROUGHPUT),
                OVER_STOCK,
                Column.of(Metric.HEAP),
                SPEED_OVER_TENTH,
                HEAP_OVER_TENTH,
                MISSES);
        case PART_LOAD ->
            costs(
                THROUGHPUT,
                Metric.P50,
                Metric.P99,
                Metric.P999,
                Metric.CLIENT_CPU,
                Metric.ALLOCATED);
        case START -> costs(Metric.FIRST_COMMAND, Metric.IDLE_CPU, Metric.THREADS);
      };
    }

    private static List<Column> costs(Metric... metrics) {
      List<Column> columns = new ArrayList<>(List.of(CONTENDER));
      Arrays.stream(metrics).map(Column::of).forEach(columns::add);
      columns.add(MISSES);
      return columns;
    }
  }

  private Table() {}

  /** Every figure of every contender, lined up for a terminal. */
  static String full(List<Row> rows) {
    List<Column> columns = new ArrayList<>(List.of(CELL, CONTENDER));
    Arrays.stream(Metric.values()).map(Column::of).forEach(columns::add);
    columns.add(3, SPREAD);
    columns.addAll(List.of(OVER_BEST_PEER, OVER_STOCK, OVER_CEILING, TARGETS));
    return print(List.of(), columns, rows, WIDEST_PADDING);
  }

  /** The few figures that a page quotes, and only the targets that were missed. */
  static String summary(List<Row> rows) {
    return Arrays.stream(Kind.values())
        .map(kind ->
            print(
                kind.ofCell(),
                kind.ofContender(),
                rows.stream()
                    .filter(row -> Kind.of(row) == kind)
                    .filter(row -> kind != Kind.SPEED || row.isCarpool())
                    .toList(),
                1))
        .filter(table -> !table.isEmpty())
        .collect(joining("\n"));
  }

  /** The columns {@code ofCell} are filled in only in the first of each cell's rows. */
  private static String print(
      List<Column> ofCell, List<Column> others, List<Row> rows, int padding) {
    List<List<String>> columns = new ArrayList<>();
    for (Column column : Stream.concat(ofCell.stream(), others.stream()).toList()) {
      List<String> texts = new ArrayList<>();
      for (int i = 0; i < rows.size(); i++) {
        boolean sameCell = i > 0 && rows.get(i - 1).cell().equals(rows.get(i).cell());
        texts.add(sameCell && ofCell.contains(column) ? "" : column.text().apply(rows.get(i)));
      }
      if (texts.stream().anyMatch(text -> !text.isEmpty())) {
        columns.add(lines(column, texts, padding));
      }
    }
    return IntStream.range(0, columns.isEmpty() ? 0 : columns.get(0).size())
        .mapToObj(i -> columns.stream().map(c -> c.get(i)).collect(joining(" | ", "| ", " |\n")))
        .collect(joining());
  }

  private static List<String> lines(Column column, List<String> texts, int padding) {
    List<String> lines = new ArrayList<>(texts);
    lines.add(0, column.heading());
    int width = Math.min(padding, lines.stream().mapToInt(String::length).max().orElseThrow());
    lines.add(1, "-".repeat(Math.max(2, width - 1)) + (column.numeric() ? ":" : "-"));
    String format = column.numeric() ? "%" + width + "s" : "%-" + width + "s";
    return lines.stream().map(line -> format.formatted(line)).toList();
  }
}
