package dev.carpool.redis.topology;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.carpool.redis.spi.EventConnection;
import dev.carpool.redis.spi.Reply;
import dev.carpool.redis.time.Nanos;
import dev.carpool.redis.topology.Announcements.Step;
import java.util.List;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Listens to one Sentinel's events. They pause writes and hurry the next poll, but never say who
 * the primary is. So a missed event costs time, and an old one cannot lead commands astray.
 */
final class SentinelSubscription
    implements Poller.Subject<EventConnection, Reply>, EventConnection.Listener {
  private static final Logger LOG = LoggerFactory.getLogger(SentinelSubscription.class);

  private static final long PING_PERIOD = Nanos.ofMillis(1000);
  private static final String TRYING = "+try-failover";
  private static final String ELECTED = "+elected-leader";
  private static final String PROMOTED = "+promoted-slave";
  private static final String SWITCHED = "+switch-master";
  private static final String JOINED = "+sentinel";
  private static final List<String> CHANNELS =
      List.of(
          TRYING,
          ELECTED,
          PROMOTED,
          SWITCHED,
          JOINED,
          "-failover-abort-not-elected",
          "-failover-abort-no-good-slave",
          "-failover-abort-slave-timeout");

  private final SentinelFollower follower;
  private final SentinelMonitor monitor;
  private final Poller<EventConnection, Reply> pings;
  private volatile @Nullable String sentinelId;
  private boolean settled;
  private boolean warned;

  SentinelSubscription(SentinelFollower follower, SentinelMonitor monitor) {
    this.follower = follower;
    this.monitor = monitor;
    this.pings = new Poller<>(follower.scheduler(), this);
  }

  void start() {
    pings.poll();
  }

  /** Tells whether the first attempt to subscribe has ended, in whatever way. */
  boolean isSettled() {
    return settled;
  }

  /** Tells whether it is known to hear another Sentinel, as it may behind a load balancer. */
  boolean hearsOtherThan(String id) {
    String heard = sentinelId;
    return heard != null && !heard.equals(id);
  }

  @Override
  public CompletionStage<EventConnection> open(boolean patient) {
    return follower
        .driver()
        .listen(monitor.address(), patient, this)
        .thenCompose(sentinel ->
            Questions.ask(sentinel, "SENTINEL", "MYID")
                .thenCompose(id -> subscribe(sentinel).thenRun(() -> onSubscribed(id)))
                .whenComplete((_, failure) -> {
                  if (failure != null) {
                    sentinel.close();
                  }
                })
                .thenApply(_ -> sentinel));
  }

  /** An ACL that lacks one channel refuses them all, so each is then tried alone. */
  private CompletionStage<?> subscribe(EventConnection sentinel) {
    return sentinel
        .subscribe(CHANNELS)
        .thenCompose(reply -> {
          CompletionStage<Reply> last = completedFuture(reply);
          String refusal = reply.error();
          if (refusal != null) {
            follower.scheduler().execute(() -> warnOnce(refusal));
            for (String channel : CHANNELS) {
              last = last.thenCompose(_ -> sentinel.subscribe(List.of(channel)));
            }
          }
          return last;
        });
  }

  private void warnOnce(String refusal) {
    if (!warned) {
      warned = true;
      LOG.warn(
          "Sentinel {} refuses a subscription, so a planned failover may lose writes: {}",
          monitor.address(),
          refusal);
    }
  }

  private void onSubscribed(Reply id) {
    sentinelId = id.text();
    // To learn what was missed before it.
    monitor.hurry();
  }

  @Override
  public CompletionStage<Reply> ask(EventConnection sentinel) {
    return Questions.ask(sentinel, "PING");
  }

  @Override
  public void onAnswer(Reply pong) {
    settle();
  }

  /** The monitor reports a Sentinel that is out of reach. */
  @Override
  public void onFailure(Throwable failure, boolean conclusive) {
    settle();
  }

  private void settle() {
    if (!settled) {
      settled = true;
      follower.startIfReady();
    }
  }

  @Override
  public long period() {
    return PING_PERIOD;
  }

  @Override
  public void onMessage(String channel, String message) {
    List<String> words = List.of(message.split(" ", -1));
    String name = follower.name();
    boolean ofPrimary = message.startsWith("master " + name + " ");
    boolean ofItsPeer = message.contains(" @ " + name + " ");
    if (channel.equals(SWITCHED) && words.size() == 5 && words.getFirst().equals(name)) {
      // "<name> <old host> <old port> <new host> <new port>"
      onPromotion(words.get(3), words.get(4));
    } else if (channel.equals(PROMOTED) && ofItsPeer && words.size() > 3) {
      // "slave <label> <host> <port> @ <name> <old host> <old port>"
      onPromotion(words.get(2), words.get(3));
    } else if (ofPrimary && (channel.equals(TRYING) || channel.equals(ELECTED))) {
      announce(channel.equals(TRYING) ? Step.TRYING : Step.ELECTED);
    } else if (ofPrimary && channel.startsWith("-failover-abort")) {
      follower.announcements().withdraw(monitor.address(), Nanos.NEVER);
    } else if (!ofItsPeer) {
      return;
    }
    monitor.hurry();
  }

  private void onPromotion(String host, String port) {
    if (!String.valueOf(follower.primary()).equals(host + ":" + port)) {
      announce(Step.PROMOTED);
    }
  }

  private void announce(Step step) {
    follower.announcements().announce(monitor.address(), step);
  }

  @Override
  public void onClosed() {
    follower.scheduler().execute(pings::hurry);
  }

  void close() {
    pings.close();
  }
}
