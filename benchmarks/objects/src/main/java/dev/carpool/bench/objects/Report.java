package dev.carpool.bench.objects;

import static dev.carpool.bench.objects.Contender.ADAPTER;
import static dev.carpool.bench.objects.Contender.BAG;
import static dev.carpool.bench.objects.Contender.CARPOOL;
import static dev.carpool.bench.objects.Contender.COMMONS;
import static dev.carpool.bench.objects.Contender.HOOKED;
import static dev.carpool.bench.objects.Contender.STORMPOT;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;

/** Markdown tables of the samples' medians. */
final class Report {
  /** One JVM's figures; the last two are for {@link Cell#HOLD} only. */
  record Sample(
      Cell cell, Contender contender, double perSecond, double worstWaitMillis, double cpuMicros) {}

  private final List<Sample> samples;
  private final StringBuilder text = new StringBuilder();

  private Report(List<Sample> samples) {
    this.samples = samples;
  }

  static String of(List<Sample> samples) {
    Report report = new Report(samples);
    report.cycles();
    report.holds();
    report.keyed();
    return report.text.toString();
  }

  private void cycles() {
    List<Cell> cells =
        samples.stream()
            .map(Sample::cell)
            .filter(cell -> cell != Cell.HOLD && !cell.isKeyed())
            .distinct()
            .toList();
    if (cells.isEmpty()) {
      return;
    }
    List<Contender> contenders =
        Arrays.stream(Contender.values()).filter(cells.getFirst()::admits).toList();
    List<String> header = new ArrayList<>(List.of("Callers", "Pool"));
    for (Contender contender : contenders) {
      header.add(contender.title);
    }
    header.addAll(
        List.of(
            "÷ Stormpot", "÷ bag", "÷ Commons", "ObjectPool ÷ Commons", "With hooks ÷ Commons"));
    table("Borrow and return, million cycles a second", header);
    for (Cell cell : cells) {
      List<String> row = new ArrayList<>(List.of(cell.callers, Integer.toString(cell.size)));
      for (Contender contender : contenders) {
        row.add(number("%.1f", median(cell, contender, Sample::perSecond) / 1e6));
      }
      row.addAll(
          List.of(
              ratio(cell, CARPOOL, STORMPOT),
              ratio(cell, CARPOOL, BAG),
              ratio(cell, CARPOOL, COMMONS),
              ratio(cell, ADAPTER, COMMONS),
              ratio(cell, HOOKED, COMMONS)));
      row(row);
    }
  }

  private void keyed() {
    List<Cell> cells = samples.stream().map(Sample::cell).filter(Cell::isKeyed).distinct().toList();
    if (cells.isEmpty()) {
      return;
    }
    List<String> header = new ArrayList<>(List.of("Callers", "Keys", "Total"));
    List<Contender> timed =
        KeyedSubjects.contenders().stream()
            .filter(contender -> samples.stream().anyMatch(run -> run.contender() == contender))
            .toList();
    List<Contender> compared = timed.stream().filter(contender -> contender != COMMONS).toList();
    timed.forEach(contender -> header.add(contender.title));
    compared.forEach(contender -> header.add(contender.title + " ÷ Commons"));
    table("Borrow and return by key, thousand cycles a second", header);
    for (Cell cell : cells) {
      String total = cell.size < 0 ? "no limit" : number("%,.0f", cell.size);
      List<String> row = new ArrayList<>(List.of(cell.callers, number("%,.0f", cell.keys), total));
      for (Contender contender : timed) {
        row.add(number("%,.1f", median(cell, contender, Sample::perSecond) / 1e3));
      }
      compared.forEach(contender -> row.add(ratio(cell, contender, COMMONS)));
      row(row);
    }
  }

  private void holds() {
    List<Contender> contenders =
        samples.stream()
            .filter(sample -> sample.cell() == Cell.HOLD)
            .map(Sample::contender)
            .distinct()
            .toList();
    if (contenders.isEmpty()) {
      return;
    }
    table(
        "64 threads on 8 objects, each loan 1 ms",
        List.of("Pool", "Loans a second", "Worst wait, ms", "CPU a loan, µs"));
    for (Contender contender : contenders) {
      row(
          List.of(
              contender.title,
              number("%,.0f", median(Cell.HOLD, contender, Sample::perSecond)),
              number("%,.1f", median(Cell.HOLD, contender, Sample::worstWaitMillis)),
              number("%.0f", median(Cell.HOLD, contender, Sample::cpuMicros))));
    }
  }

  private String ratio(Cell cell, Contender contender, Contender peer) {
    return number(
        "%.2fx",
        median(cell, contender, Sample::perSecond) / median(cell, peer, Sample::perSecond));
  }

  private double median(Cell cell, Contender contender, ToDoubleFunction<Sample> figure) {
    double[] sorted =
        samples.stream()
            .filter(sample -> sample.cell() == cell && sample.contender() == contender)
            .mapToDouble(figure)
            .sorted()
            .toArray();
    return sorted.length == 0
        ? Double.NaN
        : (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
  }

  private static String number(String format, double value) {
    return Double.isNaN(value) ? "" : String.format(Locale.ROOT, format, value);
  }

  private void table(String title, List<String> header) {
    text.append('\n').append(title).append(":\n\n");
    row(header);
    row(Collections.nCopies(header.size(), "---"));
  }

  private void row(List<String> cells) {
    text.append("| ").append(String.join(" | ", cells)).append(" |\n");
  }
}
