package dev.carpool.jedis.internal.node;

import dev.carpool.jedis.internal.time.Nanos;
import dev.carpool.jedis.internal.time.Watchdog;
import dev.carpool.jedis.internal.wire.Command;
import dev.carpool.jedis.internal.wire.Wire;
import dev.carpool.redis.CommandTrait;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;

/**
 * Finds out whether a subscriber's silent socket is dead, with a PING that the subscriber never
 * sees. The socket is closed only if that goes unanswered while a new connection works: a server
 * that is merely frozen still has the subscription when it thaws.
 */
final class Heartbeat implements Watchdog.Watched {
  private static final Logger LOG = LoggerFactory.getLogger(Heartbeat.class);

  private static final long PERIOD = Nanos.ofMillis(1000);
  private static final Command PING = Command.of(List.of("PING", "carpool-heartbeat"));
  private static final Set<String> ALSO_SENT_BY_SUBSCRIBERS = Set.of("PING", "AUTH");

  private final Node node;
  private final Wire wire;
  // Held for every write to the wire, so that the PING falls between whole commands.
  private final ReentrantLock writing = new ReentrantLock();
  private volatile boolean subscribed;
  private volatile boolean listening;
  private final AtomicBoolean pongDue = new AtomicBoolean();
  // Of the reader: the error that was last taken for the answer to a PING.
  private @Nullable JedisDataException withheld;

  // Of the watchdog.
  private long nextBeat;
  // Set while a worker is in beat(), and so guards the fields below it.
  private final AtomicBoolean beating = new AtomicBoolean();
  private long bytesSeen;
  private long closeFrom = Nanos.NEVER;
  private boolean serverAnswers;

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
    // After any other command, such as BLPOP, silence may be what was asked for.
    if (command != null && !ALSO_SENT_BY_SUBSCRIBERS.contains(command.toString())) {
      subscribed = command.trait() == CommandTrait.SUBSCRIPTION;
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
        if (reply instanceof JedisDataException error && pongDue.getAndSet(false)) {
          withheld = error;
        } else if (!isPong(reply)) {
          return reply;
        } else if (!pongDue.getAndSet(false)) {
          // The PING succeeded after all, so the error was the borrower's.
          JedisDataException error = withheld;
          withheld = null;
          return error != null ? error : reply;
        }
        wire.limitReads(timeout, start, timeout);
      }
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
    Crew crew = node.fleet().crew();
    if (!wire.isOpen()) {
      crew.watchdog().forget(this);
      return Nanos.NEVER;
    }
    if (now >= nextBeat) {
      nextBeat = now + PERIOD;
      crew.execute(this::beatUnlessBusy);
    }
    return nextBeat;
  }

  private void beatUnlessBusy() {
    if (beating.compareAndSet(false, true)) {
      try {
        beat();
      } finally {
        beating.set(false);
      }
    }
  }

  private void beat() {
    long bytes = wire.bytesRead();
    if (!listening || !subscribed || bytes != bytesSeen) {
      bytesSeen = bytes;
      closeFrom = Nanos.NEVER;
      serverAnswers = false;
    } else if (closeFrom == Nanos.NEVER) {
      ping();
    } else if (!serverAnswers) {
      serverAnswers = node.answersANewConnection();
      // A server that has just thawed gets a moment for the PING too.
      closeFrom = Math.max(closeFrom, Nanos.now() + PERIOD / 2);
    } else if (Nanos.now() >= closeFrom) {
      LOG.warn("A subscriber's socket to {} is dead though the server answers", node.address());
      wire.close();
    }
  }

  private void ping() {
    long timeout = node.fleet().client().socketTimeout();
    writing.lock();
    try {
      if (subscribed && !pongDue.getAndSet(true)) {
        wire.limitWrites(timeout, Wire.FROM_FIRST_WAIT, Nanos.NEVER);
        wire.write(PING);
        wire.flush();
      }
      closeFrom = Nanos.plus(Nanos.now(), timeout);
    } catch (JedisConnectionException seenByTheReaderToo) {
      wire.close();
    } finally {
      writing.unlock();
    }
  }
}
