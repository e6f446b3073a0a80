package dev.carpool.cli.internal.input;

import dev.carpool.redis.DurationUnits;
import java.math.BigDecimal;
import java.text.Normalizer;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.TypeConversionException;

/** Reads numbers and durations as people type them, and refuses what could mean two things. */
public final class Quantities {
  private static final int MAX_LENGTH = 40;
  private static final BigDecimal MAX_COUNT = BigDecimal.valueOf(1_000_000_000);
  private static final BigDecimal MAX_NANOS = BigDecimal.valueOf(Duration.ofHours(24).toNanos());

  private static final Pattern QUANTITY =
      Pattern.compile("([-+]?[.,]?\\d(?:[\\d_.,' ]*\\d)?(?:e[-+]?\\d{1,2})?) *(\\D*)");
  private static final Pattern GROUPED =
      Pattern.compile("[-+]?[1-9]\\d{0,2}([,.' ])\\d{3}(\\1\\d{3})*");
  private static final Pattern GROUPED_OR_DECIMAL = Pattern.compile("[-+]?[1-9]\\d{0,2}[,.]\\d{3}");

  private record Quantity(String typed, String digits, String unit) {
    TypeConversionException refusal(String reason) {
      return new TypeConversionException("'" + typed + "' " + reason);
    }
  }

  private Quantities() {}

  /** Reads {@code 50000}, {@code 50_000}, {@code 50,000}, {@code 50k} or {@code 1.5M}. */
  public static int count(String text) {
    return count(split(text, "a number such as 500, 50k or 50_000"));
  }

  /** Reads a count that may end in {@code /s} or {@code qps}. */
  public static int rate(String text) {
    Quantity rate = split(text, "a rate such as 500, 50k or 50_000");
    String unit = rate.unit().replaceFirst(" *((ops|req)?/ *(s|sec)|[qr]ps)$", "");
    return count(new Quantity(rate.typed(), rate.digits(), unit));
  }

  /** Reads {@code 0.5ms}, {@code 500us}, {@code 2 s} or {@code 1min}. */
  public static Duration duration(String text) {
    Quantity time = split(text, "a duration such as 500us, 0.5ms or 2s");
    if (time.unit().isEmpty()) {
      throw time.refusal("has no unit: add us, ms, s or min");
    }
    if (time.unit().equals("m")) {
      throw time.refusal("could be minutes or milliseconds: write min or ms");
    }
    TimeUnit unit = DurationUnits.named(time.unit());
    if (unit == null) {
      throw time.refusal("has an unknown unit: use ns, us, ms, s, min or h");
    }
    BigDecimal nanos = number(time, '.').multiply(BigDecimal.valueOf(unit.toNanos(1)));
    if (nanos.compareTo(BigDecimal.ONE) < 0 || nanos.compareTo(MAX_NANOS) > 0) {
      throw time.refusal("must be more than zero and at most 24h");
    }
    return Duration.ofNanos(nanos.longValue());
  }

  private static int count(Quantity count) {
    int zeros =
        switch (count.unit()) {
          case "" -> 0;
          case "k" -> 3;
          case "m" -> 6;
          default -> throw count.refusal("has an unknown suffix: use k, M or none");
        };
    // 50,000 of something is never fifty, and 1.250k is never over a million.
    BigDecimal value = number(count, zeros == 0 ? ',' : '.').movePointRight(zeros);
    if (value.compareTo(BigDecimal.ONE) < 0 || value.compareTo(MAX_COUNT) > 0) {
      throw count.refusal("must be from 1 to 1,000,000,000");
    }
    if (value.stripTrailingZeros().scale() > 0) {
      throw count.refusal("is not a whole number");
    }
    return value.intValueExact();
  }

  /**
   * One mark before exactly three digits may group thousands or start decimals. Only the {@code
   * trusted} mark is then read, in its English sense; the other is refused.
   */
  private static BigDecimal number(Quantity quantity, char trusted) {
    String digits = quantity.digits().replace("_", "");
    boolean twoReadings = GROUPED_OR_DECIMAL.matcher(digits).matches();
    String withoutMarks = digits.replaceAll("[,.' ]", "");
    String asDecimal = digits.replace(',', '.');
    if (twoReadings && digits.indexOf(trusted) < 0) {
      String small = new BigDecimal(asDecimal).stripTrailingZeros().toPlainString();
      String unit = quantity.unit();
      throw quantity.refusal(
          "could be " + withoutMarks + unit + " or " + small + unit + ": write one of those");
    }
    boolean grouped = twoReadings ? trusted == ',' : GROUPED.matcher(digits).matches();
    try {
      return new BigDecimal(grouped ? withoutMarks : asDecimal);
    } catch (NumberFormatException e) {
      throw quantity.refusal("has misplaced separators");
    }
  }

  private static Quantity split(String typed, String expected) {
    if (typed.length() > MAX_LENGTH) {
      throw new TypeConversionException("it is too long to be " + expected);
    }
    // This form has plain spaces for no-break ones, and plain digits for wide ones.
    String text = Normalizer.normalize(typed, Normalizer.Form.NFKC);
    Matcher parts = QUANTITY.matcher(text.strip().toLowerCase(Locale.ROOT));
    if (!parts.matches() || typed.chars().anyMatch(Quantities::isRaisedOrFraction)) {
      throw new TypeConversionException("'" + typed + "' is not " + expected);
    }
    return new Quantity(typed, parts.group(1), parts.group(2));
  }

  /** Normalizing would read a power of ten as three digits. */
  private static boolean isRaisedOrFraction(int character) {
    return Character.getType(character) == Character.OTHER_NUMBER;
  }
}
