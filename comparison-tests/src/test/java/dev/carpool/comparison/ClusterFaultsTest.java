package dev.carpool.comparison;

import static dev.carpool.comparison.Faults.killClients;
import static dev.carpool.comparison.Faults.stall;
import static dev.carpool.comparison.run.Timeline.sleep;
import static java.time.Duration.ofSeconds;

import dev.carpool.comparison.run.Deployment.Cluster;
import dev.carpool.comparison.run.Scenario;
import dev.carpool.testing.RedisCluster;
import dev.carpool.testing.RedisServer;
import org.junit.jupiter.api.Test;

class ClusterFaultsTest {
  @Test
  void aStallOfOnePrimaryAndAResetOfAll() {
    Scenario.on("Cluster: a stall and a reset", () -> Cluster.start(ofSeconds(15)))
        .compare((site, timeline) -> {
          stall(site.busiestPrimary(), timeline, ofSeconds(4));
          sleep(ofSeconds(2));
          site.cluster().nodes().forEach(node -> killClients(node, timeline));
        });
  }

  @Test
  void aCrashOfOnePrimary() {
    Scenario.on("Cluster: a crash", () -> Cluster.start(ofSeconds(2)))
        .compare((site, timeline) -> {
          timeline.crash(site.busiestPrimary()::kill);
          site.cluster().awaitReady();
        });
  }

  /** For its first two seconds, a restarted primary calls the cluster down. */
  @Test
  void aRestartOfOnePrimary() {
    Scenario.on(
            "Cluster: a restart",
            () -> Cluster.start(ofSeconds(15), "--appendonly", "yes", "--appendfsync", "no"))
        .compare((site, timeline) -> {
          RedisServer primary = site.busiestPrimary();
          timeline.cut(primary::kill);
          sleep(ofSeconds(3));
          primary.restart();
          sleep(ofSeconds(3));
        });
  }

  @Test
  void aPlannedFailoverAndAMovedSlot() {
    Scenario.on("Cluster: planned moves", () -> Cluster.start(ofSeconds(15)))
        .compare((site, timeline) -> {
          RedisCluster cluster = site.cluster();
          RedisServer other = cluster.primaries().getLast();
          // The old primary hangs up on the clients that are blocked.
          timeline.cut(() -> cluster.promote(cluster.replicasOf(site.busiestPrimary()).getFirst()));
          sleep(ofSeconds(1));
          cluster.migrate(site.busiestSlot(), other);
        });
  }
}
