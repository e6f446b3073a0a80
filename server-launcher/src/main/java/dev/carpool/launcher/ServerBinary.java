package dev.carpool.launcher;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds the server program: {@code CARPOOL_SERVER}, else Redis or Valkey on {@code PATH}. */
final class ServerBinary {
  private ServerBinary() {}

  static Path find(Map<String, String> environment) {
    String path = environment.getOrDefault("PATH", "");
    String chosen = environment.getOrDefault("CARPOOL_SERVER", "").strip();
    if (!chosen.isEmpty()) {
      return (chosen.contains("/") ? program(Path.of(chosen)) : search(path, chosen))
          .orElseThrow(
              () -> new IllegalStateException("CARPOOL_SERVER is not a program: " + chosen));
    }
    return Stream.of("redis-server", "valkey-server")
        .flatMap(name -> search(path, name).stream())
        .findFirst()
        .orElseThrow(() ->
            new IllegalStateException(
                "Neither redis-server nor valkey-server is on PATH. Install one"
                    + " (bin/install-server does), or set CARPOOL_SERVER to its path."));
  }

  private static Optional<Path> search(String path, String name) {
    return Arrays.stream(path.split(File.pathSeparator))
        .flatMap(directory -> program(Path.of(directory, name)).stream())
        .findFirst();
  }

  private static Optional<Path> program(Path file) {
    return Optional.of(file.toAbsolutePath())
        .filter(Files::isRegularFile)
        .filter(Files::isExecutable);
  }
}
