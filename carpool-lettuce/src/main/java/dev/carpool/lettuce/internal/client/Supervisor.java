package dev.carpool.lettuce.internal.client;

import dev.carpool.Sharing;
import dev.carpool.lettuce.internal.control.ControlClient;
import dev.carpool.lettuce.internal.control.Probes;
import dev.carpool.lettuce.internal.socket.AddressFallback;
import dev.carpool.lettuce.internal.socket.SocketGuard;
import dev.carpool.lettuce.internal.time.Timekeeper;
import dev.carpool.lettuce.internal.time.Timeouts;
import dev.carpool.lettuce.internal.time.Waiting;
import dev.carpool.lettuce.internal.topology.ClusterWatch;
import dev.carpool.lettuce.internal.topology.IdentityHandshake;
import dev.carpool.lettuce.internal.topology.SentinelRoute;
import dev.carpool.redis.CommandCatalog;
import dev.carpool.redis.spi.ControlConnection;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisURI;
import io.lettuce.core.event.command.CommandListener;
import io.lettuce.core.protocol.RedisCommand;
import io.lettuce.core.resource.ClientResources;
import io.netty.channel.Channel;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What the connections and sockets of one client have in common: settings, helpers and counts. */
public final class Supervisor {

  private final String name;
  private final int queueLimit;
  private final @Nullable ClientResources ownResources;
  private final ClientResources resources;
  private final ClientOptions usersOptions;
  private final ClientOptions options;
  private final Timeouts timeouts;
  private final CommandCatalog catalog;
  private final RedisURI uri;
  private final ClientResources controlResources;
  private final ControlClient control;
  private final Probes probes = new Probes();
  private final Timekeeper timekeeper;
  private final Roster roster = new Roster(this);
  private final Waiting waiting = new Waiting();

  private final LongAdder commands = new LongAdder();
  private final LongAdder roundTrips = new LongAdder();
  private final LongAdder queueTimeouts = new LongAdder();

  private volatile Supplier<List<CommandListener>> commandListeners = List::of;
  // Set as the client is built.
  private @Nullable SentinelRoute sentinels;
  private @Nullable ClusterWatch cluster;
  private final AtomicBoolean shutDown = new AtomicBoolean();

  /**
   * Makes resources of its own if it is given none. With {@code byNode}, the client talks to
   * several servers and the URI is any one of them.
   */
  Supervisor(
      @Nullable ClientResources usersResources,
      ClientOptions usersOptions,
      RedisURI uri,
      boolean byNode,
      CommandCatalog catalog) {
    ClientResources base = usersResources == null ? ClientResources.create() : usersResources;
    this.name = nameOf(uri, byNode);
    this.ownResources = usersResources == null ? base : null;
    this.catalog = catalog;
    this.queueLimit = usersOptions.getRequestQueueSize();
    this.timeouts = new Timeouts(usersOptions.getTimeoutOptions(), uri.getTimeout(), catalog);
    this.usersOptions = usersOptions;
    this.options = GuardedSetup.options(usersOptions, timeouts);
    this.uri = uri;
    AddressFallback fallback = new AddressFallback(base.addressResolverGroup());
    this.controlResources =
        GuardedSetup.resources(base, channel -> channel.pipeline().addLast(fallback));
    this.control = new ControlClient(controlResources, usersOptions);
    this.timekeeper = new Timekeeper(base);
    this.resources =
        GuardedSetup.resources(
            base,
            channel -> {
              ClusterWatch watch = cluster;
              if (watch != null) {
                IdentityHandshake.install(channel, watch, base, uri.getTimeout());
              }
              SocketGuard.install(channel, this);
              channel.pipeline().addLast(fallback);
            });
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

  public ClientResources resources() {
    return resources;
  }

  ClientOptions usersOptions() {
    return usersOptions;
  }

  public ClientOptions options() {
    return options;
  }

  public Timeouts timeouts() {
    return timeouts;
  }

  public CommandCatalog catalog() {
    return catalog;
  }

  public Probes probes() {
    return probes;
  }

  /** Sets where the client keeps its command listeners, which Lettuce shows only to itself. */
  void takeCommandListenersFrom(Supplier<List<CommandListener>> client) {
    commandListeners = client;
  }

  List<CommandListener> commandListeners() {
    return commandListeners.get();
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

  /** Tells whether the user's options let the command wait for the next socket. */
  public boolean holdsForReconnect(RedisCommand<?, ?, ?> command) {
    return !rejectsWhileDisconnected() && !options.getReplayFilter().test(command);
  }

  /** Returns the way to a socket's server, by the name that the socket was opened to. */
  public ControlConnection.Connector connector(Channel socket, @Nullable SocketAddress peer) {
    RedisURI settings = Connects.settingsOf(socket, uri);
    return peer instanceof InetSocketAddress address
        ? control.connector(settings, address.getHostString(), address.getPort())
        : control.connector(settings);
  }

  /** Returns the source of connections for Carpool's own questions. */
  public ControlClient control() {
    return control;
  }

  /** Returns the TLS settings, the credentials and the address that a socket was opened with. */
  public RedisURI settingsOf(Channel socket) {
    return Connects.settingsOf(socket, uri);
  }

  void follow(SentinelRoute route) {
    sentinels = route;
  }

  void follow(ClusterWatch watch) {
    cluster = watch;
  }

  public @Nullable SentinelRoute sentinels() {
    return sentinels;
  }

  public @Nullable ClusterWatch cluster() {
    return cluster;
  }

  /** Notes that commands cannot reach their server. It is cheap, and never blocks. */
  public void suspectTopology() {
    if (cluster != null) {
      cluster.onSuspicion();
    }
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
        .handle((stopped, failure) -> control)
        .thenCompose(ControlClient::shutdown)
        .thenCompose(stopped -> shutdown(controlResources))
        .thenCompose(stopped -> shutdown(resources))
        .thenCompose(stopped ->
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
