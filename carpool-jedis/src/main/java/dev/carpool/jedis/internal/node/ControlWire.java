package dev.carpool.jedis.internal.node;

import dev.carpool.jedis.internal.time.Watchdog;
import dev.carpool.jedis.internal.wire.Command;
import dev.carpool.jedis.internal.wire.Dialer;
import dev.carpool.jedis.internal.wire.SocketContext;
import dev.carpool.jedis.internal.wire.Wire;
import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.spi.Reply;
import dev.carpool.redis.time.Nanos;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.util.SafeEncoder;

/** A control connection on a socket of its own. Each step runs on one of the fleet's threads. */
public final class ControlWire implements ControlConnection {
  private final Fleet fleet;
  private final Dialer dialer;
  private final long timeout;
  // Completed before the connection is handed out.
  private final CompletableFuture<Wire> wire = new CompletableFuture<>();

  ControlWire(Fleet fleet, HostAndPort address, SocketContext context, long timeout) {
    this.fleet = fleet;
    this.timeout = timeout;
    this.dialer = new Dialer(address, fleet.client(), context, _ -> {});
  }

  CompletionStage<ControlConnection> connect() {
    return run(() -> {
      // The handshake has the user's socket timeout, which may be much longer than this one's.
      long deadline =
          timeout < fleet.client().socketTimeout() ? Nanos.now() + 2 * timeout : Nanos.NEVER;
      Watchdog watchdog = fleet.crew().watchdog();
      Watchdog.Watched limit = now -> closeIfOverdue(now, deadline);
      watchdog.watch(limit);
      watchdog.wakeBy(deadline);
      try {
        wire.complete(dialer.dial());
        return this;
      } catch (IOException | JedisConnectionException failure) {
        if (Nanos.now() >= deadline) {
          throw new SocketTimeoutException("The handshake timed out");
        }
        throw failure;
      } finally {
        watchdog.forget(limit);
      }
    });
  }

  private long closeIfOverdue(long now, long deadline) {
    if (now < deadline) {
      return deadline;
    }
    close();
    return Nanos.NEVER;
  }

  /** Returns the socket, for one who takes over its reading and writing. */
  public Wire wire() {
    return wire.join();
  }

  @Override
  public CompletionStage<Reply> ask(List<byte[]> command) {
    return run(() -> toReply(wire.join().call(Command.ofBytes(command), timeout)));
  }

  /** A step that fails closes the connection. */
  private <T> CompletionStage<T> run(Callable<T> step) {
    CompletableFuture<T> result = new CompletableFuture<>();
    Runnable task =
        () -> {
          try {
            result.complete(step.call());
          } catch (Throwable failure) {
            close();
            result.completeExceptionally(failure);
          }
        };
    try {
      fleet.crew().execute(task);
    } catch (RejectedExecutionException | OutOfMemoryError noThread) {
      close();
      result.completeExceptionally(noThread);
    }
    return result;
  }

  /** Translates what a wire has read. */
  public static Reply toReply(@Nullable Object reply) {
    if (reply == null) {
      return Reply.NIL;
    }
    if (reply instanceof JedisDataException error) {
      return Reply.ofError(String.valueOf(error.getMessage()));
    }
    if (!(reply instanceof List<?> parts)) {
      return Reply.ofText(reply instanceof byte[] bytes ? SafeEncoder.encode(bytes) : text(reply));
    }
    List<Reply> items = new ArrayList<>();
    for (Object part : parts) {
      if (part instanceof Map.Entry<?, ?> entry) {
        items.add(toReply(entry.getKey()));
        items.add(toReply(entry.getValue()));
      } else {
        items.add(toReply(part));
      }
    }
    return Reply.ofItems(items);
  }

  /** RESP2 has 1 and 0 where RESP3 has booleans. */
  private static String text(Object value) {
    return value instanceof Boolean truth ? (truth ? "1" : "0") : value.toString();
  }

  @Override
  public void close() {
    dialer.close();
    fleet.forget(this);
  }
}
