package dev.carpool.redis;

import java.util.Locale;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The names that people give units of time, in URLs and on the command line. */
public final class DurationUnits {
  private DurationUnits() {}

  /** Returns the unit with this name, in any letter case, or null. As in Lettuce, m is minutes. */
  public static @Nullable TimeUnit named(String name) {
    return switch (name.toLowerCase(Locale.ROOT)) {
      case "ns", "nsec", "nanos", "nanosecond", "nanoseconds" -> TimeUnit.NANOSECONDS;
      // With the micro sign, and with the Greek mu.
      case "us", "µs", "μs", "usec", "usecs", "micros", "microsecond", "microseconds" ->
          TimeUnit.MICROSECONDS;
      case "ms", "msec", "msecs", "milli", "millis", "millisecond", "milliseconds" ->
          TimeUnit.MILLISECONDS;
      case "s", "sec", "secs", "second", "seconds" -> TimeUnit.SECONDS;
      case "m", "min", "mins", "minute", "minutes" -> TimeUnit.MINUTES;
      case "h", "hr", "hrs", "hour", "hours" -> TimeUnit.HOURS;
      case "d", "day", "days" -> TimeUnit.DAYS;
      default -> null;
    };
  }
}
