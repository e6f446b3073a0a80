package dev.carpool.bench.report;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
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

  /** Writes the suite's {@code .json}, {@code .md} and {@code .svg}. */
  public void write(Path directory) throws IOException {
    Files.createDirectories(directory);
    Files.writeString(directory.resolve(suite + ".json"), GSON.toJson(this));
    Files.writeString(directory.resolve(suite + ".md"), markdown());
    Files.writeString(directory.resolve(suite + ".svg"), Chart.draw(this));
  }

  public String markdown() {
    return Table.print(this);
  }

  public boolean anyFailed() {
    return outcomes.stream().anyMatch(outcome -> !outcome.failures().isEmpty());
  }
}
