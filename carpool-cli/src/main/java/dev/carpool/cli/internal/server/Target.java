package dev.carpool.cli.internal.server;

import dev.carpool.redis.RedisUrl;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.SslOptions;

/** A server and the means to get in. */
public record Target(
    RedisUrl url, @Nullable String user, @Nullable String password, @Nullable SslOptions tls) {
  public HostAndPort address() {
    return new HostAndPort(url.host(), url.port());
  }

  /** Another node of the same deployment, with the same credentials and TLS. */
  public Target at(HostAndPort node) {
    String host = node.getHost().contains(":") ? "[" + node.getHost() + "]" : node.getHost();
    String scheme = url.tls() ? "rediss://" : "redis://";
    return new Target(RedisUrl.parse(scheme + host + ":" + node.getPort()), user, password, tls);
  }

  public int database() {
    return Objects.requireNonNullElse(url.database(), 0);
  }

  /** Jedis's defaults, with this server's credentials, database and TLS, over RESP2. */
  public JedisClientConfig clientConfig() {
    return DefaultJedisClientConfig.builder()
        .serverDefaultProtocol()
        .user(user)
        .password(password)
        .database(database())
        .sslOptions(tls)
        .build();
  }

  /** The URL without its credentials. */
  @Override
  public String toString() {
    return url.toString();
  }
}
