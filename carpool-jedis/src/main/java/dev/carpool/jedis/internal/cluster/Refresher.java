package dev.carpool.jedis.internal.cluster;

import dev.carpool.jedis.internal.node.Addresses;
import dev.carpool.jedis.internal.node.Fleet;
import dev.carpool.jedis.internal.node.Node;
import dev.carpool.redis.time.Nanos;
import dev.carpool.redis.time.SchedulerThread;
import dev.carpool.redis.topology.ClusterIdentity;
import dev.carpool.redis.topology.ClusterQuery;
import dev.carpool.redis.topology.SlotRange;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.exceptions.JedisClusterOperationException;

/** Keeps the topology up to date in the background: no command with a key waits for it. */
final class Refresher {
  private static final Logger LOG = LoggerFactory.getLogger(Refresher.class);

  // The pause after a refresh doubles for as long as refreshes are asked for without a break.
  private static final long SHORTEST_PAUSE = Nanos.ofMillis(50);
  private static final long LONGEST_PAUSE = Nanos.ofMillis(500);
  private static final long TICK = Nanos.ofMillis(1000);

  // A node that a slot map leaves out may be new to the one that was asked.
  private static final long LINGER = Nanos.ofMillis(2000);

  private final Fleet fleet;
  private final ClusterIdentity identity;
  private final Topology topology;
  private final long period;
  private final SchedulerThread scheduler;
  // Completes once the next refresh that starts has ended; null while none is wanted.
  private final AtomicReference<@Nullable CompletableFuture<Void>> wanted = new AtomicReference<>();
  private volatile @Nullable CompletableFuture<Void> running;
  private final Set<Member> leaving = ConcurrentHashMap.newKeySet();

  // Of the scheduler alone. It is busy until it is started, and from a refresh to its pause's end.
  private boolean busy = true;
  private long pause = SHORTEST_PAUSE;
  private long lastRefresh;
  private long lostSockets;
  private boolean failing;
  private CompletableFuture<?> patientRefresh = CompletableFuture.completedFuture(null);

  Refresher(Fleet fleet, Set<HostAndPort> seeds, long period) {
    this.fleet = fleet;
    this.identity = new ClusterIdentity(Addresses.of(seeds));
    this.topology = new Topology(fleet, identity, this::request);
    this.period = period;
    this.scheduler = new SchedulerThread("carpool-" + fleet.config().name() + "-topology");
    fleet.onClose(this::close);
  }

  Topology topology() {
    return topology;
  }

