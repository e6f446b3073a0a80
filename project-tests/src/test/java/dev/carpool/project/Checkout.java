package dev.carpool.project;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The project's files. */
final class Checkout {
  /** Maven runs a module's tests in that module's directory. */
  static final Path ROOT = Path.of("").toAbsolutePath().getParent();

  private static final Pattern LITERAL_OR_COMMENT =
      Pattern.compile(
          "(?s)(\"\"\".*?\"\"\"|\"(?:[^\"\\\\\\n]++|\\\\.)*+\"|'(?:[^'\\\\]|\\\\.)')"
              + "|//[^\\n]*|/\\*.*?\\*/");

  private Checkout() {}

  static List<Path> files(Path directory, String suffix) {
    if (!Files.isDirectory(directory)) {
      return List.of();
    }
    try (Stream<Path> all = Files.walk(directory)) {
      return all.filter(file -> file.toString().endsWith(suffix)).sorted().toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static String read(Path file) {
    try {
      return Files.readString(file);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static String withoutComments(String java) {
    return LITERAL_OR_COMMENT
        .matcher(java)
        .replaceAll(match -> match.group(1) == null ? "" : Matcher.quoteReplacement(match.group()));
  }

  /** The first group of every match. */
  static List<String> findAll(Pattern pattern, String text) {
    return pattern.matcher(text).results().map(match -> match.group(1)).toList();
  }
}
