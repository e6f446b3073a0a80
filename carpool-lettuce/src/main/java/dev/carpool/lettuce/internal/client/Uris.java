package dev.carpool.lettuce.internal.client;

import dev.carpool.redis.RedisUrl;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslVerifyMode;
import io.netty.util.NetUtil;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Makes, copies and compares Lettuce's addresses. The user's own are never changed. */
public final class Uris {
  private static final Pattern LETTUCE_ONLY =
      Pattern.compile(
          "[\\s\"']*+(?<scheme>rediss?-sentinel|redis[-+]socket)(?<rest>://.*[^\\s\"'])",
          Pattern.CASE_INSENSITIVE);

  private Uris() {}

  /** Reads a URL of Sentinels or a Unix socket, which only Lettuce knows; empty for any other. */
  static Optional<RedisURI> parseLettuceOnly(String url) {
    Matcher parts = LETTUCE_ONLY.matcher(url);
    if (!parts.lookingAt()) {
      return Optional.empty();
    }
    try {
      return Optional.of(
          RedisURI.create(parts.group("scheme").toLowerCase(Locale.ROOT) + parts.group("rest")));
    } catch (IllegalArgumentException quotesThePassword) {
      throw new IllegalArgumentException(
          "Invalid Redis URL: expected redis-sentinel://[password@]host:port,...[/db]#primary or"
              + " redis-socket://[password@]/path, with special characters percent-escaped");
    }
  }

  /** Returns Lettuce's form of a URL, but for the protocol, which is among its client options. */
  static RedisURI of(RedisUrl url) {
    RedisURI.Builder uri = RedisURI.Builder.redis(url.host(), url.port()).withSsl(url.tls());
    String password = url.password();
    if (password != null && url.user() != null) {
      uri.withAuthentication(url.user(), password);
    } else if (password != null) {
      uri.withPassword(password.toCharArray());
    }
    Optional.ofNullable(url.database()).ifPresent(uri::withDatabase);
    Optional.ofNullable(url.timeout()).ifPresent(uri::withTimeout);
    Optional.ofNullable(url.clientName()).ifPresent(uri::withClientName);
    Optional.ofNullable(url.libraryName()).ifPresent(uri::withLibraryName);
    Optional.ofNullable(url.libraryVersion()).ifPresent(uri::withLibraryVersion);
    Optional.ofNullable(url.verifyPeer())
        .ifPresent(check -> uri.withVerifyPeer(SslVerifyMode.valueOf(check.name())));
    return uri.build();
  }

  /** Returns a copy, which the user's later changes do not reach. */
  static RedisURI copy(RedisURI uri) {
    return withTimeout(uri, uri.getTimeout());
  }

  public static RedisURI withTimeout(RedisURI uri, Duration timeout) {
    RedisURI.Builder copy =
        RedisURI.builder(uri).withTimeout(timeout).withDriverInfo(uri.getDriverInfo());
    if (!uri.getSentinels().isEmpty()) {
      copy.withSentinelMasterId(uri.getSentinelMasterId());
      uri.getSentinels().forEach(sentinel -> copy.withSentinel(withTimeout(sentinel, timeout)));
    }
    return copy.build();
  }

  /** A socket's address remembers the name or number that it was asked for by. */
  public static boolean isSameServer(SocketAddress announced, @Nullable SocketAddress peer) {
    return announced instanceof InetSocketAddress old
        && peer instanceof InetSocketAddress open
        && old.getPort() == open.getPort()
        && (old.getHostString().equals(open.getHostString())
            || old.equals(open)
            || open.equals(literal(old)));
  }

  private static @Nullable InetSocketAddress literal(InetSocketAddress address) {
    var number = NetUtil.createInetAddressFromIpAddressString(address.getHostString());
    return number == null ? null : new InetSocketAddress(number, address.getPort());
  }
}
