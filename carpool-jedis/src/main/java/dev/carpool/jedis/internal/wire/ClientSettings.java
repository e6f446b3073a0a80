package dev.carpool.jedis.internal.wire;

import dev.carpool.redis.time.Nanos;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.ClientSetInfoConfig;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.authentication.AuthXManager;

/**
 * The client config behind all the sockets of one pool or client. Jedis picks its decoders once, so
 * once the protocol is settled every socket must speak it.
 */
public final class ClientSettings {
  private final Supplier<JedisClientConfig> source;
  private final AtomicReference<@Nullable RedisProtocol> protocol = new AtomicReference<>();
  private final long socketTimeout;
  private final int socketTimeoutMillis;
  private final long blockingTimeout;
  private final int database;
  private final boolean sendsClientCommands;
  private final @Nullable AuthXManager tokens;

  /** The source is asked again for each connection, since its credentials may change. */
  public ClientSettings(Supplier<JedisClientConfig> source) {
    this.source = source;
    JedisClientConfig config = source.get();
    notNegative("connectionTimeoutMillis", config.getConnectionTimeoutMillis());
    socketTimeoutMillis = notNegative("socketTimeoutMillis", config.getSocketTimeoutMillis());
    socketTimeout = Nanos.ofTimeout(socketTimeoutMillis);
    blockingTimeout =
        Nanos.ofTimeout(
            notNegative("blockingSocketTimeoutMillis", config.getBlockingSocketTimeoutMillis()));
    database = notNegative("database", config.getDatabase());
    String name = config.getClientName();
    if (name != null && !name.matches("\\p{Graph}*")) {
      throw new IllegalArgumentException(
          "clientName must not contain spaces, line breaks or other special characters");
    }
    ClientSetInfoConfig info = config.getClientSetInfoConfig();
    sendsClientCommands = name != null || info == null || !info.isDisabled();
    tokens = config.getAuthXManager();
    if (config.getRedisProtocol() != null || !config.isAutoNegotiateProtocol()) {
      protocol.set(RedisProtocol.orServerDefault(config.getRedisProtocol()));
    }
  }

  private static int notNegative(String setting, int value) {
    if (value < 0) {
      throw new IllegalArgumentException(setting + " must not be negative, but is " + value);
    }
    return value;
  }

  /** Returns the config for the next connection. */
  public JedisClientConfig config() {
    JedisClientConfig config = source.get();
    RedisProtocol settled = protocol.get();
    if (settled == null || config.getRedisProtocol() != null) {
      return config;
    }
    DefaultJedisClientConfig.Builder fixed = DefaultJedisClientConfig.builder().from(config);
    return (settled == RedisProtocol.RESP3 ? fixed.resp3() : fixed.serverDefaultProtocol()).build();
  }

  /** Returns the protocol, or null while it is still to be negotiated. */
  public @Nullable RedisProtocol protocol() {
    return protocol.get();
  }

  /** Settles on the given protocol unless one is settled, and returns the settled one. */
  public RedisProtocol settleProtocol(RedisProtocol proposed) {
    RedisProtocol earlier = protocol.compareAndExchange(null, proposed);
    return earlier == null ? proposed : earlier;
  }

  /** Tells whether the handshake sends so little that it would pass a proxy such as Twemproxy. */
  public boolean mayBeProxied() {
    return !sendsClientCommands && protocol() != RedisProtocol.RESP3;
  }

  public long socketTimeout() {
    return socketTimeout;
  }

  public int socketTimeoutMillis() {
    return socketTimeoutMillis;
  }

  public long blockingTimeout() {
    return blockingTimeout;
  }

  public int database() {
    return database;
  }

  public @Nullable AuthXManager tokens() {
    return tokens;
  }
}
