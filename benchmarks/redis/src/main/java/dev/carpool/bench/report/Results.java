package dev.carpool.bench.report;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import dev.carpool.bench.plan.Cell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * One suite's run, as it is kept on disk.
 *
 * @param conditions the machine, versions and settings, in a sentence
 */
public record Results(String suite, String conditions, List<Outcome> outcomes) {

  private static final Gson GSON = new GsonBuilder().setPrettyPrinting().create();

  public static Results read(Path json) throws IOException {
    return GSON.fromJson(Files.readString(json), Results.class);
  }

  /** Writes the suite's {@code .json}, {@code .md}, {@code .summary.md} and {@code .svg}. */
  public void write(Path directory) throws IOException {
    Files.createDirectories(directory);
    Files.writeString(directory.resolve(suite + ".json"), GSON.toJson(this));
    Files.writeString(directory.resolve(suite + ".md"), markdown());
    Files.writeString(directory.resolve(suite + ".summary.md"), summary());
    Files.writeString(directory.resolve(suite + ".svg"), Chart.draw(this));
  }

  public String markdown() {
    return page(Table.full(rows()));
  }

  String summary() {
    return page(Table.summary(rows()));
  }

  public boolean anyFailed() {
    return outcomes.stream().anyMatch(outcome -> !outcome.failures().isEmpty());
  }

  List<Row> rows(Outcome outcome) {
    Cell cell = Cell.parse(outcome.cell());
    Outcome tenth =
        outcomes.stream()
            .filter(other -> cell.isTenTimes(Cell.parse(other.cell())))
            .findAny()
            .orElse(null);
    return outcome.turns().keySet().stream().map(entry -> new Row(outcome, entry, tenth)).toList();
  }

  private List<Row> rows() {
    return outcomes.stream().flatMap(outcome -> rows(outcome).stream()).toList();
  }

  private String page(String tables) {
    StringBuilder page =
        new StringBuilder("### %s\n\n%s\n\n%s".formatted(suite, conditions, tables));
    for (Outcome outcome : outcomes) {
      String cell = outcome.cell();
      Double roundTrip = outcome.roundTripMicros();
      if (roundTrip != null) {
        page.append("\nRound trip in %s: %s µs.\n".formatted(cell, Column.figure(roundTrip)));
      }
      outcome
          .failures()
          .forEach((entry, why) ->
              page.append("\n**FAILED**: %s in %s: %s\n".formatted(entry, cell, why)));
    }
    return page.append('\n').toString();
  }
}
