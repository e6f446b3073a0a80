package dev.carpool.jedis.internal.sentinel;

import static java.util.stream.Collectors.joining;

import dev.carpool.jedis.internal.handle.Route;
import dev.carpool.jedis.internal.node.Fleet;
import dev.carpool.jedis.internal.node.Role;
import dev.carpool.jedis.internal.sentinel.Ballot.Candidate;
import dev.carpool.jedis.internal.wire.ClientSettings;
import dev.carpool.redis.time.Nanos;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.exceptions.JedisException;

/**
 * Gathers what the Sentinels say and steers the route by it. It also watches those that the listed
 * ones know of, since a failover is announced only by the Sentinel that runs it.
 */
public final class Sentinels {
  private static final Logger LOG = LoggerFactory.getLogger(Sentinels.class);

  // At the start, how long the others get to contradict the first to answer.
  private static final long SECOND_OPINIONS = Nanos.ofMillis(500);

  private final String name;
  private final Set<HostAndPort> listed;
  private final Fleet data;
  private final Fleet control;

  // Guards the fields below it. It is held while an old primary's pool closes, so events, which
  // must start a hold at once, do not take it.
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition heard = lock.newCondition();
  private final Map<HostAndPort, Observer> observers = new HashMap<>();
  private final Map<HostAndPort, Report> reports = new LinkedHashMap<>();
  private final Map<HostAndPort, Throwable> failures = new HashMap<>();
  // The Sentinel that each listed address both polls and listens to.
  private final Map<HostAndPort, String> listedIds = new HashMap<>();
  private @Nullable Candidate primary;

  private volatile @Nullable PrimaryRoute route;

  /** Watches nothing until {@link #start}. It closes with the fleet of data nodes. */
  public Sentinels(String name, Set<HostAndPort> listed, ClientSettings settings, Fleet data) {
    this.name = name;
    this.listed = listed;
    this.data = data;
    settings.settleProtocol(RedisProtocol.RESP2);
    String threads = data.config().name() + "-sentinel";
    this.control = new Fleet(data.config().toBuilder().name(threads).build(), settings, false);
    data.onClose(this::close);
  }

  /**
   * Finds the primary, and returns the route that follows it from now on.
   *
   * @throws JedisException if no Sentinel names one
   */
  public Route start() {
    lock.lock();
    try {
      listed.forEach(this::observe);
      awaitReports();
      if (reports.isEmpty()) {
        throw noPrimary();
      }
      Candidate first = ballot().first();
      PrimaryRoute started = new PrimaryRoute(data, first.address());
      route = started;
      primary = first;
      reports.forEach((address, report) -> {
        if (report.failingOver()) {
          started.hold(address);
        }
      });
      // An event that came before there was a route is made up for.
      observers.values().forEach(Observer::hurry);
      return started;
    } finally {
      lock.unlock();
    }
  }

  /** Returns the Sentinels that answered when last asked, the quickest to do so first. */
  public Set<HostAndPort> answering() {
    lock.lock();
    try {
      return new LinkedHashSet<>(reports.keySet());
    } finally {
      lock.unlock();
    }
  }

  /** Returns the config that they are connected to with. */
  public JedisClientConfig config() {
    return control.client().config();
  }

  private void awaitReports() {
    long deadline = Nanos.plus(Nanos.now(), control.scoutingTime());
    try {
      while (!listed.stream()
          .allMatch(one -> reports.containsKey(one) || failures.containsKey(one))) {
        if (!reports.isEmpty()) {
          deadline = Math.min(deadline, Nanos.now() + SECOND_OPINIONS);
        }
        if (heard.awaitNanos(deadline - Nanos.now()) <= 0) {
          return;
        }
      }
    } catch (InterruptedException interrupt) {
      Thread.currentThread().interrupt();
      throw new JedisConnectionException("Interrupted while asking the Sentinels", interrupt);
    }
  }

  private JedisException noPrimary() {
    String each =
        listed.stream().map(one -> one + ": " + explain(failures.get(one))).collect(joining("; "));
    for (Throwable failure : failures.values()) {
      if (failure instanceof JedisDataException) {
        return new JedisException(
            "No Sentinel names a primary for \"" + name + "\" (" + each + ")", failure);
      }
    }
    return new JedisConnectionException(
        "No Sentinel can be reached to name the primary for \"" + name + "\" (" + each + ")",
        failures.values().stream().findAny().orElse(null));
  }

