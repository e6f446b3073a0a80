package dev.carpool.jedis.internal.wire;

import dev.carpool.jedis.internal.time.Nanos;
import dev.carpool.redis.ErrorReply;
import java.net.Socket;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Connection;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.RedisCredentials;
import redis.clients.jedis.authentication.AuthXManager;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;

/** Jedis's own handshake and token renewal, run on a socket that Carpool opened. */
final class Handshake extends Connection {
  private final JedisClientConfig config;
  private volatile boolean renewed;
  private long roundTrip;

  Handshake(Socket socket, JedisClientConfig config) {
    super(Connection.builder().socketFactory(() -> socket).clientConfig(config));
    this.config = config;
  }

  /** Ends with a PING, since some handshakes send nothing and would pass a frozen server. */
  int perform() {
    AuthXManager tokens = config.getAuthXManager();
    if (tokens != null) {
      tokens.addConnection(this);
    }
    initializeFromClientConfig(config);
    long start = Nanos.now();
    try {
      ping();
    } catch (JedisDataException error) {
      // LOADING, BUSY or NOPERM still come from a live server.
      if (ErrorReply.of(error.getMessage()) == ErrorReply.NOT_AUTHENTICATED) {
        throw error;
      }
    }
    roundTrip = Nanos.now() - start;
    return 0;
  }

  long roundTrip() {
    return roundTrip;
  }

  @Override
  protected @Nullable Object readProtocolWithCheckingBroken() {
    try {
      return super.readProtocolWithCheckingBroken();
    } catch (JedisDataException error) {
      throw switch (ErrorReply.of(error.getMessage())) {
        // Jedis ignores errors to some steps, and would report only the end of the stream.
        case TOO_MANY_CLIENTS -> new JedisConnectionException(error.getMessage());
        // The server quotes the arguments, and those of HELLO and AUTH hold the password.
        case UNKNOWN_COMMAND -> new JedisDataException("ERR unknown command in the handshake");
        default -> error;
      };
    }
  }

  @Override
  public void setCredentials(RedisCredentials credentials) {
    super.setCredentials(credentials);
    renewed = true;
  }

  boolean hasRenewedCredentials() {
    return renewed;
  }

  int renewCredentials() {
    renewed = false;
    try {
      reAuthenticate();
      return 0;
    } catch (RuntimeException failure) {
      getAuthXManager().getListener().onConnectionAuthenticationError(failure);
      throw failure;
    }
  }
}
