package dev.carpool.redis.topology;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.carpool.redis.spi.ControlConnection;
import dev.carpool.redis.spi.Reply;
import dev.carpool.redis.time.Nanos;
import dev.carpool.redis.topology.Announcements.Step;
import dev.carpool.redis.topology.PrimaryElection.Candidate;
import dev.carpool.redis.topology.SentinelReport.Activity;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Polls one Sentinel, and keeps what it last said. Its state belongs to the scheduler. */
final class SentinelMonitor implements Poller.Subject<ControlConnection, SentinelMonitor.Answer> {
  private static final Logger LOG = LoggerFactory.getLogger(SentinelMonitor.class);

  private static final long PERIOD = Nanos.ofMillis(1000);
  private static final long PERIOD_IN_A_PAUSE = Nanos.ofMillis(50);

  /**
   * A Sentinel's place among the others.
   *
   * @param id its own name for itself, which is the same under any address; "" if it would not say
   * @param others those that it is in touch with, by their ids
   */
  record Peers(String id, Map<String, Address> others) {}

  /** The peers are left out in a pause, which each round trip prolongs. */
  record Answer(SentinelReport report, @Nullable Peers peers) {}

  private final SentinelFollower follower;
  private final Address address;
  private final Poller<ControlConnection, Answer> polls;
  private final SentinelSubscription subscription;

  private @Nullable SentinelReport latest;
  private Peers peers = new Peers("", Map.of());
  private @Nullable Throwable failure;
  private boolean hasGivenUp;
  // The last primary in use that it has named.
  private @Nullable Address supported;
  private boolean electing;

  SentinelMonitor(SentinelFollower follower, Address address) {
    this.follower = follower;
    this.address = address;
    this.polls = new Poller<>(follower.scheduler(), this);
    this.subscription = new SentinelSubscription(follower, this);
  }

  void start() {
    polls.poll();
    subscription.start();
  }

  Address address() {
    return address;
  }

  /** Returns its report, or null if it has failed since. */
  @Nullable SentinelReport report() {
    return failure == null ? latest : null;
  }

  @Nullable Throwable failure() {
    return failure;
  }

  /** Tells whether it has failed although it had the user's timeouts. */
  boolean hasGivenUp() {
    return hasGivenUp;
  }

  boolean isSettled() {
    return failure != null || (latest != null && subscription.isSettled());
  }

  Peers peers() {
    return peers;
  }

  /** Tells whether it both polls and hears the Sentinel with this id. */
  boolean covers(String id) {
    return peers.id.equals(id) && !subscription.hearsOtherThan(id);
  }

  boolean hasNamed(Address primary) {
    return primary.equals(supported);
  }

  /** Takes its turn to propose a primary; false while its last proposal is being checked. */
  boolean beginElection() {
    boolean free = !electing;
    electing = true;
    return free;
  }

  void endElection() {
    electing = false;
  }

  /** Any thread may call this. */
  void hurry() {
    follower.scheduler().execute(polls::hurry);
  }

  /** Gives one that has failed a new chance, for a caller who was not there to see it fail. */
  void retry() {
    if (hasGivenUp) {
      hasGivenUp = false;
      polls.poll();
    }
  }

  @Override
  public CompletionStage<ControlConnection> open(boolean patient) {
    return follower.driver().connect(address, patient);
  }

  @Override
  public CompletionStage<Answer> ask(ControlConnection sentinel) {
    return SentinelReport.from(sentinel, follower.name(), follower.scheduler().now())
        .thenCompose(report ->
            follower.pause() != null && follower.primary() != null
                ? completedFuture(new Answer(report, null))
                : askPeers(sentinel).thenApply(found -> new Answer(report, found)));
  }

  private CompletionStage<Peers> askPeers(ControlConnection sentinel) {
    return Questions.ask(sentinel, "SENTINEL", "MYID")
        .thenCompose(id ->
            Questions.ask(sentinel, "SENTINEL", "SENTINELS", follower.name())
                .thenApply(
                    list -> new Peers(Objects.requireNonNullElse(id.text(), ""), inTouch(list))));
  }

  private static Map<String, Address> inTouch(Reply list) {
    Map<String, Address> found = new HashMap<>();
    for (Reply entry : list.items()) {
      Map<String, String> peer = Questions.fields(entry);
      // Any further flag says that it is down or disconnected.
      if (peer.getOrDefault("flags", "").matches("sentinel(,master_down)?")) {
        int port = Integer.parseInt(peer.getOrDefault("port", ""));
        found.put(peer.getOrDefault("runid", ""), new Address(peer.getOrDefault("ip", ""), port));
      }
    }
    return found;
  }

  @Override
  public void onAnswer(Answer answer) {
    Candidate incumbent = follower.incumbent();
    SentinelReport before = latest;
    SentinelReport report = withInferredEpoch(answer.report, before, incumbent);
    if (failure != null && incumbent != null) {
      LOG.info("Sentinel {} answers again", address);
    }
    latest = report;
    failure = null;
    hasGivenUp = false;
    peers = Objects.requireNonNullElse(answer.peers, peers);
    announceNews(report, before, incumbent);
    follower.onReport(this, report);
    noteSupport();
  }

  void noteSupport() {
    if (latest != null && latest.primary().equals(follower.primary())) {
      supported = latest.primary();
    }
  }

  /** Where an ACL hides the epoch, a Sentinel that turns from the primary has seen a failover. */
  private static SentinelReport withInferredEpoch(
      SentinelReport report, @Nullable SentinelReport before, @Nullable Candidate incumbent) {
    if (report.activity() != Activity.HIDDEN || before == null || incumbent == null) {
      return report;
    }
    if (report.primary().equals(incumbent.address())) {
      return report.withEpoch(incumbent.epoch());
    }
    return report.withEpoch(
        before.primary().equals(incumbent.address()) ? incumbent.epoch() + 1 : before.epoch());
  }

  /** Makes up for missed events, once for each change: a stuck failover pauses writes only once. */
  private void announceNews(
      SentinelReport report, @Nullable SentinelReport before, @Nullable Candidate incumbent) {
    if (report.activity() == Activity.FAILING_OVER
        && (before == null || before.activity() != Activity.FAILING_OVER)) {
      follower.announcements().announce(address, Step.UNDER_WAY);
    }
    if (incumbent != null
        && !report.primary().equals(incumbent.address())
        && before != null
        && before.primary().equals(incumbent.address())
        && report.epoch() > incumbent.epoch()) {
      follower.announcements().announce(address, Step.PROMOTED);
    }
  }

  @Override
  public void onFailure(Throwable cause, boolean conclusive) {
    if (failure == null && follower.primary() != null) {
      LOG.warn(
          "Sentinel {} cannot tell where {} is: {}",
          address,
          follower.name(),
          NoAnswerException.explain(cause));
    }
    failure = cause;
    hasGivenUp |= conclusive;
    follower.startIfReady();
  }

  @Override
  public long period() {
    return follower.pause() != null ? PERIOD_IN_A_PAUSE : PERIOD;
  }

  void close() {
    polls.close();
    subscription.close();
  }
}
