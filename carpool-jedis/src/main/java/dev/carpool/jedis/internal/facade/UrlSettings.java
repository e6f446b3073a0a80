package dev.carpool.jedis.internal.facade;

import dev.carpool.jedis.internal.wire.Tls;
import dev.carpool.redis.RedisUrl;
import java.time.Duration;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.ClientSetInfoConfig;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.DefaultRedisCredentials;
import redis.clients.jedis.DefaultRedisCredentialsProvider;
import redis.clients.jedis.DriverInfo;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.RedisCredentials;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.SslOptions;
import redis.clients.jedis.SslVerifyMode;

/** Adds what a URL says to a client config. Where the two disagree, neither silently wins. */
public final class UrlSettings {
  private UrlSettings() {}

  public static JedisClientConfig merge(RedisUrl url, JedisClientConfig config) {
    DefaultJedisClientConfig.Builder merged = DefaultJedisClientConfig.builder().from(config);
    merged.database(pick("database", url.database(), config.getDatabase(), 0));
    String name = url.clientName();
    if (name != null) {
      merged.clientName(pick("client name", name, config.getClientName(), null));
    }
    Integer protocol = url.protocol();
    if (protocol != null) {
      RedisProtocol asked = RedisProtocol.from(protocol.longValue());
      merged.protocol(pick("protocol", asked, config.getRedisProtocol(), null));
    }
    Duration timeout = url.timeout();
    if (timeout != null) {
      // Rounded up, since 0 would mean no timeout at all.
      int millis = (int) Math.min(Integer.MAX_VALUE, timeout.plusNanos(999_999).toMillis());
      merged.socketTimeoutMillis(
          pick("timeout", millis, config.getSocketTimeoutMillis(), Protocol.DEFAULT_TIMEOUT));
    }
    mergeLibrary(url, merged);
    mergeCredentials(url, config, merged);
    mergeTls(url, config, merged);
    return merged.build();
  }

  /** Jedis always reports its own version, so the URL's goes into the name, in Jedis's notation. */
  private static void mergeLibrary(RedisUrl url, DefaultJedisClientConfig.Builder merged) {
    String name = url.libraryName();
    String version = url.libraryVersion();
    if (name != null || version != null) {
      DriverInfo.Builder info = DriverInfo.builder();
      if (version != null) {
        info.addUpstreamDriver(name == null ? "app" : name, version);
      } else {
        info.name(name);
      }
      merged.clientSetInfoConfig(new ClientSetInfoConfig(info.build()));
    }
  }

  private static void mergeCredentials(
      RedisUrl url, JedisClientConfig config, DefaultJedisClientConfig.Builder merged) {
    String password = url.password();
    if (password == null && url.user() == null) {
      return;
    }
    if (config.getAuthXManager() != null
        || !(config.getCredentialsProvider() instanceof DefaultRedisCredentialsProvider fixed)) {
      throw conflict("credentials");
    }
    RedisCredentials given = fixed.get();
    char[] secret = password == null ? given.getPassword() : password.toCharArray();
    String user = url.user() == null ? given.getUser() : url.user();
    if ((given.getPassword() != null && !Arrays.equals(secret, given.getPassword()))
        || (given.getUser() != null && !given.getUser().equals(user))) {
      throw conflict("credentials");
    }
    merged.credentials(new DefaultRedisCredentials(user, secret));
  }

  @SuppressWarnings("deprecation") // The factory is still honoured by Jedis.
  private static void mergeTls(
      RedisUrl url, JedisClientConfig config, DefaultJedisClientConfig.Builder merged) {
    boolean tls = url.tls() || Tls.isWanted(config);
    merged.ssl(tls);
    RedisUrl.PeerCheck check = url.verifyPeer();
    if (check == null || !tls) {
      return;
    }
    SslVerifyMode mode =
        switch (check) {
          case NONE -> SslVerifyMode.INSECURE;
          case CA -> SslVerifyMode.CA;
          case FULL -> SslVerifyMode.FULL;
        };
    SslOptions options = config.getSslOptions();
    if (options == null && config.getSslSocketFactory() == null) {
      merged.sslOptions(SslOptions.builder().sslVerifyMode(mode).build());
    } else if (mode != (options == null ? SslVerifyMode.FULL : options.getSslVerifyMode())) {
      throw conflict("verifyPeer");
    }
  }

  private static <T> T pick(String setting, @Nullable T inUrl, T inConfig, @Nullable T unset) {
    if (inUrl == null) {
      return inConfig;
    }
    if (!Objects.equals(inConfig, unset) && !inUrl.equals(inConfig)) {
      throw conflict(setting);
    }
    return inUrl;
  }

  private static IllegalArgumentException conflict(String setting) {
    return new IllegalArgumentException(
        "The URL and the client config disagree on the " + setting + "; set it in one of them");
  }
}
