package dev.carpool.lettuce.internal;

import dev.carpool.Sharing;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisChannelWriter;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.protocol.PushHandler;
import io.lettuce.core.resource.ClientResources;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What the connections and sockets of one client have in common: settings, news and counts. */
public final class Supervisor {
  // Sentinels learn of a switch one after another, and one that lags still names the old primary.
  private static final long SHUN_NANOS = TimeUnit.SECONDS.toNanos(3);

  private static final String REPLACED = "the Sentinels have named another primary";

  private record Shunned(Predicate<@Nullable SocketAddress> peers, long since) {}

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
  private final Waiting waiting = new Waiting();
  private final Throttle reconnects = new Throttle();

  private final Map<Object, Outbox> outboxByEndpoint = new ConcurrentHashMap<>();
  private final Set<SocketGuard> sockets = ConcurrentHashMap.newKeySet();
  private final LongAdder commands = new LongAdder();
  private final LongAdder roundTrips = new LongAdder();
  private final LongAdder queueTimeouts = new LongAdder();

  private volatile Runnable topologyListener = () -> {};
  private volatile Runnable demotionListener = () -> {};
  private volatile boolean paused;
  private volatile Shunned shunned = new Shunned(peer -> false, 0);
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

  String name() {
    return name;
  }

  int queueLimit() {
    return queueLimit;
  }

  int database() {
    return database;
  }

  ClientResources resources() {
    return resources;
  }

  ClientOptions options() {
    return options;
  }

  Timeouts timeouts() {
    return timeouts;
  }

  Duration connectTimeout() {
    return connectTimeout;
  }

  Timekeeper timekeeper() {
    return timekeeper;
  }

  Waiting waiting() {
    return waiting;
  }

  boolean rejectsWhileDisconnected() {
    return switch (options.getDisconnectedBehavior()) {
      case REJECT_COMMANDS -> true;
      case ACCEPT_COMMANDS -> false;
      case DEFAULT -> !options.isAutoReconnect();
    };
  }

  /** Puts an outbox before a new connection's writer. Its sockets find it by the endpoint. */
  Outbox newOutbox(RedisChannelWriter writer, PushHandler endpoint) {
    Outbox outbox = new Outbox(writer, endpoint, this);
    outboxByEndpoint.put(endpoint, outbox);
    return outbox;
  }

  @Nullable Outbox outboxOf(Object endpoint) {
    return outboxByEndpoint.get(endpoint);
  }

  void forget(PushHandler endpoint) {
    outboxByEndpoint.remove(endpoint);
  }

  void opened(SocketGuard socket) {
    sockets.add(socket);
    Shunned last = shunned;
    if (System.nanoTime() - last.since() < SHUN_NANOS && last.peers().test(socket.peer())) {
      socket.retire(REPLACED);
    }
  }

  void closed(SocketGuard socket) {
    sockets.remove(socket);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The probe never fails; it answers no.
  void probe(SocketGuard silent, Consumer<Boolean> onVerdict) {
    prober.isServing(silent.peer()).thenAccept(onVerdict);
  }

  /** A write met a replica: the name or the Sentinels may lead elsewhere by now. */
  void onDemoted(SocketGuard socket) {
    if (options.isAutoReconnect() && reconnects.tryPass()) {
      retire(peer -> Objects.equals(peer, socket.peer()), "the server is a replica");
      demotionListener.run();
    }
  }

  /** The login has lapsed; a new socket asks for the credentials again. */
  void onLoggedOut(SocketGuard socket) {
    if (options.isAutoReconnect() && reconnects.tryPass()) {
      socket.retire("its login has lapsed");
    }
  }

  /** Fails the commands that wait for a failed node, rather than let them wait out their time. */
  void abandon(RedisURI node) {
    Predicate<@Nullable SocketAddress> peers = addressOf(node);
    outboxByEndpoint.values().forEach(outbox -> outbox.abandonIf(peers, "its node has failed"));
  }

  private Predicate<@Nullable SocketAddress> addressOf(RedisURI server) {
    SocketAddress named = resources.socketAddressResolver().resolve(server);
    return peer -> Uris.isSameServer(named, peer);
  }

  /** Closes the sockets to a former primary, and any that are opened to it in the next moments. */
  void shun(RedisURI formerPrimary) {
    Predicate<@Nullable SocketAddress> peers = addressOf(formerPrimary);
    shunned = new Shunned(peers, System.nanoTime());
    retire(peers, REPLACED);
  }

  private void retire(Predicate<@Nullable SocketAddress> peers, String why) {
    for (SocketGuard socket : sockets) {
      if (peers.test(socket.peer())) {
        socket.retire(why);
      }
    }
  }

  /** Keeps commands in their outboxes, or lets them go again. */
  void pause(boolean on) {
    paused = on;
    if (!on) {
      sockets.forEach(SocketGuard::resume);
    }
  }

  boolean isPaused() {
    return paused;
  }

  /** Sets what to do, often and without blocking, while commands cannot reach their server. */
  void whenTopologySuspect(Runnable listener) {
    topologyListener = listener;
  }

  void suspectTopology() {
    topologyListener.run();
  }

  /** Sets what else to do, without blocking, when a write has met a replica. */
  public void whenDemoted(Runnable listener) {
    demotionListener = listener;
  }

  void timedOut(boolean sent) {
    if (!sent) {
      queueTimeouts.increment();
    }
    suspectTopology();
  }

  void countRoundTrip(int batch) {
    commands.add(batch);
    roundTrips.increment();
  }

  /** Returns the traffic of all the client's connections. */
  public Sharing sharing() {
    int queued = outboxByEndpoint.values().stream().mapToInt(Outbox::waiting).sum();
    return new Sharing(commands.sum(), roundTrips.sum(), queued, 0, 0, queueTimeouts.sum(), 0);
  }

  /** Stops what the supervisor started, once the client has stopped. */
  CompletableFuture<Void> shutdownAfter(CompletableFuture<Void> client) {
    if (!shutDown.compareAndSet(false, true)) {
      return client;
    }
    timekeeper.close();
    return client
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
