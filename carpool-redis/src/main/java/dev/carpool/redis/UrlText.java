package dev.carpool.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads the pieces of a URL. A refusal never quotes its input, since any piece of a mistyped URL
 * may be part of the password.
 */
final class UrlText {
  private static final Pattern ESCAPE = Pattern.compile("%(\\p{XDigit}{2})");
  private static final Pattern BARE_PERCENT = Pattern.compile("%(?!\\p{XDigit}{2})");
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
    Matcher escape = ESCAPE.matcher(text);
    if (!escape.find()) {
      return text;
    }
    if (BARE_PERCENT.matcher(text).find()) {
      throw refusal(what + " mixes escapes with a bare '%'; write a percent sign as %25");
    }
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    int copied = 0;
    do {
      bytes.writeBytes(text.substring(copied, escape.start()).getBytes(UTF_8));
      bytes.write(HexFormat.fromHexDigits(escape.group(1)));
      copied = escape.end();
    } while (escape.find());
    bytes.writeBytes(text.substring(copied).getBytes(UTF_8));
    try {
      return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes.toByteArray())).toString();
    } catch (CharacterCodingException e) {
      throw refusal(what + " has escapes that are not UTF-8; write a percent sign as %25");
    }
  }

  static int number(String text, int min, int max, String what) {
    long value = text.matches("[0-9]{1,18}") ? Long.parseLong(text) : -1;
    if (value < min || value > max) {
      throw refusal(what + " must be a whole number from " + min + " to " + max);
    }
    return (int) value;
  }
}