  private static String explain(@Nullable Throwable failure) {
    return failure == null ? "no answer" : String.valueOf(failure.getMessage());
  }

  String name() {
    return name;
  }

  boolean isHolding() {
    PrimaryRoute steered = route;
    return steered != null && steered.isHolding();
  }

  void onFailover(Observer from) {
    PrimaryRoute steered = route;
    if (steered != null) {
      steered.hold(from.address());
    }
  }

  void onSwitch(Observer from, HostAndPort newPrimary) {
    PrimaryRoute steered = route;
    if (steered != null && !steered.node().address().equals(newPrimary)) {
      steered.hold(from.address());
    }
  }

  /** Any server is asked on the reporter's own thread, so a wrong Sentinel delays only itself. */
  void onReport(Observer from, Report report) {
    Ballot ballot;
    Candidate incumbent;
    lock.lock();
    try {
      if (!from.equals(observers.get(from.address()))) {
        return;
      }
      note(from, report);
      incumbent = primary;
      if (incumbent == null) {
        return;
      }
      observePeers();
      ballot = ballot();
    } finally {
      lock.unlock();
    }
    PrimaryRoute steered = Objects.requireNonNull(route);
    // A socket opens only to a server that says it is the primary, and may have carried writes.
    if (incumbent.guessed() && steered.node().engine().stats().created() > 0) {
      incumbent = incumbent.withGuessed(false);
    }
    steer(steered, incumbent, ballot.after(incumbent, report.primary()));
    // If it names another server, its failover is done and the old primary is no place for writes.
    if (report.atRest() && report.primary().equals(steered.node().address())) {
      steered.release(from.address(), report.askedAt());
    }
  }

  private void note(Observer from, Report report) {
    HostAndPort address = from.address();
    reports.put(address, report);
    if (listed.contains(address)) {
      listedIds.put(address, from.listensToOtherThan(report.id()) ? "" : report.id());
    }
    if (failures.remove(address) != null && route != null) {
      LOG.info("Sentinel {} answers again", address);
    }
    heard.signalAll();
  }

  /** Acts on a ballot, unless another has changed the primary or its epoch since it was cast. */
  private void steer(PrimaryRoute steered, Candidate incumbent, Candidate chosen) {
    lock.lock();
    try {
      Candidate now = Objects.requireNonNull(primary);
      if (!now.address().equals(incumbent.address()) || now.epoch() != incumbent.epoch()) {
        return;
      }
      if (!chosen.address().equals(now.address())) {
        steered.switchTo(chosen.address());
        LOG.info("The primary {} moved from {} to {}", name, now.address(), chosen.address());
      }
      primary = chosen;
    } finally {
      lock.unlock();
    }
  }

  void onFailure(Observer from, Throwable failure) {
    HostAndPort address = from.address();
    lock.lock();
    try {
      if (from.equals(observers.get(address)) && !data.isClosed()) {
        reports.remove(address);
        if (failures.put(address, failure) == null && (route != null || !reports.isEmpty())) {
          LOG.warn("Sentinel {} cannot tell where {} is: {}", address, name, explain(failure));
        }
        heard.signalAll();
      }
    } finally {
      lock.unlock();
    }
  }

  private Ballot ballot() {
    return new Ballot(reports.values(), observers.size(), server -> Role.of(server, data));
  }

  /** Watches the peers that are named, and those that answer; a listed one is not watched twice. */
  private void observePeers() {
    Map<String, HostAndPort> peers = new HashMap<>();
    reports.values().forEach(report -> peers.putAll(report.peers()));
    reports.forEach((address, report) -> {
      if (!listed.contains(address)) {
        peers.put(report.id(), address);
      }
    });
    peers.keySet().removeAll(listedIds.values());
    Collection<HostAndPort> wanted = peers.values();
    List<HostAndPort> unwanted = new ArrayList<>(observers.keySet());
    unwanted.removeIf(address -> listed.contains(address) || wanted.contains(address));
    for (HostAndPort address : unwanted) {
      reports.remove(address);
      failures.remove(address);
      observers.remove(address).close();
    }
    wanted.forEach(this::observe);
  }

  private void observe(HostAndPort address) {
    if (!observers.containsKey(address)) {
      Observer observer = new Observer(this, control, address);
      observers.put(address, observer);
      observer.start();
    }
  }

  private void close() {
    control.close();
    PrimaryRoute steered = route;
    if (steered != null) {
      steered.resumeOn(steered.node());
    }
  }
}
