package dev.carpool.lettuce.internal.outbox;

import dev.carpool.redis.time.Nanos;
import java.time.Duration;

/** What a server has announced of its maintenance, during which Lettuce relaxes timeouts. */
public final class Maintenance {
  // A server that never announces the end must not excuse a black hole for ever.
  private static final long LONGEST_SILENCE = Nanos.ofMillis(30_000);

  private final long relaxation;
  private volatile long relaxedUntil;
  private volatile long silentUntil;

  Maintenance(Duration relaxedTimeout) {
    this.relaxation = relaxedTimeout.isNegative() ? 0 : Nanos.ofMillis(relaxedTimeout.toMillis());
  }

  void started() {
    relaxedUntil = Nanos.NEVER;
    silentUntil = Nanos.now() + LONGEST_SILENCE;
  }

  /** As in Lettuce, the commands that were held up get one more relaxed timeout to drain. */
  void completed() {
    relaxedUntil = Nanos.plus(Nanos.now(), relaxation);
    silentUntil = 0;
  }

  /** Returns the nanoseconds to add to a timeout that passes now. */
  public long relaxation() {
    return Nanos.now() < relaxedUntil ? relaxation : 0;
  }

  public boolean explainsSilence() {
    return Nanos.now() < silentUntil;
  }
}
