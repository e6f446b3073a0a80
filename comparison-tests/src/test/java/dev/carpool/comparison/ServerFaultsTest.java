package dev.carpool.comparison;

import static dev.carpool.comparison.Faults.freeze;
import static dev.carpool.comparison.Faults.killClients;
import static dev.carpool.comparison.Faults.pauseClients;
import static dev.carpool.comparison.Faults.stall;
import static dev.carpool.comparison.run.Timeline.sleep;
import static java.time.Duration.ofSeconds;

import dev.carpool.comparison.run.Deployment.Server;
import dev.carpool.comparison.run.Scenario;
import dev.carpool.comparison.run.Workload;
import dev.carpool.comparison.run.Workloads;
import dev.carpool.launcher.ReservedPort;
import dev.carpool.testing.RedisServer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** One server that is busy, down or restricted. */
class ServerFaultsTest {
  /** The commands that the workloads send, and no other: not PING, CLIENT, INFO or EVAL. */
  private static final String NARROW_RIGHTS =
      "~app:* &* +select +get +set +hincrby +watch +unwatch +multi +exec"
          + " +discard +blpop +subscribe +psubscribe +unsubscribe +punsubscribe +publish +xread"
          + " +xreadgroup +hmset +hset +hgetall +sadd +srem +append +expire +pexpire +del";

  private static final String RENAMED =
      """
      rename-command PING ""
      rename-command CLIENT ""
      rename-command COMMAND ""
      rename-command CONFIG ""
      rename-command INFO ""
      rename-command ROLE ""
      rename-command EVAL ""
      rename-command GETRANGE SLICE
      """;

  @Test
  void aStall() {
    on("a stall").compare((site, timeline) -> stall(site.server(), timeline, ofSeconds(5)));
  }

  @Test
  void aFreezeWithinTheTimeout() {
    on("a freeze within the timeout")
        .withTimeout(ofSeconds(10))
        .compare((site, timeline) -> freeze(site.server(), timeline, ofSeconds(6)));
  }

  @Test
  void aRestart() {
    on("a restart")
        .compare((site, timeline) -> {
          timeline.cut(site.server()::kill);
          sleep(ofSeconds(4));
          site.server().restart();
          sleep(ofSeconds(2));
        });
  }

  @Test
  void pausesOfAllClients() {
    on("CLIENT PAUSE ALL")
        .compare((site, timeline) ->
            timeline.silence(() -> pauseClients(site.server(), "ALL", ofSeconds(4))));
  }

  @Test
  void aPauseOfWrites() {
    on("CLIENT PAUSE WRITE")
        .compare((site, timeline) ->
            timeline.writePause(() -> pauseClients(site.server(), "WRITE", ofSeconds(4))));
  }

  /** Writes fail on both sides. That is no reason for a read or a subscriber to suffer. */
  @Test
  void writesThatAreRefusedForAWhile() {
    on("refused writes")
        .compare((site, timeline) -> {
          RedisServer server = site.server();
          server.command("CONFIG", "SET", "maxmemory", "1");
          sleep(ofSeconds(1));
          server.command("CONFIG", "SET", "maxmemory", "0");
          sleep(ofSeconds(1));
          try (var nobody = ReservedPort.reserve()) {
            String port = Integer.toString(nobody.number());
            // The server hangs up on the clients that are blocked.
            timeline.cut(() -> server.command("REPLICAOF", server.host(), port));
            sleep(ofSeconds(3));
            server.command("REPLICAOF", "NO", "ONE");
          }
        });
  }

  @Test
  void aNarrowAcl() {
    Scenario.on("a narrow ACL", () -> Server.start(NARROW_RIGHTS, ""))
        .withTimeout(ofSeconds(10))
        .compare((site, timeline) -> {
          timeline.writePause(() -> pauseClients(site.server(), "WRITE", ofSeconds(4)));
          sleep(ofSeconds(1));
          killClients(site.server(), timeline);
        });
  }

  @Test
  void renamedCommands() {
    Scenario.on("renamed commands", () -> Server.start(RENAMED))
        .with(Workloads.renamedReads("SLICE"))
        .withTimeout(ofSeconds(10))
        .compare((site, timeline) -> stall(site.server(), timeline, ofSeconds(4)));
  }

  @Test
  void aLimitOnOutputBuffers() {
    Scenario.on("an output limit", () -> Server.start("client-output-buffer-limit normal 2mb 0 0"))
        .with(Workloads.hugeReads(16, 500_000))
        .compare((_, timeline) -> timeline.possibleCut(() -> sleep(ofSeconds(1))));
  }

  @Test
  void moreListenersThanConnections() {
    Workload[] listeners =
        IntStream.range(0, 9)
            .mapToObj(n -> Workloads.streamListener("stream-" + n))
            .toArray(Workload[]::new);
    on("more listeners than connections")
        .whereStockMayStarve()
        .withOnly(listeners)
        .with(Workloads.consumer("workers", 12), Workloads.reads(), Workloads.transactions())
        .compare((_, _) -> sleep(ofSeconds(2)));
  }

  private static Scenario<Server> on(String name) {
    return Scenario.on(name, () -> Server.start(""));
  }
}
