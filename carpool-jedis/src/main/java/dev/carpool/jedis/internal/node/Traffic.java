package dev.carpool.jedis.internal.node;

import dev.carpool.Sharing;
import java.util.concurrent.atomic.LongAdder;

/** The counts that the engine cannot see. */
final class Traffic {
  private final LongAdder commands = new LongAdder();
  private final LongAdder roundTrips = new LongAdder();
  private final LongAdder timeouts = new LongAdder();
  private final LongAdder leaks = new LongAdder();

  void onRoundTrip(long commandsAboard) {
    commands.add(commandsAboard);
    roundTrips.increment();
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
