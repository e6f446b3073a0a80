package dev.carpool.redis;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The address and settings of one Redis server, as a URL gives them. What the URL leaves out is
 * null, so that other settings can fill it in.
 *
 * @param host a name or an address; an IPv6 address has no brackets
 * @param port the TCP port
 * @param tls whether the scheme asks for TLS
 * @param user the ACL user
 * @param password the password; empty for a user who is named without one
 * @param database the database number
 * @param timeout the command timeout; zero means none
 * @param clientName the name for {@code CLIENT SETNAME}
 * @param protocol the RESP version, 2 or 3
 * @param verifyPeer how much of the server's certificate to check
 * @param libraryName the library name for {@code CLIENT SETINFO}
 * @param libraryVersion the library version for {@code CLIENT SETINFO}
 */
public record RedisUrl(
    String host,
    int port,
    boolean tls,
    @Nullable String user,
    @Nullable String password,
    @Nullable Integer database,
    @Nullable Duration timeout,
    @Nullable String clientName,
    @Nullable Integer protocol,
    @Nullable PeerCheck verifyPeer,
    @Nullable String libraryName,
    @Nullable String libraryVersion) {

  /** How much of a TLS server's certificate is checked. */
  public enum PeerCheck {
    /** Nothing. */
    NONE,
    /** The chain, but not the host name. */
    CA,
    /** The chain and the host name. */
    FULL
  }

  /**
   * Reads {@code [scheme://][[user:]password@][host][:port][/database][?name=value&...]}, with the
   * meaning that {@code redis-cli} and Lettuce give it. Surrounding spaces and quotes, the letter
   * case of keywords, and unescaped characters in the password do no harm.
   *
   * @throws IllegalArgumentException if the text is ambiguous or is not the URL of one TCP server;
   *     the message names the cause and never holds a secret
   */
  public static RedisUrl parse(String url) {
    return UrlParser.parse(url);
  }

  /** Returns the scheme, address and database, and no credentials. */
  @Override
  public String toString() {
    return (tls ? "rediss://" : "redis://")
        + (host.contains(":") ? "[" + host + "]" : host)
        + ":"
        + port
        + (database == null ? "" : "/" + database);
  }
}
