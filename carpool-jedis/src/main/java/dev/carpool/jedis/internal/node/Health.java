package dev.carpool.jedis.internal.node;

import dev.carpool.Carpool;
import dev.carpool.jedis.internal.time.Watchdog;
import dev.carpool.jedis.internal.wire.SocketContext;
import dev.carpool.redis.ErrorReply;
import dev.carpool.redis.health.ServerProbe;
import dev.carpool.redis.health.ServerSilence;
import dev.carpool.redis.health.SilenceMonitor;
import dev.carpool.redis.time.Nanos;
import dev.carpool.redis.topology.DemotionCheck;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.exceptions.JedisDataException;

/** Draws conclusions about all of a node's sockets, and its waiters, from what happens to one. */
final class Health implements Watchdog.Watched, AutoCloseable {
  // Half of the monitors' period, so that a waiter is not kept much beyond its time.
  private static final long PERIOD = SilenceMonitor.PERIOD / 2;

  final ServerSilence silence;
  private final Crew crew;
  private final ServerProbe probe;
  private final DemotionCheck demotion;
  private final AtomicInteger epoch = new AtomicInteger();
  private volatile @Nullable Sockets sockets;
  private long nextSweep;

  Health(Fleet fleet, HostAndPort address) {
    crew = fleet.crew();
    silence = new ServerSilence(fleet.client().socketTimeout());
    probe = new ServerProbe(fleet.connector(address, fleet.questionTimeout(), silence), Nanos::now);
    demotion = new DemotionCheck(fleet.connector(address), Nanos::now, this::retireAll);
  }

  /** Returns what the pool's sockets report to. */
  SocketContext context() {
    return new SocketContext(crew.watchdog(), crew, silence, probe, Nanos.NEVER);
  }

  void lookAfter(Sockets opened) {
    sockets = opened;
    crew.watchdog().watch(this);
  }

  /** Returns a number that changes whenever the address may have come to mean another server. */
  int epoch() {
    return epoch.get();
  }

  /** One dead socket makes its siblings suspect. */
  void onSocketLost() {
    distrust(Carpool::suspectAll);
  }

  void retireAll() {
    distrust(Carpool::retireAll);
  }

  private void distrust(Consumer<Carpool<?>> step) {
    epoch.incrementAndGet();
    Sockets all = sockets;
    if (all != null) {
      step.accept(all.engine());
    }
  }

  void onReply(@Nullable Object reply) {
    if (reply instanceof JedisDataException error
        && ErrorReply.of(error.getMessage()) == ErrorReply.READONLY) {
      demotion.onReadOnly();
    }
  }

  /** Says that a caller has begun to wait for a socket of its own. */
  void onWaiter(long now) {
    crew.watchdog().wakeBy(now + PERIOD);
  }

  /** Returns the cause for callers that give up on a silent server. */
  SocketTimeoutException silenceFailure() {
    long millis = Duration.ofNanos(silence.longestWait()).toMillis();
    return new SocketTimeoutException(
        "The server was silent for twice the socket timeout (" + millis + " ms)");
  }

  @Override
  public long sweep(long now) {
    Sockets all = sockets;
    boolean callersWait = all != null && all.isAwaited();
    if (all != null && now >= nextSweep) {
      nextSweep = now + PERIOD;
      silence.watch(probe, callersWait && all.unpinned() <= 0);
      if (callersWait && silence.isSilent(now)) {
        all.engine().failWaiters(Duration.ofNanos(silence.longestWait()), silenceFailure());
      }
    }
    return probe.tidy() || callersWait ? nextSweep : Nanos.NEVER;
  }

  @Override
  public void close() {
    crew.watchdog().forget(this);
    probe.close();
  }
}