  /** Gets the first slot map, with the user's own timeout, and returns the seed that gave it. */
  HostAndPort discover() {
    // As on stock, an interrupt from earlier on does not stop a client from being built.
    boolean interrupted = Thread.interrupted();
    try {
      return refresh(fleet.client().socketTimeout()).toCompletableFuture().get();
    } catch (InterruptedException interrupt) {
      interrupted = true;
      throw new JedisClusterOperationException("Interrupted while asking the seeds", interrupt);
    } catch (ExecutionException failure) {
      Throwable reason = Objects.requireNonNull(failure.getCause());
      String each = String.valueOf(reason.getMessage());
      throw new JedisClusterOperationException(
          "No node gave the cluster's slot map (%s)%s"
              .formatted(each, each.contains("standalone") ? "; use JedisCarpool.standalone" : ""),
          reason.getCause());
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  void start() {
    scheduler.execute(() -> {
      busy = false;
      tick();
    });
  }

  /**
   * Asks for a refresh, and returns the end of one that starts after this call, however it ends.
   * Any number of requests in a row make one.
   */
  CompletableFuture<Void> request() {
    CompletableFuture<Void> pending = wanted.get();
    if (pending != null) {
      return pending;
    }
    CompletableFuture<Void> fresh = new CompletableFuture<>();
    pending = wanted.compareAndExchange(null, fresh);
    scheduler.execute(this::refreshIfWanted);
    if (fleet.isClosed()) {
      releaseCallers();
    }
    return pending != null ? pending : fresh;
  }

  void refreshAndWait() {
    try {
      request().get();
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    } catch (ExecutionException impossible) {
      throw new IllegalStateException(impossible);
    }
  }

  private void tick() {
    scheduler.schedule(this::tick, Math.min(TICK, period));
    if (!busy && isDue()) {
      var _ = request();
    }
    refreshIfWanted();
  }

  /** Also notices the troubles of handles that were borrowed straight from a node's pool. */
  private boolean isDue() {
    List<Node> primaries = topology.primaries().stream().map(Member::node).toList();
    long lostBefore = lostSockets;
    lostSockets = primaries.stream().mapToLong(Node::epoch).sum();
    return failing
        || scheduler.now() - lastRefresh >= period
        || lostSockets != lostBefore
        || primaries.stream().anyMatch(node -> node.engine().lastCreateFailure() != null)
        || !topology.unlisted().isEmpty();
  }

  private void refreshIfWanted() {
    CompletableFuture<Void> asked = wanted.get();
    if (busy || asked == null || fleet.isClosed()) {
      return;
    }
    busy = true;
    running = asked;
    wanted.set(null);
    boolean rested = scheduler.now() - lastRefresh > TICK;
    pause = rested ? SHORTEST_PAUSE : Math.min(2 * pause, LONGEST_PAUSE);
    var _ =
        refresh(fleet.questionTimeout())
            .whenCompleteAsync((_, failure) -> onRefreshed(asked, failure), scheduler);
  }

  private CompletionStage<HostAndPort> refresh(long timeout) {
    return ClusterQuery.run(
            identity,
            SlotRange.FORMAT,
            node -> fleet.connector(Addresses.toJedis(node), timeout),
            scheduler)
        .thenApplyAsync(
            view -> {
              lastRefresh = scheduler.now();
              topology.apply(view.layout());
              return Addresses.toJedis(view.from());
            },
            scheduler);
  }

  private void onRefreshed(CompletableFuture<Void> asked, @Nullable Throwable failure) {
    lastRefresh = scheduler.now();
    asked.complete(null);
    scheduler.schedule(
        () -> {
          busy = false;
          refreshIfWanted();
        },
        pause);
    if (failure == null) {
      topology.unlisted().forEach(this::dismissUnlessAtWork);
    } else if (!failing && !fleet.isClosed()) {
      Throwable reason = Objects.requireNonNullElse(failure.getCause(), failure);
      LOG.warn("Pool {} keeps its slot map: {}", fleet.config().name(), reason.getMessage());
    }
    failing = failure != null;
    long usersTimeout = fleet.client().socketTimeout();
    if (failing && patientRefresh.isDone() && usersTimeout > fleet.questionTimeout()) {
      // The nodes may only be slow. Quick attempts go on beside it, in case they are black-holed.
      patientRefresh = refresh(usersTimeout).toCompletableFuture();
    }
  }

  /** A primary without slots is in no slot map, yet may have subscribers, or be importing keys. */
  private void dismissUnlessAtWork(Member member) {
    long unnamedSince = Nanos.now() - LINGER;
    if (member.lastNamed() > unnamedSince || !leaving.add(member)) {
      return;
    }
    HostAndPort address = member.address();
    CompletionStage<Boolean> atWork =
        member.node().engine().stats().active() == 0
            ? CompletableFuture.completedFuture(false)
            : ClusterQuery.isMember(
                identity, SlotRange.FORMAT, Addresses.of(address), fleet.connector(address));
    var _ =
        atWork
            .thenAcceptAsync(
                stays -> {
                  if (!stays) {
                    topology.dismiss(member, unnamedSince);
                  }
                },
                fleet.crew())
            .whenComplete((_, _) -> leaving.remove(member));
  }

  private void close() {
    scheduler.close();
    releaseCallers();
  }

  private void releaseCallers() {
    complete(wanted.get());
    complete(running);
  }

  private static void complete(@Nullable CompletableFuture<Void> refresh) {
    if (refresh != null) {
      refresh.complete(null);
    }
  }
}
