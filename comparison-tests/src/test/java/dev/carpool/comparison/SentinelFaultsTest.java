package dev.carpool.comparison;

import static dev.carpool.comparison.Faults.killClients;
import static dev.carpool.comparison.Faults.stall;
import static dev.carpool.comparison.run.Timeline.sleep;
import static java.time.Duration.ofSeconds;

import dev.carpool.comparison.run.Deployment.Sentinel;
import dev.carpool.comparison.run.Scenario;
import dev.carpool.testing.RedisServer;
import org.junit.jupiter.api.Test;

class SentinelFaultsTest {
  @Test
  void aStallAndAResetOfThePrimary() {
    Scenario.on("Sentinel: a stall and a reset", () -> Sentinel.start(ofSeconds(20)))
        .withTimeout(ofSeconds(10))
        .compare((site, timeline) -> {
          RedisServer primary = site.group().primary();
          stall(primary, timeline, ofSeconds(4));
          sleep(ofSeconds(2));
          killClients(primary, timeline);
        });
  }

  @Test
  void aCrashOfThePrimary() {
    Scenario.on("Sentinel: a crash", () -> Sentinel.start(ofSeconds(3)))
        .compare((site, timeline) -> {
          RedisServer primary = site.group().primary();
          site.failOver(() -> {
            timeline.crash(primary::kill);
            site.group().awaitPrimaryOtherThan(primary);
          });
          sleep(ofSeconds(2));
        });
  }

  @Test
  void aPlannedFailover() {
    Scenario.on("Sentinel: a planned failover", () -> Sentinel.start(ofSeconds(20)))
        .compare(
            (site, timeline) -> timeline.failover(() -> site.failOver(site.group()::failover)));
  }
}
