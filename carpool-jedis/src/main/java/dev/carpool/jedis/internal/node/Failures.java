package dev.carpool.jedis.internal.node;

import dev.carpool.Carpool;
import dev.carpool.PoolException;
import dev.carpool.jedis.CommandNotSentException;
import dev.carpool.jedis.OutcomeUnknownException;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.exceptions.JedisAccessControlException;
import redis.clients.jedis.exceptions.JedisConnectionException;

/** Words a node's failures, each with what happened to the command and the state of the pool. */
final class Failures {
  private final HostAndPort address;
  private final Carpool<?> engine;

  Failures(HostAndPort address, Carpool<?> engine) {
    this.address = address;
    this.engine = engine;
  }

  /** For when the engine gave no socket. Refused credentials keep Jedis's type for that. */
  RuntimeException noSocket(Object what, @Nullable Throwable failure) {
    if (!(failure instanceof PoolException)) {
      return notSent(what, String.valueOf(failure == null ? null : failure.getMessage()), failure);
    }
    String message = what + " was not sent to " + address + ": " + failure.getMessage();
    return failure.getCause() instanceof JedisAccessControlException
        ? new JedisAccessControlException(message, failure)
        : new CommandNotSentException(message, failure);
  }

  RuntimeException notSent(Object what, String why, @Nullable Throwable cause) {
    return new CommandNotSentException(
        what + " was not sent to " + address + ": " + why + ". " + engine.describe(),
        cause != null ? cause : engine.lastCreateFailure());
  }

  RuntimeException outcomeUnknown(Object what, Throwable failure) {
    // As in Jedis, the cause is the socket's own exception.
    Throwable cause =
        failure instanceof JedisConnectionException && failure.getCause() != null
            ? failure.getCause()
            : failure;
    return new OutcomeUnknownException(
        what + " went to " + address + ", outcome unknown: " + cause + ". " + engine.describe(),
        cause);
  }
}
