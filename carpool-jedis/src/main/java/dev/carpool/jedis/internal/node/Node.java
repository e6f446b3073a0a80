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
import dev.carpool.redis.topology.Role;
import java.net.SocketTimeoutException;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;

/** The pool for one server. A command is either {@link #share shared} or sent on a {@link Pin}. */
public final class Node implements AutoCloseable {
  // How long close() lets commands that are already on their way finish.
  private static final long CLOSE_DRAIN = Nanos.ofMillis(2000);
  // How long retire() leaves every socket open. A shared read that is then cut goes elsewhere.
  private static final long RETIRE_DRAIN = Nanos.ofMillis(250);
  private static final long RETIRE_POLL = Nanos.ofMillis(20);
  private static final String CLOSED = "the pool is closed";

  private final Fleet fleet;
  private final HostAndPort address;
  private final Dialer dialer;
  private final Exchanges exchanges;
  private final Batcher batcher;
  private final Leaks leaks;
  final WriteLog writes = new WriteLog();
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
    health = new Health(fleet, address);
    dialer = new Dialer(address, fleet.client(), health.context(), greeting);
    long socketTimeout = fleet.client().socketTimeout();
    WireLifecycle lifecycle = new WireLifecycle(dialer, health, writes, socketTimeout);
    sockets = new Sockets(lifecycle, health, config, fleet.batching());
    health.lookAfter(sockets);
    failures = new Failures(address, sockets.engine());
    Pace pace = new Pace(fleet::size, socketTimeout);
    exchanges = new Exchanges(sockets, health, traffic, pace, new Lanes(this), fleet.client());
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
   * @param start when the call began, which its wait for a socket counts from
   */
  public @Nullable Object share(Command command, long start) {
    // An earlier interrupt would close a virtual thread's socket, and fail clean-up commands.
    boolean interrupted = Thread.interrupted();
    try {
      Ride ride = run(new Ride(command, start));
      if (ride.stage() != Ride.Stage.ANSWERED && isWorthRepeating(ride)) {
        ride = run(ride.again(Nanos.now()));
      }
      return outcome(ride);
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private Ride run(Ride ride) {
    if (!ride.command().isLarge() || closed || !exchanges.carryLarge(ride)) {
      batcher.execute(ride);
    }
    return ride;
  }

  /** A read is tried once more, alone, unless it was its own reply that the timeout ran out on. */
  private static boolean isWorthRepeating(Ride ride) {
    boolean cut =
        ride.stage() == Ride.Stage.LOST
            && ride.result() instanceof Throwable failure
            && !Dialer.isSilence(failure);
    return (cut || ride.stage() == Ride.Stage.LOST_BEHIND)
        && ride.command().trait() == CommandTrait.READ
        && !Thread.currentThread().isInterrupted();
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
      case LOST, LOST_BEHIND -> failures.outcomeUnknown(command, Objects.requireNonNull(cause));
      case INTERRUPTED -> failures.notSent(command, "the caller was interrupted", null);
      case EXPIRED -> timedOut(ride);
      default -> failures.noSocket(command, cause);
    };
  }

  private RuntimeException timedOut(Ride ride) {
    traffic.onTimeout();
    PoolConfig config = engine().config();
    long waited = Nanos.now() - ride.queuedAt();
    if (config.hasMaxWait() && !config.maxWait().isZero() && waited >= config.maxWaitNanos()) {
      String why = "no socket came free within maxWait (" + config.maxWait().toMillis() + " ms)";
      return failures.notSent(ride.command(), why, null);
    }
    SocketTimeoutException silence = health.silenceFailure();
    return failures.notSent(ride.command(), String.valueOf(silence.getMessage()), silence);
  }

  /**
   * Takes a socket for one borrower.
   *
   * @param owner once this is garbage, the socket is reclaimed
   */
  public Pin pin(Object owner, PinRequest request) {
    long start = request.start() == Wire.FROM_FIRST_WAIT ? Nanos.now() : request.start();
    while (true) {
      try {
        return pin(owner, request.purpose(), sockets.pin(Nanos.now() - start, request.maxWait()));
      } catch (PoolException failure) {
        if (closed) {
          throw refusedAsClosed(request.purpose(), failure);
        }
        if (!waitsOn(request, failure, Nanos.now() - start)) {
          throw failures.noSocket(request.purpose(), failure);
        }
      }
    }
  }

  /**
   * A shared transfer ends or times out, and a blocking command takes its turn behind others
   * however long they block. A validation costs no caller the time that its command would have had.
   */
  private boolean waitsOn(PinRequest request, PoolException failure, long waited) {
    PoolConfig config = engine().config();
    if (failure.reason() == PoolException.Reason.TIMEOUT) {
      boolean transfers =
          (sockets.unpinned() > 0 && batcher.isBusy()) || sockets.isAnyPinnedBriefly();
      return !config.hasMaxWait()
          && request.maxWait() == null
          && (transfers || (request.isBlocking() && leaks.anyPin(Pin::isBlocked)));
    }
    long onSilence = request.onSilence();
    return Dialer.isSilence(failure)
        && health.silence.wasEverHeard()
        && onSilence > fleet.client().socketTimeout()
        && waited < onSilence
        && !Thread.currentThread().isInterrupted();
  }

  /** Tells whether a failure to pin might not have ended the wait of a command that blocks. */
  public boolean mightWaitOn(RuntimeException failure) {
    PoolConfig config = engine().config();
    boolean stalled =
        failure.getCause() instanceof PoolException cause
            && cause.reason() == PoolException.Reason.TIMEOUT;
    return stalled
        ? !config.hasMaxWait() && leaks.anyPin(Pin::isBlocked)
        : Dialer.isSilence(failure) && health.silence.wasEverHeard() && !config.testOnBorrow();
  }

  /** Takes this very socket if it is idle. */
  @Nullable Pin tryPin(Object owner, Wire wire) {
    Lease<Wire> lease = sockets.tryPin(wire);
    return lease == null ? null : pin(owner, "WAIT", lease);
  }

  private Pin pin(Object owner, Object purpose, Lease<Wire> lease) {
    try {
      // The engine still lends while a close drains, and would then cut this borrower off.
      if (closed) {
        throw refusedAsClosed(purpose, null);
      }
      return new Pin(this, lease, owner);
    } catch (RuntimeException | Error failure) {
      sockets.unpin(lease);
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
    refuseNew();
    long deadline = Nanos.now() + CLOSE_DRAIN;
    boolean interrupted = Thread.interrupted();
    while ((isSharing() || leaks.anyPin(Pin::awaitsQuickReply)) && Nanos.now() < deadline) {
      LockSupport.parkNanos(Nanos.ofMillis(1));
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    release();
  }

  /** As {@link #close}, for a server that others replace. It may block for long. */
  public void retire() {
    refuseNew();
    try {
      // Sends away those who wait for a socket now. It may block.
      fleet.crew().execute(sockets::close);
      long moment = Nanos.now() + RETIRE_DRAIN;
      while ((isSharing() || sockets.pinned() > 0) && Nanos.now() < moment) {
        LockSupport.parkNanos(RETIRE_POLL);
      }
      if (leaks.anyPin(Pin::isFinishing)) {
        letPinsFinish();
      }
    } finally {
      release();
    }
  }

  /** They get their time, as on stock, unless the server does not answer a new connection. */
  private void letPinsFinish() {
    CompletableFuture<Role> role = Role.at(fleet.connector(address)).toCompletableFuture();
    while (leaks.anyPin(Pin::isFinishing)
        && role.getNow(Role.PRIMARY) != Role.UNKNOWN
        && !fleet.isClosed()) {
      leaks.forEachPin(Pin::cutUnlessFinishing);
      LockSupport.parkNanos(RETIRE_POLL);
    }
  }

  private boolean isSharing() {
    return batcher.isBusy() || sockets.isAnyPinnedBriefly();
  }

  private void refuseNew() {
    closed = true;
    batcher.close(new JedisConnectionException(CLOSED));
    sockets.beginClosing();
  }

  private void release() {
    health.close();
    dialer.close();
    sockets.close();
    fleet.crew().watchdog().forget(batcher);
    fleet.crew().watchdog().forget(leaks);
    fleet.forget(this);
  }
}
