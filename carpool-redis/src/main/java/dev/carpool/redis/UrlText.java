package dev.carpool.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.util.regex.Pattern;

/**
 * Reads the pieces of a URL. A refusal never quotes its input, since any piece of a mistyped URL
 * may be part of the password.
 */
final class UrlText {
  private static final Pattern ESCAPE = Pattern.compile("%\\p{XDigit}{2}");
  private static final Pattern BARE_PERCENT = Pattern.compile("%(?!\\p{XDigit}{2})");
  private static final char UNDECODABLE = '\uFFFD';
  private static final String OPENING_QUOTES = "\"'`<“‘";
  private static final String CLOSING_QUOTES = "\"'`>”’";

  private UrlText() {}

  static IllegalArgumentException refusal(String cause) {
    return new IllegalArgumentException("Invalid Redis URL: " + cause);
  }

  /** Drops the spaces and the one pair of quotes that come along when a URL is copied. */
  static String unwrap(String pasted) {
    String text = trim(pasted);
    int quote = text.length() < 2 ? -1 : OPENING_QUOTES.indexOf(text.charAt(0));
    return quote >= 0 && text.charAt(text.length() - 1) == CLOSING_QUOTES.charAt(quote)
        ? trim(text.substring(1, text.length() - 1))
        : text;
  }

  /** As {@link String#strip}, and also for no-break spaces and invisible marks. */
  static String trim(String text) {
    int start = 0;
    int end = text.length();
    while (start < end && isBlank(text.charAt(start))) {
      start++;
    }
    while (start < end && isBlank(text.charAt(end - 1))) {
      end--;
    }
    return text.substring(start, end);
  }

  private static boolean isBlank(char c) {
    return Character.isWhitespace(c)
        || Character.isSpaceChar(c)
        || Character.getType(c) == Character.FORMAT;
  }

  /** Undoes percent escapes. Text without any is taken as it is, and a plus is never a space. */
  static String decode(String text, String what) {
    if (!ESCAPE.matcher(text).find()) {
      return text;
    }
    if (BARE_PERCENT.matcher(text).find()) {
      throw refusal(what + " mixes escapes with a bare '%'; write a percent sign as %25");
    }
    String decoded = URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
    if (decoded.indexOf(UNDECODABLE) >= 0) {
      throw refusal(what + " has escapes that are not UTF-8; write a percent sign as %25");
    }
    return decoded;
  }

  static int database(String text) {
    return number(text, 0, Integer.MAX_VALUE, "the database");
  }

  static int number(String text, int min, int max, String what) {
    long value = text.matches("[0-9]{1,18}") ? Long.parseLong(text) : -1;
    if (value < min || value > max) {
      throw refusal(what + " must be a whole number from " + min + " to " + max);
    }
    return (int) value;
  }
}
