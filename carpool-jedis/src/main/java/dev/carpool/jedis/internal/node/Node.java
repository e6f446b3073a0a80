package dev.carpool.jedis.internal.node;

import dev.carpool.Carpool;
import dev.carpool.Lease;
import dev.carpool.PoolConfig;
import dev.carpool.PoolException;
import dev.carpool.jedis.internal.batch.Batcher;
import dev.carpool.jedis.internal.batch.Pace;
import dev.carpool.jedis.internal.batch.Ride;
import dev.carpool.jedis.internal.time.Watchdog;
import dev.carpool.jedis.internal.wire.Command;
import dev.carpool.jedis.internal.wire.Dialer;
import dev.carpool.jedis.internal.wire.Wire;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.time.Nanos;
import java.net.SocketTimeoutException;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;

/** The pool for one server. A command is either {@link #share shared} or sent on a {@link Pin}. */
public final class Node implements AutoCloseable {
  // How long close() lets commands that are already on their way finish.
  private static final long DRAIN = Nanos.ofMillis(250);
  private static final String CLOSED = "the pool is closed";

  private final Fleet fleet;
  private final HostAndPort address;
  private final Dialer dialer;
  private final Exchanges exchanges;
  private final Batcher batcher;
  private final Leaks leaks;
  final Health health;
  final Sockets sockets;
  final Failures failures;
  final Traffic traffic;
  private volatile boolean closed;

  Node(Fleet fleet, HostAndPort address, PoolConfig config, Consumer<Wire> greeting) {
    this.fleet = fleet;
    this.address = address;
    traffic = new Traffic(fleet.batching());
    Crew crew = fleet.crew();
    Watchdog watchdog = crew.watchdog();
    dialer = new Dialer(address, fleet.client(), watchdog, greeting);
    health = new Health(dialer, crew);
    long socketTimeout = fleet.client().socketTimeout();
    WireLifecycle lifecycle = new WireLifecycle(dialer, health, socketTimeout);
    sockets = new Sockets(lifecycle, health, config, fleet.batching());
    failures = new Failures(address, sockets.engine());
    Pace pace = new Pace(fleet::size);
    exchanges = new Exchanges(sockets, health, traffic, pace, socketTimeout);
    batcher = new Batcher(exchanges, pace, crew, Nanos::now, watchdog::wakeBy);
    leaks = new Leaks(sockets.engine(), traffic, crew);
    watchdog.watch(batcher);
    watchdog.watch(leaks);
    sockets
        .engine()
        .reportSharing(
            () -> traffic.snapshot(batcher.queued(), sockets.pinned(), sockets.spares()));
  }

