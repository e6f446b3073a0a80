package dev.carpool.jedis.internal.node;

import dev.carpool.Sharing;
import java.util.concurrent.atomic.LongAdder;

/** The counts that the engine cannot see. */
final class Traffic {
  private final boolean batching;
  private final LongAdder commands = new LongAdder();
  private final LongAdder roundTrips = new LongAdder();
  private final LongAdder timeouts = new LongAdder();
  private final LongAdder leaks = new LongAdder();

  Traffic(boolean batching) {
    this.batching = batching;
  }

  /** Sizing advice takes any count of commands to mean that sockets are shared. */
  void onRoundTrip(long commandsAboard) {
    if (batching) {
      commands.add(commandsAboard);
      roundTrips.increment();
    }
  }

  void onTimeout() {
    timeouts.increment();
  }

  void onLeak() {
    leaks.increment();
  }

  Sharing snapshot(int queued, int pinned, int spare) {
    return new Sharing(
        commands.sum(), roundTrips.sum(), queued, pinned, spare, timeouts.sum(), leaks.sum());
  }
}
