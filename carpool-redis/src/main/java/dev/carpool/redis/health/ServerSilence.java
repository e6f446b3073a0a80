package dev.carpool.redis.health;

import dev.carpool.redis.time.Nanos;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decides when callers that wait for a connection should give up on a silent server: after twice
 * the driver's timeout, if that has run out on some socket and nothing has been heard on any since.
 * Time alone never does, so a slow name look-up or a pause of this JVM fails nobody.
 */
public final class ServerSilence {
  private static final List<byte[]> PING = List.of(ServingCheck.word("PING"));

  private final long timeout;
  private volatile long firstTimeout = Nanos.NEVER;
  private volatile long lastTimeout;
  private volatile boolean heard;
  private volatile boolean everHeard;

  // Of the one thread that calls watch.
  private long quietSince = Nanos.NEVER;
  private ServerProbe.@Nullable Question<?> question;

  /** Takes the driver's timeout in nanoseconds, which may be {@link Nanos#NEVER}. */
  public ServerSilence(long timeout) {
    this.timeout = timeout;
  }

  /** Notes bytes or a reset from the server. It writes nothing while all is well. */
  public void onHeard() {
    if (!heard) {
      heard = true;
      everHeard = true;
    }
    if (firstTimeout != Nanos.NEVER) {
      firstTimeout = Nanos.NEVER;
    }
  }

  /** Notes that a connect, a read or a write has timed out. */
  public void onTimeout(long now) {
    lastTimeout = now;
    if (firstTimeout == Nanos.NEVER) {
      firstTimeout = now;
    }
  }

  /** Tells whether the server has ever been heard. */
  public boolean wasEverHeard() {
    return everHeard;
  }

  /** Returns how long a caller waits on a silent server. */
  public long longestWait() {
    return Nanos.plus(timeout, timeout);
  }

  /** Tells whether the server is silent. A new connection gets some time to show otherwise. */
  public boolean isSilent(long now) {
    return now - firstTimeout >= timeout / 4 && now - lastTimeout <= longestWait();
  }

  /**
   * Puts a question to a quiet server while callers wait for connections that others hold, since
   * nothing else might time out then. One thread calls this, about every {@link
   * SilenceMonitor#PERIOD} while they wait and once after.
   */
  public void watch(ServerProbe probe, boolean callersWait) {
    long now = probe.now();
    if (heard || !callersWait || quietSince == Nanos.NEVER) {
      heard = false;
      quietSince = callersWait ? now : Nanos.NEVER;
      if (question != null) {
        probe.withdraw(question);
        question = null;
      }
    }
    if (question == null && callersWait && now - quietSince >= timeout / 4) {
      question = probe.ask(server -> server.ask(PING), true);
    }
  }
}
