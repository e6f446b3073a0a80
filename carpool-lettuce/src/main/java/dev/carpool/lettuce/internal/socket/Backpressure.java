package dev.carpool.lettuce.internal.socket;

import dev.carpool.lettuce.internal.call.Call;
import io.lettuce.core.protocol.DemandAware;
import io.netty.channel.Channel;

/**
 * Stops a socket's reads while a reactive subscriber has not taken what has come of its reply.
 * While other commands wait behind that reply, a share of the heap is buffered first, so that they
 * do not wait for the subscriber, nor it for them. Runs on the event loop.
 *
 * <p>Lettuce buffers the whole reply of a command that it has wrapped, for a listener, for latency
 * metrics or in a cluster. Programs come to rely on that, so such a reply is never held back.
 */
final class Backpressure implements DemandAware.Source {
  private static final long MOST_BUFFERED = Runtime.getRuntime().maxMemory() / 64;

  private final Channel channel;
  private final OwedReplies owed;
  private long buffered;
  // Set before the last look at the demand, so that no request goes unseen.
  private volatile boolean suspended;

  Backpressure(Channel channel, OwedReplies owed) {
    this.channel = channel;
    this.owed = owed;
  }

  /** Takes the size of a read, or 0 if something else has changed. */
  void update(int bytesRead) {
    Call<?, ?, ?> oldest = owed.oldestIfUnwrapped();
    if (oldest != null
        && oldest.hasReplyBegun()
        && oldest.getDelegate() instanceof DemandAware.Sink subscriber
        && !subscriber.hasDemand()) {
      buffered += bytesRead;
      if (owed.count() == 1 || buffered > MOST_BUFFERED) {
        subscriber.setSource(this);
        suspended = true;
        if (!subscriber.hasDemand()) {
          channel.config().setAutoRead(false);
          return;
        }
      }
    } else {
      buffered = 0;
    }
    if (suspended) {
      suspended = false;
      channel.config().setAutoRead(true);
    }
  }

  boolean isSuspended() {
    return suspended;
  }

  /** The subscriber asks just before it takes the last of what is buffered, so read on at once. */
  @Override
  public void requestMore() {
    if (suspended) {
      suspended = false;
      channel.eventLoop().execute(() -> channel.config().setAutoRead(true));
    }
  }
}
