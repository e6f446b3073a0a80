package dev.carpool.jedis.internal.cluster;

import dev.carpool.jedis.internal.node.Fleet;
import dev.carpool.jedis.internal.node.Node;
import dev.carpool.redis.time.Nanos;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.exceptions.JedisClusterOperationException;
import redis.clients.jedis.exceptions.JedisException;

/** Keeps the topology up to date, on a thread of its own: no command ever waits for it. */
final class Refresher {
  private static final Logger LOG = LoggerFactory.getLogger(Refresher.class);

  // The pause after a refresh doubles for as long as refreshes are asked for without a break.
  private static final long SHORTEST_PAUSE = Nanos.ofMillis(50);
  private static final long LONGEST_PAUSE = Nanos.ofMillis(500);
  private static final long TICK = Nanos.ofMillis(1000);

  // A node that a slot map leaves out may be new to the one that was asked.
  private static final long LINGER = Nanos.ofMillis(2000);
  // If so many members are silent, it may be that all have been replaced.
  private static final int MEMBERS_BEFORE_SEEDS = 3;

  private final Fleet fleet;
  private final Topology topology;
  private final Set<HostAndPort> seeds;
  private final long period;
  // Opens once the next refresh that starts has ended; null while none is wanted.
  private final AtomicReference<@Nullable CountDownLatch> wanted = new AtomicReference<>();
  private final Semaphore wake = new Semaphore(0);
  private final Set<Member> leaving = ConcurrentHashMap.newKeySet();

  // Of the refreshing thread alone.
  private long lastRefresh;
  private long lostSockets;
  private boolean failing;

  Refresher(Fleet fleet, Set<HostAndPort> seeds, long period) {
    this.fleet = fleet;
    this.topology = new Topology(fleet, this::request);
    this.seeds = seeds;
    this.period = period;
  }

  Topology topology() {
    return topology;
  }

  /** Gets the first slot map on the caller's thread, and returns the seed that gave it. */
  HostAndPort discover() {
    try {
      return refresh();
    } catch (InterruptedException interrupt) {
      Thread.currentThread().interrupt();
      throw new JedisClusterOperationException("Interrupted while asking the seeds", interrupt);
    }
  }

  void start() {
    fleet.crew().execute(this::run);
  }

  /** Asks for a refresh. Any number of requests in a row make one. */
  CountDownLatch request() {
    CountDownLatch pending = wanted.get();
    if (pending != null) {
      return pending;
    }
    CountDownLatch fresh = new CountDownLatch(1);
    pending = wanted.compareAndExchange(null, fresh);
    wake.release();
    return pending != null ? pending : fresh;
  }

  /** Waits for a refresh that starts after this call, however it ends. */
  void refreshAndWait() {
    try {
      long limit = Nanos.plus(LONGEST_PAUSE, fleet.scoutingTime());
      if (!fleet.isClosed() && !request().await(limit, TimeUnit.NANOSECONDS)) {
        LOG.debug("The cluster's slot map is still being asked for");
      }
    } catch (InterruptedException interrupt) {
      Thread.currentThread().interrupt();
    }
  }

  private void run() {
    long pause = SHORTEST_PAUSE;
    try {
      while (!fleet.isClosed()) {
        if (wake.tryAcquire(Math.min(TICK, period), TimeUnit.NANOSECONDS)) {
          wake.drainPermits();
        }
        CountDownLatch asked = wanted.getAndSet(null);
        if (asked != null || isDue()) {
          boolean rested = Nanos.now() - lastRefresh > TICK;
          pause = rested ? SHORTEST_PAUSE : Math.min(2 * pause, LONGEST_PAUSE);
          try {
            tryRefresh();
          } finally {
            open(asked);
          }
          TimeUnit.NANOSECONDS.sleep(pause);
        }
      }
    } catch (InterruptedException closing) {
      open(wanted.get());
    }
  }

  private static void open(@Nullable CountDownLatch latch) {
    if (latch != null) {
      latch.countDown();
    }
  }

  /** Also notices the troubles of handles that were borrowed straight from a node's pool. */
  private boolean isDue() {
    List<Node> primaries = topology.primaries().stream().map(Member::node).toList();
    long lostBefore = lostSockets;
    lostSockets = primaries.stream().mapToLong(Node::epoch).sum();
    return failing
        || Nanos.now() - lastRefresh >= period
        || lostSockets != lostBefore
        || primaries.stream().anyMatch(node -> node.engine().lastCreateFailure() != null)
        || !topology.unlisted().isEmpty();
  }

  private void tryRefresh() throws InterruptedException {
    try {
      refresh();
      failing = false;
      topology.unlisted().forEach(this::seeOff);
    } catch (RuntimeException | OutOfMemoryError failure) {
      if (!failing && !fleet.isClosed()) {
        LOG.warn("Pool {} keeps its slot map: {}", fleet.config().name(), failure.getMessage());
      }
      failing = true;
    }
  }

  private HostAndPort refresh() throws InterruptedException {
    try {
      Survey.Answer answer = Survey.take(fleet, candidates());
      topology.apply(answer.ranges());
      return answer.from();
    } finally {
      lastRefresh = Nanos.now();
    }
  }

  /** In a new order each time, so that one node's outdated view does not last. */
  private List<HostAndPort> candidates() {
    List<HostAndPort> order =
        new ArrayList<>(topology.listed().stream().map(Member::address).toList());
    List<HostAndPort> others = new ArrayList<>(seeds);
    others.removeAll(order);
    Collections.shuffle(order);
    Collections.shuffle(others);
    order.addAll(Math.min(MEMBERS_BEFORE_SEEDS, order.size()), others);
    return order;
  }

  private void seeOff(Member member) {
    long unnamedSince = Nanos.now() - LINGER;
    if (member.lastNamed() <= unnamedSince && leaving.add(member)) {
      fleet.crew().execute(() -> dismissUnlessAtWork(member, unnamedSince));
    }
  }

  /** A primary without slots is in no slot map, yet may have subscribers, or be importing keys. */
  private void dismissUnlessAtWork(Member member, long unnamedSince) {
    try {
      if (member.node().engine().stats().active() == 0 || !isInCluster(member)) {
        topology.dismiss(member, unnamedSince);
      }
    } catch (InterruptedException | RejectedExecutionException closing) {
      Thread.currentThread().interrupt();
    } finally {
      leaving.remove(member);
    }
  }

  private boolean isInCluster(Member member) throws InterruptedException {
    try {
      Survey.take(fleet, List.of(member.address()));
      return true;
    } catch (JedisException goneOrClosing) {
      return false;
    }
  }
}
