package dev.carpool.jedis.internal.node;

import dev.carpool.jedis.internal.wire.Dialer;
import dev.carpool.jedis.internal.wire.Wire;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.exceptions.JedisConnectionException;

/**
 * Puts Carpool's own questions to one server, on sockets that no pool counts. One thread asks; any
 * may close it, which ends the question.
 */
public final class Scout implements AutoCloseable {
  private final Fleet fleet;
  private final Dialer dialer;
  private @Nullable Wire wire;

  Scout(Fleet fleet, HostAndPort address) {
    this.fleet = fleet;
    this.dialer = new Dialer(address, fleet.client(), fleet.crew().watchdog(), plain -> {});
  }

  /** Returns the reply or the error reply. The socket is kept for the next question. */
  public @Nullable Object ask(String... command) {
    Wire open = wire != null ? wire : dial();
    wire = null;
    try {
      Object reply = open.call(List.of(command), fleet.questionTimeout());
      wire = open;
      return reply;
    } finally {
      if (wire == null) {
        open.close();
      }
    }
  }

  /** Opens another socket, for any thread's use. It closes with the scout, if not before. */
  public Wire dial() {
    try {
      return dialer.dial();
    } catch (IOException | GeneralSecurityException failure) {
      throw new JedisConnectionException(failure);
    }
  }

  @Override
  public void close() {
    dialer.close();
    fleet.forget(this);
  }
}
