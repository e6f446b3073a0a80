package dev.carpool.bench.report;

import dev.carpool.bench.load.Metric;
import dev.carpool.bench.load.Workload;
import dev.carpool.bench.plan.Cell;
import dev.carpool.bench.plan.Goal;
import java.util.List;
import java.util.Locale;

/** Draws results as SVG: a panel of bars for each cell, each on its own scale from zero. */
final class Chart {

  private static final int PANELS_ACROSS = 2;
  private static final int MARGIN = 16;
  private static final int HEADER = 82;
  private static final int ROW = 18;
  private static final int NAME_WIDTH = 165;
  private static final int BAR_WIDTH = 190;
  private static final int PANEL_WIDTH = NAME_WIDTH + BAR_WIDTH + 135;
  private static final String CARPOOL = "#0b6bcb";
  private static final String MUTED = "fill='#57606a'";
  private static final String OTHER = "#b4bcc6";

  private final StringBuilder svg = new StringBuilder();

  private Chart() {}

  static String draw(Results results) {
    List<Outcome> outcomes = results.outcomes();
    Chart chart = new Chart();
    chart.text(MARGIN, 26, "font-size='16' font-weight='bold'", "Carpool: " + results.suite());
    chart.text(MARGIN, 44, MUTED, results.conditions());
    chart.text(
        MARGIN, 60, MUTED, "Each panel has its own scale. (n×) is against its fastest peer.");
    int top = HEADER;
    int bottom = top;
    for (int i = 0; i < outcomes.size(); i++) {
      if (i % PANELS_ACROSS == 0) {
        top = bottom;
      }
      chart.panel(
          outcomes.get(i).cell(),
          results.rows(outcomes.get(i)),
          MARGIN + i % PANELS_ACROSS * PANEL_WIDTH,
          top);
      bottom = Math.max(bottom, top + (outcomes.get(i).turns().size() + 2) * ROW);
    }
    int width = 2 * MARGIN + PANELS_ACROSS * PANEL_WIDTH;
    return """
    <svg xmlns="http://www.w3.org/2000/svg" width="%1$s" height="%2$s" viewBox="0 0 %1$s %2$s"
         font-family="Helvetica, Arial, sans-serif" font-size="12" fill="#1f2328">
    <rect width="%1$s" height="%2$s" fill="#ffffff"/>
    %3$s</svg>
    """
        .formatted(width, bottom, chart.svg);
  }

  private void panel(String name, List<Row> rows, int left, int top) {
    Cell cell = Cell.parse(name);
    Metric metric = headline(cell);
    String unit = metric.heading() + (metric == Metric.THROUGHPUT ? "" : ", less is better");
    text(left, top + 10, "font-weight='bold'", title(cell) + " (" + unit + ")");
    double longest = rows.stream().mapToDouble(row -> row.median(metric)).max().orElse(1);
    int y = top;
    for (Row row : rows) {
      y += ROW;
      boolean carpool = row.isCarpool();
      double value = row.median(metric);
      int length = Math.max(1, (int) Math.round(BAR_WIDTH * value / longest));
      double ratio = row.ratio(Metric.THROUGHPUT, Goal.BEST_PEER);
      boolean compared = carpool && metric == Metric.THROUGHPUT && !Double.isNaN(ratio);
      text(left + NAME_WIDTH - 6, y + 11, "text-anchor='end'", row.entry());
      svg.append(
          "<rect x='%s' y='%s' width='%s' height='14' fill='%s'/>\n"
              .formatted(left + NAME_WIDTH, y, length, carpool ? CARPOOL : OTHER));
      text(
          left + NAME_WIDTH + length + 6,
          y + 11,
          carpool ? "fill='" + CARPOOL + "'" : MUTED,
          Column.figure(value) + (compared ? String.format(Locale.ROOT, " (%.2f×)", ratio) : ""));
    }
  }

  private static Metric headline(Cell cell) {
    if (cell.workload() == Workload.START) {
      return Metric.FIRST_COMMAND;
    }
    return cell.openLoop() ? Metric.P99 : Metric.THROUGHPUT;
  }

  /** Spells out a cell that is only a count of callers. */
  private static String title(Cell cell) {
    return cell.name()
        .replaceFirst("^1$", "1 thread")
        .replaceFirst("^(\\d+)$", "$1 threads")
        .replaceFirst("^(\\d+)v$", "$1 virtual threads");
  }

  private void text(int x, int y, String attributes, String text) {
    String escaped = text.replace("&", "&amp;").replace("<", "&lt;");
    svg.append("<text x='%s' y='%s' %s>%s</text>\n".formatted(x, y, attributes, escaped));
  }
}
