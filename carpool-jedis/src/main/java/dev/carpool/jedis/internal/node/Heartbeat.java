package dev.carpool.jedis.internal.node;

import dev.carpool.jedis.internal.wire.Command;
import dev.carpool.jedis.internal.wire.Expectation;
import dev.carpool.jedis.internal.wire.Wire;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.health.Unanswered;
import dev.carpool.redis.time.Nanos;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;

/** Sends the PINGs that test a subscriber's silent socket, and hides their replies from it. */
final class Heartbeat implements Expectation.Stream {
  private static final Command PING = Command.of(List.of("PING", "carpool-heartbeat"));
  private static final Set<String> ALSO_SENT_BY_SUBSCRIBERS = Set.of("PING", "AUTH");

  private final Wire wire;
  private final Executor workers;
  // Held for every write to the wire, so that the PING falls between whole commands.
  private final ReentrantLock writing = new ReentrantLock();
  private volatile boolean subscribed;
  // A command of the borrower's that nothing has come after serves as the PING.
  private volatile boolean unanswered;
  private final AtomicBoolean pongDue = new AtomicBoolean();
  // The error that was taken for the answer to the last PING.
  private volatile @Nullable JedisDataException withheld;

  Heartbeat(Wire wire, Executor workers) {
    this.wire = wire;
    this.workers = workers;
  }

  /** Comes before each of the borrower's writes: that of the given command, or a flush. */
  void beginWrite(@Nullable Command command) {
    if (command != null) {
      unanswered = true;
      // After any other command, such as BLPOP or MONITOR, silence may be what was asked for.
      if (!ALSO_SENT_BY_SUBSCRIBERS.contains(command.toString())) {
        subscribed = command.trait() == CommandTrait.SUBSCRIPTION;
      }
    }
    writing.lock();
  }

  void endWrite() {
    writing.unlock();
  }

  /** Returns the borrower's next reply. Answers to PINGs do not prolong the timeout for it. */
  @Nullable Object read(long timeout) {
    long deadline = timeout == Nanos.NEVER ? timeout : Nanos.plus(Nanos.now(), timeout);
    while (true) {
      Object reply = wire.read();
      unanswered = false;
      if (reply instanceof JedisDataException error && pongDue.getAndSet(false)) {
        withheld = error;
      } else if (!isPong(reply)) {
        return reply;
      } else if (!pongDue.getAndSet(false)) {
        // The PING succeeded after all, so the error was the borrower's.
        JedisDataException error = withheld;
        return error != null ? error : reply;
      }
      if (deadline != Nanos.NEVER) {
        wire.limitReads(Math.max(1, deadline - Nanos.now()));
      }
    }
  }

  /** RESP2 wraps a subscriber's pong in a pair; messages have three parts or more. */
  private static boolean isPong(@Nullable Object reply) {
    Object echo = reply instanceof List<?> parts && parts.size() == 2 ? parts.get(1) : reply;
    return echo instanceof byte[] bytes && Arrays.equals(bytes, PING.get(1));
  }

  @Override
  public @Nullable Unanswered unanswered() {
    return subscribed && (unanswered || pongDue.get()) ? Unanswered.HEARTBEAT : null;
  }

  @Override
  public void sendHeartbeat() {
    if (subscribed) {
      workers.execute(this::ping);
    }
  }

  private void ping() {
    writing.lock();
    try {
      if (subscribed && !unanswered && !pongDue.get()) {
        withheld = null;
        pongDue.set(true);
        wire.write(PING);
        wire.flush();
      }
    } catch (JedisConnectionException _) {
      wire.close(); // Which the reader then reports.
    } finally {
      writing.unlock();
    }
  }
}
