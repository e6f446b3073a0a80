package dev.carpool.redis.topology;

/**
 * A server's address as the user or another server gave it, before any mapping or look-up.
 *
 * @param host a name or a number; with port 0, the path of a Unix socket
 * @param port the TCP port
 */
public record Address(String host, int port) {
  @Override
  public String toString() {
    return port == 0 ? host : host + ":" + port;
  }
}
