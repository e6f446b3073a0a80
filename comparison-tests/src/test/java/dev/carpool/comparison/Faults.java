package dev.carpool.comparison;

import static dev.carpool.comparison.run.Timeline.sleep;

import dev.carpool.comparison.run.Timeline;
import dev.carpool.testing.RedisServer;
import java.time.Duration;

/** What can befall a server in any topology. */
final class Faults {
  private Faults() {}

  static void stall(RedisServer server, Timeline timeline, Duration length) {
    timeline.silence(() -> server.stall(length).awaitEnd());
  }

  static void freeze(RedisServer server, Timeline timeline, Duration length) {
    timeline.silence(() -> {
      server.freeze();
      sleep(length);
      server.thaw();
    });
  }

  /** Closes the connections of all clients, subscribers included. */
  static void killClients(RedisServer server, Timeline timeline) {
    timeline.cut(() -> {
      server.command("CLIENT", "KILL", "TYPE", "normal");
      server.command("CLIENT", "KILL", "TYPE", "pubsub");
    });
  }

  /** CLIENT PAUSE, with the mode ALL or WRITE. */
  static void pauseClients(RedisServer server, String mode, Duration length) {
    server.command("CLIENT", "PAUSE", Long.toString(length.toMillis()), mode);
    sleep(length);
  }
}
