package dev.carpool.lettuce.internal.client;

import dev.carpool.Sharing;
import dev.carpool.lettuce.internal.socket.Prober;
import dev.carpool.lettuce.internal.socket.SocketGuard;
import dev.carpool.lettuce.internal.time.Timekeeper;
import dev.carpool.lettuce.internal.time.Timeouts;
import dev.carpool.lettuce.internal.time.Waiting;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.resource.ClientResources;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What the connections and sockets of one client have in common: settings, helpers and counts. */
public final class Supervisor {

  private final String name;
  private final int database;
  private final int queueLimit;
  private final @Nullable ClientResources ownResources;
  private final ClientResources resources;
  private final ClientOptions options;
  private final Timeouts timeouts;
  private final Duration connectTimeout;
  private final Prober prober;
  private final Timekeeper timekeeper;
  private final Roster roster = new Roster(this);
  private final Waiting waiting = new Waiting();

  private final LongAdder commands = new LongAdder();
  private final LongAdder roundTrips = new LongAdder();
  private final LongAdder queueTimeouts = new LongAdder();

  private volatile Runnable topologyListener = () -> {};
  private final AtomicBoolean shutDown = new AtomicBoolean();

  /**
   * Makes resources of its own if it is given none. With {@code byNode}, the client talks to
   * several servers and the URI is any one of them.
   */
  Supervisor(
      @Nullable ClientResources usersResources,
      ClientOptions usersOptions,
      RedisURI uri,
      boolean byNode) {
    ClientResources base = usersResources == null ? ClientResources.create() : usersResources;
    Duration connect = usersOptions.getSocketOptions().getConnectTimeout();
    this.name = nameOf(uri, byNode);
    this.database = uri.getDatabase();
    this.ownResources = usersResources == null ? base : null;
    this.connectTimeout =
        Timeouts.isUnset(connect, SocketOptions.DEFAULT_CONNECT_TIMEOUT_DURATION)
            ? Timeouts.DEFAULT_CONNECT
            : connect;
    this.queueLimit = GuardedSetup.queueLimit(usersOptions);
    this.timeouts = new Timeouts(usersOptions.getTimeoutOptions(), uri.getTimeout());
    this.options = GuardedSetup.options(usersOptions, timeouts);
    this.prober = new Prober(base, usersOptions, uri, byNode);
    this.timekeeper = new Timekeeper(base);
    this.resources = GuardedSetup.resources(base, this);
  }

  private static String nameOf(RedisURI uri, boolean byNode) {
    if (uri.getSentinelMasterId() != null) {
      return "Redis primary " + uri.getSentinelMasterId();
    }
    String address =
        uri.getSocket() != null ? uri.getSocket() : uri.getHost() + ":" + uri.getPort();
    return (byNode ? "Redis nodes of " : "Redis at ") + address;
  }

  public String name() {
    return name;
  }

  public int queueLimit() {
    return queueLimit;
  }

  public int database() {
    return database;
  }

  ClientResources resources() {
    return resources;
  }

  public ClientOptions options() {
    return options;
  }

  public Timeouts timeouts() {
    return timeouts;
  }

  public Duration connectTimeout() {
    return connectTimeout;
  }

  public Timekeeper timekeeper() {
    return timekeeper;
  }

  public Roster roster() {
    return roster;
  }

  public Waiting waiting() {
    return waiting;
  }

  public boolean rejectsWhileDisconnected() {
    return switch (options.getDisconnectedBehavior()) {
      case REJECT_COMMANDS -> true;
      case ACCEPT_COMMANDS -> false;
      case DEFAULT -> !options.isAutoReconnect();
    };
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The probe never fails; it answers no.
  public void probe(SocketGuard silent, Consumer<Boolean> onVerdict) {
    prober.isServing(silent.peer()).thenAccept(onVerdict);
  }

  /** Sets what to do, often and without blocking, while commands cannot reach their server. */
  void whenTopologySuspect(Runnable listener) {
    topologyListener = listener;
  }

  public void suspectTopology() {
    topologyListener.run();
  }

  public void timedOut(boolean sent) {
    if (!sent) {
      queueTimeouts.increment();
    }
    suspectTopology();
  }

  public void countRoundTrip(int batch) {
    commands.add(batch);
    roundTrips.increment();
  }

  /** Returns the traffic of all the client's connections. */
  public Sharing sharing() {
    int queued = roster.unsentCommands();
    return new Sharing(commands.sum(), roundTrips.sum(), queued, 0, 0, queueTimeouts.sum(), 0);
  }

  /** Stops what the supervisor started, once the client has stopped. */
  CompletableFuture<Void> shutdownAfter(CompletableFuture<Void> client) {
    if (!shutDown.compareAndSet(false, true)) {
      return client;
    }
    return client
        .whenComplete((stopped, failure) -> timekeeper.close())
        .handle((stopped, failure) -> prober)
        .thenCompose(Prober::shutdown)
        .thenCompose(stopped -> shutdown(resources))
        .thenCompose(
            stopped ->
                ownResources == null
                    ? CompletableFuture.completedFuture(null)
                    : shutdown(ownResources));
  }

  private static CompletableFuture<Void> shutdown(ClientResources threads) {
    CompletableFuture<Void> done = new CompletableFuture<>();
    threads.shutdown().addListener(stopped -> done.complete(null));
    return done;
  }
}
