package dev.carpool.jedis.internal.node;

import dev.carpool.jedis.internal.time.Watchdog;
import dev.carpool.jedis.internal.wire.Command;
import dev.carpool.jedis.internal.wire.Wire;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.time.Nanos;
import java.net.SocketTimeoutException;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;

/**
 * Finds out whether a subscriber's silent socket is dead, with a PING that the subscriber never
 * sees. The socket is closed only if that goes unanswered while a new connection works: a server
 * that is merely frozen still has the subscription when it thaws.
 */
final class Heartbeat implements Watchdog.Watched {
  private static final long PERIOD = Nanos.ofMillis(1000);
  private static final long LONGEST_GRACE = Nanos.ofMillis(10_000);
  private static final Command PING = Command.of(List.of("PING", "carpool-heartbeat"));
  private static final Set<String> ALSO_SENT_BY_SUBSCRIBERS = Set.of("PING", "AUTH");

  private final Node node;
  private final Wire wire;
  // Held for every write to the wire, so that the PING falls between whole commands.
  private final ReentrantLock writing = new ReentrantLock();
  private volatile boolean subscribed;
  private volatile boolean listening;
  // A command of the borrower's that nothing has come after serves as the PING.
  private volatile boolean unanswered;
  private final AtomicBoolean pongDue = new AtomicBoolean();
  // The error that was taken for the answer to the last PING.
  private volatile @Nullable JedisDataException withheld;
  private volatile boolean dead;

  // Of the watchdog alone.
  private long nextBeat;
  private long bytesSeen = -1;
  private long pingedAt = Nanos.NEVER;
  private long deadFrom = Nanos.NEVER;

  private Heartbeat(Node node, Wire wire) {
    this.node = node;
    this.wire = wire;
  }

  /** Returns one that beats until the wire closes. */
  static Heartbeat start(Node node, Wire wire) {
    Heartbeat heartbeat = new Heartbeat(node, wire);
    Watchdog watchdog = node.fleet().crew().watchdog();
    watchdog.watch(heartbeat);
    watchdog.wakeBy(Nanos.now() + PERIOD);
    return heartbeat;
  }

  /** Comes before each of the borrower's writes: that of the given command, or a flush. */
  void beginWrite(@Nullable Command command) {
    if (command != null) {
      unanswered = true;
      // After any other command, such as BLPOP, silence may be what was asked for.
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
    long start = Nanos.now();
    listening = true;
    try {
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
        wire.limitReads(timeout, start, timeout);
      }
    } catch (JedisConnectionException closed) {
      if (!dead) {
        throw closed;
      }
      node.health.onSocketLost();
      throw new JedisConnectionException(
          new SocketTimeoutException("The socket is silent, though a new connection works"));
    } finally {
      listening = false;
    }
  }

  /** RESP2 wraps a subscriber's pong in a pair; messages have three parts or more. */
  private static boolean isPong(@Nullable Object reply) {
    Object echo = reply instanceof List<?> parts && parts.size() == 2 ? parts.get(1) : reply;
    return echo instanceof byte[] bytes && Arrays.equals(bytes, PING.get(1));
  }

  @Override
  public long sweep(long now) {
    if (!wire.isOpen()) {
      node.fleet().crew().watchdog().forget(this);
      return Nanos.NEVER;
    }
    if (now >= nextBeat) {
      nextBeat = now + PERIOD;
      beat(now);
    }
    return nextBeat;
  }

  private void beat(long now) {
    long bytes = wire.bytesRead();
    if (!listening || !subscribed || bytes != bytesSeen) {
      bytesSeen = bytes;
      pingedAt = Nanos.NEVER;
      deadFrom = Nanos.NEVER;
    } else if (pingedAt == Nanos.NEVER) {
      node.fleet().crew().execute(this::ping);
      pingedAt = now;
    } else if (deadFrom == Nanos.NEVER) {
      if (node.health.wasReachedSince(pingedAt)) {
        // After an outage TCP may take as long again to send the PING anew.
        long grace = Math.min(now - pingedAt - 2 * PERIOD, LONGEST_GRACE);
        deadFrom = Math.max(now + grace, pingedAt + node.fleet().questionTimeout());
      }
    } else if (now >= deadFrom) {
      dead = true;
      wire.close();
    }
  }

  private void ping() {
    writing.lock();
    try {
      if (subscribed && !unanswered && !pongDue.get()) {
        withheld = null;
        pongDue.set(true);
        wire.limitWrites(node.fleet().questionTimeout(), Wire.FROM_FIRST_WAIT, Nanos.NEVER);
        wire.write(PING);
        wire.flush();
      }
    } catch (JedisConnectionException seenByTheReaderToo) {
      wire.close();
    } finally {
      writing.unlock();
    }
  }
}
