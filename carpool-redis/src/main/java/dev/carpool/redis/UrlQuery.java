package dev.carpool.redis;

import static dev.carpool.redis.UrlText.refusal;

import dev.carpool.redis.RedisUrl.PeerCheck;
import java.math.BigDecimal;
import java.math.RoundingMode;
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
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The parameters of a Redis URL: Lettuce's, and Jedis's {@code protocol}. The last value wins. */
final class UrlQuery {
  private static final Logger LOG = LoggerFactory.getLogger(RedisUrl.class);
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

  /** Any of the names, also as {@code client_name} or {@code client-name}. */
  private static final String NAME = String.join("|", NAMES).replaceAll("[A-Z]", "[_-]?$0");

  /** Tells the start of a query from a question mark in a password. */
  static final Pattern START =
      Pattern.compile("\\?(?= *(?:" + NAME + ") *=)", Pattern.CASE_INSENSITIVE);

  private static final Pattern DURATION =
      Pattern.compile("(-?(?:[0-9]{1,19}|[0-9]{0,19}\\.[0-9]{1,9})) *(\\p{L}*)");

  /** Without a unit, Lettuce means milliseconds and most other clients mean seconds. */
  private static final Pattern MILLIS_OR_SECONDS = Pattern.compile("[1-9][0-9]?|[0-9]*\\.[0-9]+");

  private final Map<String, String> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  UrlQuery(String query, boolean tls) {
    // A parameter that was appended to a URL may bring a question mark of its own.
    StringTokenizer pairs = new StringTokenizer(START.matcher(query).replaceAll("&"), "&;");
    while (pairs.hasMoreTokens()) {
      String[] pair = pairs.nextToken().split("=", 2);
      if (pair.length < 2) {
        throw refusal("a parameter has no '='");
      }
      String typed = UrlText.trim(pair[0]);
      if (isForeign(typed, tls)) {
        LOG.warn("The Redis URL's parameter {} is not supported, and is ignored", typed);
        continue;
      }
      String name = knownName(typed);
      String value = UrlText.decode(UrlText.trim(pair[1]), "the parameter " + name);
      if (!value.isEmpty()) {
        values.put(name.equalsIgnoreCase("db") ? "database" : name, value);
      }
    }
  }

  /** The drivers ignore what is meant for another client that shares the URL, such as family=0. */
  private static boolean isForeign(String typed, boolean tls) {
    String name = typed.replaceAll("[_-]", "").toLowerCase(Locale.ROOT);
    return typed.matches("[A-Za-z_-]{1,32}")
        && !name.matches(".*(pass|pwd|user|auth|token|sentinel|master).*")
        && (tls || !name.matches(".*(ssl|tls).*"))
        && NAMES.stream().noneMatch(known -> resembles(name, known));
  }

  private static boolean resembles(String name, String known) {
    return Math.abs(name.length() - known.length()) <= 1
        && name.regionMatches(true, 0, known, 0, 2);
  }

  /**
   * Ignoring a misspelling, or a parameter such as ssl=true, would connect otherwise than its
   * writer meant.
   */
  private static String knownName(String typed) {
    if (typed.matches("(?i)" + NAME)) {
      return typed.replaceAll("[_-]", "");
    }
    String which = typed.matches("[A-Za-z_-]{1,32}") ? "the parameter " + typed : "a parameter";
    throw refusal(which + " is not supported; the parameters are " + String.join(", ", NAMES));
  }

  @Nullable String text(String name) {
    return values.get(name);
  }

  @Nullable Integer database() {
    String text = text("database");
    return text == null ? null : UrlText.database(text);
  }

  @Nullable Integer protocol() {
    String text = text("protocol");
    return text == null
        ? null
        : UrlText.number(text.replaceFirst("(?i)^resp", ""), 2, 3, "the protocol");
  }

  @Nullable Duration timeout() {
    String text = text("timeout");
    if (text == null) {
      return null;
    }
    if (MILLIS_OR_SECONDS.matcher(text).matches()) {
      throw refusal("so small a timeout could be milliseconds or seconds; add ms or s");
    }
    Matcher duration = DURATION.matcher(text);
    TimeUnit unit = null;
    if (duration.matches()) {
      String name = duration.group(2);
      unit = name.isEmpty() ? TimeUnit.MILLISECONDS : DurationUnits.named(name);
    }
    if (unit == null) {
      throw refusal("timeout must be a number and one of ns, us, ms, s, m, h, d, as in 500ms");
    }
    BigDecimal nanos =
        new BigDecimal(duration.group(1)).multiply(BigDecimal.valueOf(unit.toNanos(1)));
    if (nanos.compareTo(BigDecimal.valueOf(Long.MAX_VALUE)) > 0) {
      throw refusal("timeout is too long; 0 means none");
    }
    // Rounded up, since zero means no timeout.
    return Duration.ofNanos(nanos.max(BigDecimal.ZERO).setScale(0, RoundingMode.UP).longValue());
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
