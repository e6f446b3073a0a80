package dev.carpool.jedis.internal.node;

import dev.carpool.Lifecycle;
import dev.carpool.jedis.internal.wire.Dialer;
import dev.carpool.jedis.internal.wire.Wire;
import dev.carpool.redis.ErrorReply;
import dev.carpool.redis.time.Nanos;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;

/** How the engine makes and checks sockets. */
final class WireLifecycle implements Lifecycle<Wire> {
  // Short enough to leave a caller time for a new connection; a distant server gets longer.
  private static final long PING_TIMEOUT = Nanos.ofMillis(500);
  private static final int PING_ROUND_TRIPS = 4;

  private final Dialer dialer;
  private final Health health;
  private final long socketTimeout;

  WireLifecycle(Dialer dialer, Health health, long socketTimeout) {
    this.dialer = dialer;
    this.health = health;
    this.socketTimeout = socketTimeout;
  }

  @Override
  public Wire create() throws IOException, GeneralSecurityException {
    return dialer.dial();
  }

  @Override
  public void activate(Wire wire) {
    wire.renewCredentials(pingTimeout(wire));
  }

  @Override
  public boolean validate(Wire wire) {
    return ping(wire, pingTimeout(wire));
  }

  @Override
  public boolean validate(Wire wire, Duration timeout) {
    return ping(wire, Math.min(pingTimeout(wire), TimeUnit.NANOSECONDS.convert(timeout)));
  }

  private boolean ping(Wire wire, long timeout) {
    activate(wire);
    try {
      // LOADING, BUSY or NOPERM still come from a live server, and a new socket would get them too.
      return !(wire.call(List.of("PING"), timeout) instanceof JedisDataException error)
          || ErrorReply.of(error.getMessage()) != ErrorReply.NOT_AUTHENTICATED;
    } catch (JedisConnectionException failure) {
      if (failure.getCause() instanceof SocketTimeoutException && timeout >= pingTimeout(wire)) {
        health.onSilence();
      } else if (wire.peerFailed()) {
        health.onSocketLost();
      }
      return false;
    }
  }

  private long pingTimeout(Wire wire) {
    long ample = Math.max(PING_TIMEOUT, PING_ROUND_TRIPS * wire.firstRoundTrip());
    return Math.min(socketTimeout, ample);
  }
}