  /**
   * Runs a command on any socket, and returns its reply or its error reply.
   *
   * @param start when the call began, which its deadlines count from
   */
  public @Nullable Object share(Command command, long start) {
    // An earlier interrupt would close a virtual thread's socket, and fail clean-up commands.
    boolean interrupted = Thread.interrupted();
    try {
      Ride ride = ride(command, start);
      if (ride.stage() == Ride.Stage.LOST && isWorthRepeating(ride)) {
        ride = ride(command, start);
      }
      return outcome(ride);
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private Ride ride(Command command, long start) {
    Ride ride = new Ride(command, start);
    if (!command.isLarge() || closed || !exchanges.carryLarge(ride)) {
      batcher.execute(ride);
    }
    return ride;
  }

  /** A read is tried once more when its socket was cut, but not when the server is silent. */
  private boolean isWorthRepeating(Ride ride) {
    return ride.command().trait() == CommandTrait.READ
        && !(ride.result() instanceof Throwable failure
            && failure.getCause() instanceof SocketTimeoutException)
        && !Thread.currentThread().isInterrupted()
        && Nanos.now() - ride.start() < sockets.patience();
  }

  private @Nullable Object outcome(Ride ride) {
    Object result = ride.result();
    if (ride.stage() == Ride.Stage.ANSWERED) {
      // The error may have been made on a driver's thread, and should point at its caller.
      return result instanceof JedisDataException error ? error.fillInStackTrace() : result;
    }
    Command command = ride.command();
    Throwable cause = (Throwable) result;
    throw switch (ride.stage()) {
      case LOST -> failures.outcomeUnknown(command, Objects.requireNonNull(cause));
      case INTERRUPTED -> failures.notSent(command, "the caller was interrupted", null);
      case EXPIRED -> timedOut(command, "no socket came free");
      case CROWDED_OUT ->
          timedOut(
              command,
              "the line was at its limit of %d commands or %d MiB, and no socket came free"
                  .formatted(Batcher.MAX_COMMANDS, Batcher.MAX_BYTES >> 20));
      default -> failures.noSocket(command, cause);
    };
  }

  private RuntimeException timedOut(Command command, String why) {
    traffic.onTimeout();
    long millis = sockets.patience() / Nanos.ofMillis(1);
    return failures.notSent(command, why + " within maxWait (" + millis + " ms)", null);
  }

  /**
   * Takes a socket for one borrower.
   *
   * @param owner once this is garbage, the socket is reclaimed
   * @param purpose what a failure names as not sent
   * @param start when the call began, or {@link Wire#FROM_FIRST_WAIT}
   */
  public Pin pin(Object owner, Object purpose, long start) {
    long asked = Nanos.now();
    Lease<Wire> lease;
    try {
      lease = sockets.pin(start == Wire.FROM_FIRST_WAIT ? 0 : asked - start);
    } catch (PoolException failure) {
      throw closed ? refusedAsClosed(purpose, failure) : failures.noSocket(purpose, failure);
    }
    try {
      // The engine still lends while a close drains, and would then cut this borrower off.
      if (closed) {
        throw refusedAsClosed(purpose, null);
      }
      return new Pin(this, lease, owner, asked);
    } catch (RuntimeException | Error failure) {
      sockets.unpin();
      lease.invalidate();
      throw failure;
    }
  }

  private RuntimeException refusedAsClosed(Object purpose, @Nullable Throwable cause) {
    return failures.notSent(purpose, CLOSED, cause);
  }

  /** Returns a number that changes whenever the address may have come to mean another server. */
  public int epoch() {
    return health.epoch();
  }

  /** Returns how long a command may wait before it is sent. */
  public long patience() {
    return sockets.patience();
  }

  /** Has every socket replaced before its next use. */
  public void retireSockets() {
    health.retireAll();
  }

  public Leaks leaks() {
    return leaks;
  }

  public Carpool<?> engine() {
    return sockets.engine();
  }

  /** Returns how many callers wait, for a socket of their own or for a shared one. */
  public int waiters() {
    return Math.max(engine().stats().waiters() - sockets.driversWaiting(), 0) + batcher.queued();
  }

  public Fleet fleet() {
    return fleet;
  }

  public HostAndPort address() {
    return address;
  }

  public boolean isClosed() {
    return closed;
  }

  /** Refuses what is not yet sent, gives the rest a moment, and closes all sockets, pinned too. */
  @Override
  public void close() {
    close(false);
  }

  /** As {@link #close}, for a server that others replace: pinned sockets get that moment too. */
  public void retire() {
    closed = true;
    try {
      // Sends away those who wait for a socket now; it may block, which must not prolong the
      // moment.
      fleet.crew().execute(sockets::close);
    } finally {
      close(true);
    }
  }

  private boolean isBusy(boolean countPins) {
    return batcher.isBusy() || (countPins ? sockets.pinned() > 0 : sockets.isAnyPinnedBriefly());
  }

  private void close(boolean drainPins) {
    closed = true;
    batcher.close(new JedisConnectionException(CLOSED));
    sockets.beginClosing();
    long deadline = Nanos.now() + DRAIN;
    while (isBusy(drainPins) && Nanos.now() < deadline) {
      LockSupport.parkNanos(Nanos.ofMillis(1));
    }
    dialer.close();
    sockets.close();
    fleet.crew().watchdog().forget(batcher);
    fleet.crew().watchdog().forget(leaks);
    fleet.forget(this);
  }
}
