package dev.carpool.jedis.internal.wire;

import dev.carpool.redis.health.ServerProbe;
import dev.carpool.redis.health.SilenceMonitor;
import dev.carpool.redis.health.Unanswered;
import dev.carpool.redis.time.Nanos;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Shows one socket to the runtime's {@link SilenceMonitor}, which the watchdog runs. */
final class SocketMonitor implements SilenceMonitor.Socket {
  final Expectation expectation = new Expectation();
  private final Executor workers;
  private final @Nullable SilenceMonitor monitor;

  // Racy, since any change will do.
  private long progress;
  private volatile @Nullable String clientInfo;
  private volatile long roundTrip;
  // Set while the socket's user only reads, with no part of a command unsent. Guarded by this.
  private @Nullable OutputStream idleOutput;

  // Of the watchdog alone.
  private long nextCheck;
  private long progressSeen;
  private long progressSeenAt;

  SocketMonitor(@Nullable ServerProbe probe, Executor workers) {
    this.workers = workers;
    this.monitor = probe == null ? null : new SilenceMonitor(probe, this);
  }

  void onProgress() {
    progress++;
  }

  void setClientInfo(String info) {
    clientInfo = info;
  }

  void setRoundTrip(long nanos) {
    roundTrip = nanos;
  }

  synchronized void allowEmptyLines(@Nullable OutputStream output) {
    idleOutput = output;
  }

  /** Checks a waiting socket if that is due, and tells whether there is evidence against it. */
  boolean isDead(long now) {
    if (monitor == null || now < nextCheck) {
      return false;
    }
    nextCheck = now + SilenceMonitor.PERIOD;
    if (progress != progressSeen) {
      progressSeen = progress;
      progressSeenAt = now;
    }
    return monitor.check() == SilenceMonitor.Verdict.DEAD;
  }

  long nextCheck() {
    return monitor == null ? Nanos.NEVER : nextCheck;
  }

  /** Says that the socket waits no more. */
  void rest() {
    if (monitor != null && nextCheck != 0) {
      nextCheck = 0;
      monitor.reset();
    }
  }

  /** A distant server's reply is on its way for a round trip, which is no silence. */
  @Override
  public long progress() {
    boolean onItsWay = Nanos.now() - progressSeenAt < roundTrip - SilenceMonitor.PERIOD;
    return onItsWay ? -Nanos.now() : progress;
  }

  @Override
  public @Nullable Unanswered oldestUnanswered() {
    return expectation.describe();
  }

  @Override
  public void sendHeartbeat() {
    expectation.sendHeartbeat();
  }

  @Override
  public @Nullable String clientInfo() {
    return clientInfo;
  }

  @Override
  public void sendEmptyLine() {
    workers.execute(this::writeEmptyLine);
  }

  private synchronized void writeEmptyLine() {
    try {
      if (idleOutput != null) {
        idleOutput.write(SilenceMonitor.EMPTY_LINE.getBytes(StandardCharsets.US_ASCII));
      }
    } catch (IOException _) {
      // The reader fails too.
    }
  }
}
