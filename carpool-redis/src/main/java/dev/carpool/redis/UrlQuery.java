package dev.carpool.redis;

import static dev.carpool.redis.UrlText.refusal;

import dev.carpool.redis.RedisUrl.PeerCheck;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringTokenizer;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The parameters of a Redis URL: Lettuce's, and Jedis's {@code protocol}. The last value wins. */
final class UrlQuery {
  private static final List<String> NAMES =
      List.of(
          "database",
          "db",
          "timeout",
          "clientName",
          "protocol",
          "verifyPeer",
          "libraryName",
          "libraryVersion");

  /** Tells the start of a query from a question mark in a password. */
  static final Pattern START =
      Pattern.compile("\\?(" + String.join("|", NAMES) + ")=", Pattern.CASE_INSENSITIVE);

  private static final Pattern DURATION =
      Pattern.compile("(-?[0-9]{1,19}(?:\\.[0-9]{1,9})?) *([a-z]*)");
  private static final Map<String, TimeUnit> UNITS =
      Map.of(
          "ns", TimeUnit.NANOSECONDS,
          "us", TimeUnit.MICROSECONDS,
          "ms", TimeUnit.MILLISECONDS,
          "", TimeUnit.MILLISECONDS,
          "s", TimeUnit.SECONDS,
          "m", TimeUnit.MINUTES,
          "h", TimeUnit.HOURS,
          "d", TimeUnit.DAYS);

  private final Map<String, String> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  UrlQuery(String query) {
    StringTokenizer pairs = new StringTokenizer(query, "&;");
    while (pairs.hasMoreTokens()) {
      String[] pair = pairs.nextToken().split("=", 2);
      String name = UrlText.trim(pair[0]);
      if (pair.length < 2) {
        throw refusal("a parameter has no '='");
      }
      if (NAMES.stream().noneMatch(name::equalsIgnoreCase)) {
        // Ignoring one, such as ssl=true, would connect otherwise than its writer meant.
        String which = name.matches("[A-Za-z_-]{1,32}") ? "the parameter " + name : "a parameter";
        throw refusal(which + " is not supported; the parameters are " + String.join(", ", NAMES));
      }
      String value = UrlText.decode(UrlText.trim(pair[1]), "the parameter " + name);
      if (!value.isEmpty()) {
        values.put(name.equalsIgnoreCase("db") ? "database" : name, value);
      }
    }
  }

  @Nullable String text(String name) {
    return values.get(name);
  }

  @Nullable Integer number(String name, int min, int max) {
    String text = text(name);
    return text == null ? null : UrlText.number(text, min, max, "the parameter " + name);
  }

  @Nullable Duration timeout() {
    String text = text("timeout");
    if (text == null) {
      return null;
    }
    Matcher duration = DURATION.matcher(text.toLowerCase(Locale.ROOT));
    TimeUnit unit = duration.matches() ? UNITS.get(duration.group(2)) : null;
    if (unit == null) {
      throw refusal("timeout must be a number and one of ns, us, ms, s, m, h, d, as in 500ms");
    }
    BigDecimal nanos =
        new BigDecimal(duration.group(1)).multiply(BigDecimal.valueOf(unit.toNanos(1)));
    if (nanos.compareTo(BigDecimal.valueOf(Long.MAX_VALUE)) > 0) {
      throw refusal("timeout is too long; 0 means none");
    }
    return Duration.ofNanos(nanos.max(BigDecimal.ZERO).longValue());
  }

  @Nullable PeerCheck verifyPeer() {
    String text = text("verifyPeer");
    if (text == null) {
      return null;
    }
    for (PeerCheck check : PeerCheck.values()) {
      if (check.name().equalsIgnoreCase(text)) {
        return check;
      }
    }
    throw refusal("verifyPeer must be NONE, CA or FULL");
  }
}
