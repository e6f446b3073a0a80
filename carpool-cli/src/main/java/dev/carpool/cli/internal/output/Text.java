package dev.carpool.cli.internal.output;

import java.math.BigDecimal;
import java.math.MathContext;
import java.time.Duration;
import java.util.Locale;
import java.util.Objects;

/** Writes figures and messages the same way in every locale. */
public final class Text {
  private static final MathContext THREE_DIGITS = new MathContext(3);

  private Text() {}

  /** A whole number with its thousands apart. */
  public static String count(long number) {
    return String.format(Locale.ROOT, "%,d", number);
  }

  /** A number to three significant digits. */
  public static String decimal(double number) {
    return BigDecimal.valueOf(number).round(THREE_DIGITS).stripTrailingZeros().toPlainString();
  }

  /** A size in the unit of the server's own settings. */
  public static String bytes(long bytes) {
    double megabytes = bytes / 1048576.0;
    return megabytes < 1024 ? decimal(megabytes) + "mb" : decimal(megabytes / 1024) + "gb";
  }

  /** A time in the unit that suits it, written as the options take it. */
  public static String time(Duration time) {
    return millis(time.toNanos() / 1e6);
  }

  /** As {@link #time}, from milliseconds. */
  public static String millis(double millis) {
    if (millis < 1) {
      return decimal(millis * 1000) + "us";
    }
    return millis < 1000 ? decimal(millis) + "ms" : decimal(millis / 1000) + "s";
  }

  /** One row of a table with a label and right-aligned cells. */
  public static String row(String label, String... cells) {
    var row = new StringBuilder(String.format("  %-32s", label));
    for (String cell : cells) {
      row.append(String.format("%14s", cell));
    }
    return row + "\n";
  }

  /** A failure's message, or its type if it has none. */
  public static String reason(Throwable failure) {
    return Objects.requireNonNullElse(failure.getMessage(), failure.getClass().getSimpleName());
  }

  /** Text from a server or a user, without line breaks or anything that a terminal would obey. */
  public static String oneLine(String text) {
    return text.replaceAll("[\\p{Cc}\\s]+", " ").strip();
  }
}
