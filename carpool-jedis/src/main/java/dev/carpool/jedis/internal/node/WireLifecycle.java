package dev.carpool.jedis.internal.node;

import dev.carpool.Lifecycle;
import dev.carpool.jedis.internal.wire.Dialer;
import dev.carpool.jedis.internal.wire.Wire;
import dev.carpool.redis.ErrorReply;
import java.io.IOException;
import java.security.GeneralSecurityException;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;

/** How the engine makes and checks sockets. Each step gets the time that a command would. */
final class WireLifecycle implements Lifecycle<Wire> {
  private final Dialer dialer;
  private final Health health;
  private final WriteLog writes;
  private final long socketTimeout;

  WireLifecycle(Dialer dialer, Health health, WriteLog writes, long socketTimeout) {
    this.dialer = dialer;
    this.health = health;
    this.writes = writes;
    this.socketTimeout = socketTimeout;
  }

  @Override
  public String objectName() {
    return "connection";
  }

  @Override
  public boolean hasOwnTimeouts() {
    return true;
  }

  @Override
  public boolean keepsUntilReplaceable() {
    return true;
  }

  @Override
  public Wire create() throws IOException, GeneralSecurityException {
    Wire wire = dialer.dial();
    writes.onOpened(wire, health.epoch());
    return wire;
  }

  @Override
  public void activate(Wire wire) {
    wire.renewCredentials(socketTimeout);
  }

  /** Any reply proves life. Only a login that was lost calls for a new socket. */
  @Override
  public boolean validate(Wire wire) {
    activate(wire);
    try {
      return !(wire.validate(socketTimeout) instanceof JedisDataException error)
          || wire.needsLogin()
          || ErrorReply.of(error.getMessage()) != ErrorReply.NOT_AUTHENTICATED;
    } catch (JedisConnectionException _) {
      if (wire.peerFailed()) {
        health.onSocketLost();
      }
      return false;
    }
  }

  @Override
  public void destroy(Wire wire) {
    wire.close();
    writes.onClosed(wire);
  }
}
