package dev.carpool.bench.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.bench.load.Metric;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ResultsTest {
  private final Outcome outcome =
      new Outcome(
          "200",
          null,
          Map.of(
              "jedis-pool", turns(900, 50, 10, 60),
              "lettuce", turns(400, 90, 110),
              "redis-benchmark", turns(1, 700),
              "carpool-pool", turns(500, 9000, 350, 340)),
          Map.of("glide", "Wrong reply"));
  private final Results results = new Results("example", "A & <B>", List.of(outcome));

  @Test
  void judgesRatiosOfMediansAgainstTheFastestPeer() {
    assertThat(results.markdown())
        .contains("≥ 0.95× stock: met (7)")
        .contains("≥ 3× best peer: met (3.5)")
        .contains("≥ 4× best peer: **MISSED** (3.5)")
        .contains("p99 ≤ 1× best peer: **MISSED** (1.25)")
        .doesNotContain("server CPU");
  }

  @Test
  void theSummaryHasCarpoolsRowsAndEachMissedRatioOnce() {
    var contenders = new LinkedHashMap<String, List<Map<Metric, Double>>>();
    contenders.put("jedis-pool", turns(1, 50));
    contenders.put("lettuce", turns(1, 100));
    contenders.put("carpool-pool", turns(1, 400));
    contenders.put("carpool-client", turns(1, 600));

    assertThat(summary(new Outcome("1000v", null, contenders, Map.of())))
        .contains(
            """
            | Cell | Best peer | its commands/s | Carpool | commands/s | ± % | × best peer | × stock | Targets missed |
            | --- | --- | --: | --- | --: | --: | --: | --: | --- |
            | `1000v` | lettuce | 100 | pool | 400 | 0 | 4 | 8 | ≥ 5×, 8× best peer (4) |
            |   |   |   | client | 600 | 0 | 6 |   | ≥ 8× best peer (6) |
            """);
  }

  @Test
  void judgesGrowthAgainstATenthOfTheWork() {
    String summary =
        summary(
            weighed("pipeline:10/1", 100, 1),
            weighed("pipeline:100/1", 100, 10),
            weighed("pipeline:1000/1", 50, 200),
            weighed("pipeline:1000/10", 50, 3000));

    assertThat(summary.lines().filter(line -> line.contains("× tenth (")))
        .satisfiesExactly(
            longer -> assertThat(longer).contains("≥ 0.95× tenth (0.5); heap ≤ 10.5× tenth (20)"),
            wider -> assertThat(wider).contains("| heap ≤ 10.5× tenth (15) |"));
  }

  @Test
  void reportsAContenderThatFailed() {
    assertThat(results.anyFailed()).isTrue();
    assertThat(results.markdown()).contains("**FAILED**: glide in 200: Wrong reply");
  }

  @Test
  void comesBackFromItsFileUnchanged(@TempDir Path directory) throws IOException {
    results.write(directory);

    assertThat(Results.read(directory.resolve("example.json"))).isEqualTo(results);
  }

  @Test
  void drawsWellFormedSvg(@TempDir Path directory) throws Exception {
    results.write(directory);

    var parser = DocumentBuilderFactory.newInstance().newDocumentBuilder();
    assertThat(
            parser
                .parse(directory.resolve("example.svg").toFile())
                .getDocumentElement()
                .getTextContent())
        .contains("A & <B>", "200 threads", "350 (3.50×)");
  }

  private static String summary(Outcome... outcomes) {
    return new Results("example", "", List.of(outcomes)).summary();
  }

  private static Outcome weighed(String cell, double throughput, double heap) {
    var turns = List.of(Map.of(Metric.THROUGHPUT, throughput, Metric.HEAP, heap));
    return new Outcome(cell, null, Map.of("carpool-pool", turns), Map.of());
  }

  private static List<Map<Metric, Double>> turns(double p99, double... throughputs) {
    return Arrays.stream(throughputs)
        .mapToObj(throughput -> Map.of(Metric.THROUGHPUT, throughput, Metric.P99, p99))
        .toList();
  }
}
