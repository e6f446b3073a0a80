package dev.carpool.lettuce.internal.client;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows the Sentinels' announcements. Lettuce asks them only when it connects, while a primary
 * that is being replaced goes on acknowledging writes that will be lost. So commands are held from
 * the start of a failover, and the old primary's sockets are closed at its end.
 */
final class SentinelWatch extends RedisPubSubAdapter<String, String> {
  private static final Logger LOG = LoggerFactory.getLogger(SentinelWatch.class);
  private static final String STARTED = "+try-failover";
  private static final String SWITCHED = "+switch-master";
  private static final String ABORTED = "-failover-abort-*";
  private static final long LONGEST_HOLD_MILLIS = 5000;
  private static final long RETRY_MILLIS = 1000;

  private final RedisClient client;
  private final Supervisor supervisor;
  private final RedisURI uri;
  private final AtomicBoolean started = new AtomicBoolean();
  private final AtomicInteger failovers = new AtomicInteger();
  private volatile boolean stopped;

  SentinelWatch(RedisClient client, Supervisor supervisor, RedisURI uri) {
    this.client = client;
    this.supervisor = supervisor;
    this.uri = uri;
  }

  void start() {
    if (started.compareAndSet(false, true)) {
      uri.getSentinels().forEach(this::listenTo);
    }
  }

  /** The client's shutdown closes the connections. */
  void stop() {
    stopped = true;
  }

  /** Once subscribed, Lettuce reconnects and subscribes again by itself. */
  private void listenTo(RedisURI sentinel) {
    if (!stopped) {
      var _ =
          client
              .connectPubSubAsync(StringCodec.UTF8, sentinel)
              .thenCompose(this::subscribe)
              .exceptionally(failure -> {
                if (failure.getCause() instanceof RedisCommandExecutionException refusal) {
                  LOG.warn(
                      "The Sentinel at {} will not announce failovers: {}",
                      sentinel,
                      refusal.getMessage());
                } else {
                  LOG.debug("Cannot follow the Sentinel at {}", sentinel, failure);
                  later(RETRY_MILLIS, () -> listenTo(sentinel));
                }
                return null;
              });
    }
  }

  private CompletionStage<Void> subscribe(StatefulRedisPubSubConnection<String, String> link) {
    link.addListener(this);
    return link.async()
        .subscribe(STARTED, SWITCHED)
        .thenCompose(done -> link.async().psubscribe(ABORTED))
        .whenComplete((done, failure) -> {
          if (failure != null || stopped) {
            var unusedClose = link.closeAsync();
          }
        });
  }

  @Override
  public void message(String channel, String message) {
    List<String> words = List.of(message.split(" "));
    if (channel.equals(STARTED) && isOurs(words, 1)) {
      int failover = failovers.incrementAndGet();
      supervisor.roster().pause(true);
      later(
          LONGEST_HOLD_MILLIS,
          () -> {
            if (failovers.get() == failover) {
              supervisor.roster().pause(false);
            }
          });
    } else if (channel.equals(SWITCHED) && isOurs(words, 0)) {
      supervisor.roster().shun(RedisURI.create(words.get(1), Integer.parseInt(words.get(2))));
      supervisor.roster().pause(false);
    }
  }

  @Override
  public void message(String pattern, String channel, String message) {
    if (isOurs(List.of(message.split(" ")), 1)) {
      supervisor.roster().pause(false);
    }
  }

  private boolean isOurs(List<String> words, int nameAt) {
    return words.size() > nameAt + 2 && words.get(nameAt).equals(uri.getSentinelMasterId());
  }

  private void later(long millis, Runnable task) {
    if (!stopped) {
      supervisor.resources().timer().newTimeout(due -> task.run(), millis, TimeUnit.MILLISECONDS);
    }
  }
}
