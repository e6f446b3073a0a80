package dev.carpool.comparison;

import static dev.carpool.comparison.run.Timeline.sleep;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

import dev.carpool.comparison.run.Deployment.Link;
import dev.carpool.comparison.run.Scenario;
import dev.carpool.comparison.run.Workloads;
import dev.carpool.testing.FaultProxy;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** A healthy server behind a link that breaks, or is slow or long. */
class LinkFaultsTest {
  @Test
  void resets() {
    Scenario.on("resets", Link::start)
        .compare((site, timeline) -> {
          timeline.cut(site.proxy()::resetAll);
          sleep(ofSeconds(2));
          // With replies on their way.
          site.proxy().delay(ofMillis(400));
          sleep(ofMillis(600));
          site.proxy().heal();
          timeline.cut(site.proxy()::cutAll);
        });
  }

  @Test
  void aSlowLink() {
    Scenario.on("a slow link", () -> link(proxy -> proxy.throttle(1_000_000)))
        .with(Workloads.hugeReads(1, 5_000_000), Workloads.hugeWrite(1_000_000))
        .compare((_, _) -> sleep(ofSeconds(4)));
  }

  @Test
  void burstsOverALongLink() {
    Scenario.on("bursts over a long link", () -> link(proxy -> proxy.delay(ofMillis(100))))
        .with(Workloads.burstOfPipelines(100, 5), Workloads.burstOfTransactions(50))
        .compare((_, _) -> sleep(ofSeconds(2)));
  }

  @Test
  void aStartOverAVeryLongLink() {
    Scenario.on("a start over a very long link", () -> link(proxy -> proxy.delay(ofMillis(800))))
        .withOnly(
            Workloads.reads(),
            Workloads.largeWrites(),
            Workloads.subscriber(),
            Workloads.streamListener("stream"),
            Workloads.burstOfTransactions(2))
        .compare((_, _) -> {});
  }

  private static Link link(Consumer<FaultProxy> condition) {
    Link link = Link.start();
    condition.accept(link.proxy());
    return link;
  }
}
