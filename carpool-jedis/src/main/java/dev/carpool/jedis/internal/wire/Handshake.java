package dev.carpool.jedis.internal.wire;

import dev.carpool.redis.ErrorReply;
import dev.carpool.redis.time.Nanos;
import java.io.IOException;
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
  private final GuardedSocket.Direction reading;
  private volatile boolean renewed;
  private @Nullable Object reply;
  private long roundTrip;
  private boolean needsLogin;

  Handshake(Socket socket, GuardedSocket.Direction reading, JedisClientConfig config) {
    super(Connection.builder().socketFactory(() -> socket).clientConfig(config));
    this.config = config;
    this.reading = reading;
  }

  /** Ends with a PING, since some handshakes send nothing and would pass a frozen server. */
  void perform() {
    AuthXManager tokens = config.getAuthXManager();
    if (tokens != null) {
      tokens.addConnection(this);
    }
    initializeFromClientConfig(config);
    long start = Nanos.now();
    try {
      ping();
    } catch (JedisDataException error) {
      // Any error comes from a live server, and a borrower may yet log in.
      needsLogin = ErrorReply.of(error.getMessage()) == ErrorReply.NOT_AUTHENTICATED;
    }
    roundTrip = Nanos.now() - start;
  }

  boolean needsLogin() {
    return needsLogin;
  }

  long roundTrip() {
    return roundTrip;
  }

  /**
   * As in Jedis, the timeout is for each reply, so a slow credentials provider or a distant server
   * does not use it up. The requests are too small to block.
   */
  @Override
  protected @Nullable Object readProtocolWithCheckingBroken() {
    try {
      reading.guard(this::readReply);
    } catch (IOException failure) {
      throw new JedisConnectionException(failure);
    }
    if (reply instanceof JedisDataException error) {
      throw switch (ErrorReply.of(error.getMessage())) {
        // Jedis ignores errors to some steps, and would report only the end of the stream.
        case TOO_MANY_CLIENTS -> new JedisConnectionException(error.getMessage());
        // The server quotes the arguments, and those of HELLO and AUTH hold the password.
        case UNKNOWN_COMMAND -> new JedisDataException("ERR unknown command in the handshake");
        default -> error;
      };
    }
    return reply;
  }

  /** An error reply is kept as a value, since the guard takes what is thrown for a dead socket. */
  private int readReply() {
    try {
      reply = super.readProtocolWithCheckingBroken();
    } catch (JedisDataException error) {
      reply = error;
    }
    return 0;
  }

  @Override
  public void setCredentials(RedisCredentials credentials) {
    super.setCredentials(credentials);
    renewed = true;
  }

  boolean hasRenewedCredentials() {
    return renewed;
  }

  void renewCredentials() {
    renewed = false;
    try {
      reAuthenticate();
    } catch (RuntimeException failure) {
      getAuthXManager().getListener().onConnectionAuthenticationError(failure);
      throw failure;
    }
  }
}
