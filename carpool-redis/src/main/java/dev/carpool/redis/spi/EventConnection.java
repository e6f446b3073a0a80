package dev.carpool.redis.spi;

import java.util.List;
import java.util.concurrent.CompletionStage;

/** A control connection that can subscribe. Once it has, it may be asked only PING. */
public interface EventConnection extends ControlConnection {
  /** Hears a connection's news on a thread of the driver, and must not block. */
  interface Listener {
    /** Takes a published message. */
    void onMessage(String channel, String message);

    /** Learns that the connection has ended, for whatever reason. */
    void onClosed();
  }

  /** Subscribes, and answers as {@link #ask} does: a refusal is an error reply. */
  CompletionStage<Reply> subscribe(List<String> channels);
}
