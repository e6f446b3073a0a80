package dev.carpool.redis;

import static dev.carpool.redis.UrlText.refusal;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Splits a Redis URL. {@link java.net.URI} cannot: it refuses the empty host and the unescaped
 * passwords that {@code redis-cli} takes, and it quotes the password when it does.
 */
final class UrlParser {
  private static final String DEFAULT_HOST = "127.0.0.1";
  private static final int DEFAULT_PORT = 6379;

  private static final Pattern SCHEME = Pattern.compile("([A-Za-z][A-Za-z0-9+.-]*)://");
  private static final Pattern MISTYPED_SCHEME =
      Pattern.compile("^(redis|valkey)s?(: */|//)|://", Pattern.CASE_INSENSITIVE);
  private static final Pattern SECOND_SCHEME =
      Pattern.compile("(redis|valkey)s?://", Pattern.CASE_INSENSITIVE);
  private static final Pattern ADDRESS_AND_QUERY =
      Pattern.compile("[\\w.-]++(:[0-9]++)?(/[0-9]*+)?\\?[A-Za-z_-]{2,}+=");
  private static final Pattern LOCATION =
      Pattern.compile(
          "(?<address>[^/?#]*)(?<path>[^?#]*)\\??(?<query>[^#]*)(#.*)?", Pattern.DOTALL);
  private static final Pattern IPV6 =
      Pattern.compile(
          "\\[(?<ip>\\p{XDigit}*+:[\\p{XDigit}:.]+)(%(25)?(?<zone>[\\w.-]+))?](:(?<port>.*))?");
  private static final Pattern HOST = Pattern.compile("[\\p{L}\\p{N}_.-]+");

  private record Credentials(@Nullable String user, @Nullable String password) {}

  private record Address(String host, int port) {}

  private UrlParser() {}

  static RedisUrl parse(String pasted) {
    String text = UrlText.unwrap(pasted);
    if (text.isEmpty()) {
      throw refusal("it is empty");
    }
    boolean tls = false;
    Matcher scheme = SCHEME.matcher(text);
    if (scheme.lookingAt()) {
      tls = usesTls(scheme.group(1));
      text = text.substring(scheme.end());
      if (SECOND_SCHEME.matcher(text).lookingAt()) {
        throw refusal("it has two schemes; write a '/' that starts a password as %2F");
      }
    } else if (MISTYPED_SCHEME.matcher(text).find()) {
      throw refusal("it must start with redis:// or rediss://, with nothing before that");
    }

    // The credentials end at the last '@' before the query, so a password may hold anything.
    Matcher queryStart = UrlQuery.START.matcher(text);
    int at = text.lastIndexOf('@', queryStart.find() ? queryStart.start() : text.length());
    if (at >= 0 && ADDRESS_AND_QUERY.matcher(text).region(0, at).lookingAt()) {
      throw refusal(
          "either a parameter is not supported, or a '?' in the password must be written as %3F");
    }
    Credentials credentials = credentials(text.substring(0, Math.max(at, 0)));
    Matcher location = LOCATION.matcher(text.substring(at + 1));
    location.lookingAt();

    Address address = address(UrlText.trim(location.group("address")));
    Integer pathDatabase = database(location.group("path"));
    UrlQuery query = new UrlQuery(location.group("query"), tls);
    Integer queryDatabase = query.database();
    return new RedisUrl(
        address.host(),
        address.port(),
        tls,
        credentials.user(),
        credentials.password(),
        queryDatabase != null ? queryDatabase : pathDatabase,
        query.timeout(),
        query.text("clientName"),
        query.protocol(),
        query.verifyPeer(),
        query.text("libraryName"),
        query.text("libraryVersion"));
  }

  private static boolean usesTls(String scheme) {
    return switch (scheme.toLowerCase(Locale.ROOT)) {
      case "redis", "valkey" -> false;
      case "rediss", "valkeys", "redis+ssl", "redis+tls" -> true;
      case "redis-sentinel", "rediss-sentinel" ->
          throw refusal("it names Sentinels, and one server is needed here");
      case "redis-socket", "redis+socket", "unix" -> throw unixSocket();
      default ->
          throw refusal(
              "the scheme must be redis, rediss, valkey, valkeys, redis+ssl or redis+tls");
    };
  }

  private static IllegalArgumentException unixSocket() {
    return refusal("it names a Unix socket, and a TCP server is needed here");
  }

  /** Without a colon, the text is a password. Split first: an escaped colon separates nothing. */
  private static Credentials credentials(String text) {
    int colon = text.indexOf(':');
    String user = UrlText.decode(UrlText.trim(text.substring(0, Math.max(colon, 0))), "the user");
    String password = UrlText.decode(text.substring(colon + 1), "the password");
    return user.isEmpty()
        ? new Credentials(null, password.isEmpty() ? null : password)
        : new Credentials(user, password);
  }

  private static Address address(String text) {
    if (text.contains(",")) {
      throw refusal("it has a list where one host:port is needed");
    }
    Matcher ipv6 = IPV6.matcher(text);
    if (ipv6.matches()) {
      String zone = ipv6.group("zone");
      return new Address(
          ipv6.group("ip") + (zone == null ? "" : "%" + zone), port(ipv6.group("port")));
    }
    String[] parts = text.split(":", 3);
    if (parts.length > 2 || text.startsWith("[")) {
      throw refusal(
          "the address must be host:port, or [::1]:port for IPv6, after any password and its '@'");
    }
    String host = UrlText.decode(UrlText.trim(parts[0]), "the host");
    if (!host.isEmpty() && !HOST.matcher(host).matches()) {
      throw refusal("the host may hold only letters, digits, '.', '-' and '_'");
    }
    // The JDK would take it for an IPv4 address in one piece.
    if (host.matches("[0-9]+")) {
      throw refusal("the host is a number; write a port after its host, as in localhost:6379");
    }
    return new Address(
        host.isEmpty() ? DEFAULT_HOST : host, port(parts.length > 1 ? parts[1] : null));
  }

  private static int port(@Nullable String text) {
    return text == null || text.isEmpty()
        ? DEFAULT_PORT
        : UrlText.number(UrlText.trim(text), 1, 65_535, "the port");
  }

  private static @Nullable Integer database(String path) {
    if (path.endsWith(".sock")) {
      throw unixSocket();
    }
    String number = UrlText.trim(UrlText.trim(path).replaceAll("^/|/$", ""));
    return number.isEmpty() ? null : UrlText.database(number);
  }
}
