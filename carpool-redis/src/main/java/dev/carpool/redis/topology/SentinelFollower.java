package dev.carpool.redis.topology;

import dev.carpool.redis.time.Nanos;
import dev.carpool.redis.time.Scheduler;
import dev.carpool.redis.topology.PrimaryElection.Candidate;
import dev.carpool.redis.topology.PrimaryElection.Doubt;
import dev.carpool.redis.topology.SentinelReport.Activity;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gathers what the Sentinels say, tells the driver who the primary is, and pauses writes while it
 * is being replaced. It also watches the Sentinels that the listed ones know of, since a failover
 * is announced only by the one that runs it.
 *
 * <p>Any thread may call the public methods, and none blocks. The rest runs on the scheduler.
 */
public final class SentinelFollower implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SentinelFollower.class);

  // At the start, how long the others get to contradict the first to answer, and to subscribe.
  private static final long SECOND_OPINIONS = Nanos.ofMillis(500);

  private final String name;
  private final List<Address> listed;
  private final SentinelDriver driver;
  private final Scheduler scheduler;
  private final Announcements announcements;
  private final Queue<CompletableFuture<Address>> waiting = new ConcurrentLinkedQueue<>();
  private volatile @Nullable Candidate primary;
  private volatile List<Address> answering = List.of();
  private volatile boolean closed;

  private final Map<Address, SentinelMonitor> monitors = new LinkedHashMap<>();
  private long startBy = Nanos.NEVER;
  private boolean starting;

  /** Connects to nothing until the primary is asked for. There must be a Sentinel. */
  public SentinelFollower(
      String name, Collection<Address> sentinels, SentinelDriver driver, Scheduler scheduler) {
    this.name = name;
    this.listed = List.copyOf(sentinels);
    this.driver = driver;
    this.scheduler = scheduler;
    this.announcements = new Announcements(scheduler);
  }

  /** Returns the primary, or null if none has been found yet. */
  public @Nullable Address primary() {
    Candidate present = primary;
    return present == null ? null : present.address();
  }

  /**
   * Returns the primary once there is one. The stage fails with a {@link NoAnswerException} if each
   * listed Sentinel has failed, and a later call asks them again.
   */
  public CompletionStage<Address> awaitPrimary() {
    Address known = primary();
    if (known != null) {
      return CompletableFuture.completedFuture(known);
    }
    CompletableFuture<Address> found = new CompletableFuture<>();
    waiting.add(found);
    scheduler.execute(this::lookForPrimary);
    if (closed) {
      close();
    }
    return found;
  }

  /** Returns the pause of writes, or null if there is none. Read it before the primary. */
  public @Nullable WritePause pause() {
    return announcements.pause();
  }

  /**
   * Returns for how many of the last so many nanoseconds writes were paused, counting the latest
   * pause alone. A command's timeout leaves that time out, as stock would not have held it.
   */
  public long pausedOfLast(long span) {
    WritePause latest = announcements.latest();
    return latest == null ? 0 : latest.shareOfLast(span);
  }

  /** Returns the Sentinels that had answered when the first primary was chosen. */
  public List<Address> answeringAtStart() {
    return answering;
  }

  String name() {
    return name;
  }

  SentinelDriver driver() {
    return driver;
  }

  Scheduler scheduler() {
    return scheduler;
  }

  Announcements announcements() {
    return announcements;
  }

  @Nullable Candidate incumbent() {
    return primary;
  }

  private void lookForPrimary() {
    listed.forEach(this::watch);
    monitors.values().forEach(SentinelMonitor::retry);
    answerWaiting();
  }

  private void answerWaiting() {
    Address known = primary();
    if (known != null) {
      takeWaiting().forEach(caller -> caller.complete(known));
    }
  }

  private List<CompletableFuture<Address>> takeWaiting() {
    return Stream.generate(waiting::poll).takeWhile(Objects::nonNull).toList();
  }

  void startIfReady() {
    if (primary != null || starting || closed) {
      return;
    }
    if (reports().isEmpty()) {
      startBy = Nanos.NEVER;
      failIfAllHave();
    } else if (scheduler.now() >= startBy
        || monitors.values().stream().allMatch(SentinelMonitor::isSettled)) {
      starting = true;
      answering =
          monitors.values().stream()
              .filter(monitor -> monitor.report() != null)
              .map(SentinelMonitor::address)
              .toList();
      var _ = election().first().thenAccept(first -> scheduler.execute(() -> start(first)));
    } else if (startBy == Nanos.NEVER) {
      startBy = scheduler.now() + SECOND_OPINIONS;
      scheduler.schedule(this::startIfReady, SECOND_OPINIONS);
    }
  }

  private void failIfAllHave() {
    Map<Address, Throwable> failures = new LinkedHashMap<>();
    for (Address sentinel : listed) {
      SentinelMonitor monitor = monitors.get(sentinel);
      if (monitor == null || !monitor.hasGivenUp()) {
        return;
      }
      failures.put(sentinel, Objects.requireNonNull(monitor.failure()));
    }
    takeWaiting().forEach(caller -> caller.completeExceptionally(new NoAnswerException(failures)));
  }

  private void start(Candidate first) {
    starting = false;
    try {
      driver.onPrimary(first.address());
    } catch (RuntimeException badSettings) {
      takeWaiting().forEach(caller -> caller.completeExceptionally(badSettings));
      return;
    }
    primary = first;
    if (first.doubt() == Doubt.REPLICA) {
      LOG.warn("The Sentinels name {} as the primary {}, but it is a replica", primary(), name);
    }
    for (SentinelMonitor monitor : monitors.values()) {
      monitor.noteSupport();
      // What was said while the first choice was being checked is made up for.
      monitor.hurry();
    }
    answerWaiting();
  }

  void onReport(SentinelMonitor from, SentinelReport report) {
    watchPeers();
    Candidate present = primary;
    if (present == null) {
      startIfReady();
      return;
    }
    // If it names another server, its failover is done and the old primary is no place for writes.
    if (report.activity() == Activity.AT_REST && report.primary().equals(present.address())) {
      announcements.withdraw(from.address(), report.askedAt());
    }
    if (from.beginElection()) {
      if (!report.primary().equals(present.address())) {
        announcements.beginCheck(from.address());
      }
      // One that has served may have taken writes, which a move would lose.
      Candidate incumbent =
          present.doubt() == Doubt.SILENT && driver.hasServed()
              ? present.with(Doubt.NONE)
              : present;
      var _ =
          election()
              .after(incumbent, report.primary(), from.hasNamed(incumbent.address()))
              .thenAcceptAsync(chosen -> onElected(from, incumbent, chosen), scheduler);
    }
  }

  private void onElected(SentinelMonitor proposer, Candidate incumbent, Candidate chosen) {
    proposer.endElection();
    try {
      install(chosen, incumbent);
    } catch (RuntimeException refused) {
      // The Sentinel's next report proposes it again.
      LOG.warn("Cannot move to {}, the primary {}", chosen.address(), name, refused);
    }
    announcements.endCheck(proposer.address());
  }

  /** Acts on an election, unless another has changed the primary or its epoch since it began. */
  private void install(Candidate chosen, Candidate incumbent) {
    Candidate present = Objects.requireNonNull(primary);
    if (closed
        || !present.address().equals(incumbent.address())
        || present.epoch() != incumbent.epoch()) {
      return;
    }
    if (chosen.address().equals(present.address())) {
      primary = chosen;
      return;
    }
    driver.onPrimary(chosen.address());
    primary = chosen;
    announcements.clear();
    monitors.values().forEach(SentinelMonitor::noteSupport);
    LOG.info("The primary {} moved from {} to {}", name, present.address(), chosen.address());
  }

  private List<SentinelReport> reports() {
    return monitors.values().stream()
        .map(SentinelMonitor::report)
        .filter(Objects::nonNull)
        .toList();
  }

  /** A Sentinel that is silent may know better. One that knows of no such primary has no say. */
  private PrimaryElection election() {
    long voters =
        monitors.values().stream().filter(one -> !(one.failure() instanceof Refusal)).count();
    return new PrimaryElection(reports(), (int) voters, server -> Role.at(driver.server(server)));
  }

  /** Watches the peers that are named, and those that answer; a listed one is not watched twice. */
  private void watchPeers() {
    List<SentinelMonitor> reporting =
        monitors.values().stream().filter(monitor -> monitor.report() != null).toList();
    Map<String, Address> peers = new HashMap<>();
    reporting.forEach(monitor -> peers.putAll(monitor.peers().others()));
    for (SentinelMonitor monitor : reporting) {
      if (!listed.contains(monitor.address())) {
        peers.put(monitor.peers().id(), monitor.address());
      }
    }
    for (SentinelMonitor monitor : monitors.values()) {
      if (listed.contains(monitor.address())) {
        peers.keySet().removeIf(monitor::covers);
      }
    }
    for (SentinelMonitor monitor : List.copyOf(monitors.values())) {
      if (!listed.contains(monitor.address()) && !peers.containsValue(monitor.address())) {
        monitors.remove(monitor.address());
        monitor.close();
      }
    }
    peers.values().forEach(this::watch);
  }

  private void watch(Address sentinel) {
    if (!closed && !monitors.containsKey(sentinel)) {
      SentinelMonitor monitor = new SentinelMonitor(this, sentinel);
      monitors.put(sentinel, monitor);
      monitor.start();
    }
  }

  /** Ends the pause and any wait for a primary. The driver closes what is still connecting. */
  @Override
  public void close() {
    closed = true;
    announcements.close();
    scheduler.execute(() -> monitors.values().forEach(SentinelMonitor::close));
    takeWaiting()
        .forEach(caller -> caller.completeExceptionally(new Refusal("the client is closed")));
  }
}
