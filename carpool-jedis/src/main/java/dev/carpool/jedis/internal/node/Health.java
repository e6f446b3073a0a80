package dev.carpool.jedis.internal.node;

import dev.carpool.Carpool;
import dev.carpool.jedis.internal.wire.Dialer;
import dev.carpool.jedis.internal.wire.Wire;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.ErrorReply;
import dev.carpool.redis.time.Nanos;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import redis.clients.jedis.exceptions.JedisDataException;

/** Draws conclusions about all of a node's sockets from what happens to one. */
final class Health {
  private static final Logger LOG = LoggerFactory.getLogger(Health.class);

  private static final long PROBE_TIMEOUT = Nanos.ofMillis(1000);
  private static final long PROBE_PAUSE = Nanos.ofMillis(250);
  private static final long LONGEST_PROBE_PAUSE = Nanos.ofMillis(30_000);

  private final Dialer dialer;
  private final Executor workers;
  private final List<Carpool<Wire>> engines = new CopyOnWriteArrayList<>();
  private final AtomicInteger epoch = new AtomicInteger();
  // When each kind of probe may run next; NEVER while it runs.
  private final AtomicLong nextRoleCheck = new AtomicLong();
  private final AtomicLong nextReach = new AtomicLong();
  private volatile long replicaProbePause = PROBE_PAUSE;
  private volatile boolean wasPrimary;
  private volatile long lastReached;

  Health(Dialer dialer, Executor workers) {
    this.dialer = dialer;
    this.workers = workers;
  }

  void lookAfter(Carpool<Wire> engine) {
    engines.add(engine);
  }

  /** Returns a number that changes whenever the address may have come to mean another server. */
  int epoch() {
    return epoch.get();
  }

  /** One dead socket makes its siblings suspect. */
  void onSocketLost() {
    epoch.incrementAndGet();
    engines.forEach(Carpool::suspectAll);
  }

  /** A PING went unanswered. Finding that out for each sibling in turn would take too long. */
  void onSilence() {
    retireAll();
  }

  void onReply(CommandTrait trait, @Nullable Object reply) {
    if (reply instanceof JedisDataException error) {
      if (ErrorReply.of(error.getMessage()) == ErrorReply.READONLY) {
        requestProbe(nextRoleCheck, this::checkRole);
      }
    } else if (!wasPrimary && suggestsPrimary(trait)) {
      wasPrimary = true;
    }
  }

  /** Some programs write only through scripts or transactions. */
  private static boolean suggestsPrimary(CommandTrait trait) {
    return trait == CommandTrait.WRITE
        || trait == CommandTrait.MAYBE_WRITE
        || trait == CommandTrait.EXEC;
  }

  /** Tells whether a connection begun after the instant has worked. If not, one is tried soon. */
  boolean wasReachedSince(long instant) {
    if (lastReached > instant) {
      return true;
    }
    requestProbe(nextReach, this::reach);
    return false;
  }

  private void requestProbe(AtomicLong nextProbe, Runnable probe) {
    long next = nextProbe.get();
    if (Nanos.now() >= next && nextProbe.compareAndSet(next, Nanos.NEVER)) {
      try {
        workers.execute(probe);
      } catch (RejectedExecutionException | OutOfMemoryError noThread) {
        nextProbe.set(next);
      }
    }
  }

  /**
   * Asks a new connection where the address leads now, and retires the sockets only if that is no
   * replica. A node that never took a write may be a replica on purpose, and is asked ever less.
   */
  private void checkRole() {
    try (Wire wire = dialer.dial()) {
      if (Role.behind(wire, PROBE_TIMEOUT) != Role.REPLICA) {
        retireAll();
      }
    } catch (IOException | GeneralSecurityException | RuntimeException failure) {
      LOG.debug("Could not check the server's role after READONLY", failure);
    } finally {
      long pause = wasPrimary ? PROBE_PAUSE : replicaProbePause;
      replicaProbePause = Math.min(2 * pause, LONGEST_PROBE_PAUSE);
      endProbe(nextRoleCheck, pause);
    }
  }

  private void reach() {
    try {
      long start = Nanos.now();
      dialer.dial().close();
      lastReached = start;
    } catch (IOException | GeneralSecurityException | RuntimeException failure) {
      LOG.debug("The server of a silent subscriber cannot be reached", failure);
    } finally {
      endProbe(nextReach, PROBE_PAUSE);
    }
  }

  private static void endProbe(AtomicLong nextProbe, long pause) {
    nextProbe.set(Nanos.now() + pause + ThreadLocalRandom.current().nextLong(pause / 2));
  }

  void retireAll() {
    epoch.incrementAndGet();
    engines.forEach(Carpool::retireAll);
  }
}
