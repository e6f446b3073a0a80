package dev.carpool.bench.plan;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Cells that are reported together, and who runs them.
 *
 * @param entries contenders, as {@link Contender#of} reads them
 */
public record Suite(String name, List<Cell> cells, List<String> entries) {

  private static final String STOCK_JEDIS = "jedis-pool jedis-client carpool-pool carpool-client";
  private static final String JEDIS =
      "jedis-pool jedis-pool-wide jedis-client lettuce carpool-pool carpool-client";
  private static final String EVERY_PEER =
      "jedis-pool jedis-pool-wide jedis-client lettuce lettuce-pool redisson glide"
          + " carpool-pool carpool-client";
  private static final String LETTUCE = "lettuce lettuce-pool carpool-lettuce carpool-lettuce-pool";
  private static final String SPRING =
      "template-jedis template-lettuce carpool-template-jedis carpool-template-lettuce";
  private static final String OTHER_SHAPES = "watch/16 pipeline/4 200@far 64@cluster";

  public static final List<Suite> ALL =
      List.of(
          suite("main", "1 4 8 64 200 1000v", EVERY_PEER),
          suite("callers", "3 13 16 32 129 7v 37+501v 10000v", JEDIS),
          suite("values", "mixed:16/64 mixed:4k/64 mixed:256k/16 mixed:16m/2", JEDIS),
          suite("commands", "mget/32 hgetall/32 script/64 held/4 held/64 watch/4 watch/64", JEDIS),
          suite("messaging", "pubsub/1 pubsub/64 queue/64", JEDIS),
          suite(
              "pipelines",
              "pipeline:10/1 pipeline:10/64 pipeline:1000/4 pipeline:100000/1 pipeline:1000000/1",
              JEDIS),
          suite("tls", "4@tls 64@tls 1000v@tls", JEDIS),
          suite("far", "1@far 8@far 200@far", JEDIS),
          suite("load", "64,10% 64,50% 64,90%", STOCK_JEDIS),
          suite("start", "start/1", STOCK_JEDIS),
          suite(
              "ceiling",
              "get/64 get/1000v pipeline:1000/1",
              "redis-benchmark carpool-pool carpool-client"),
          suite("sentinel", "4@sentinel 64@sentinel 200@sentinel 1000v@sentinel", JEDIS),
          suite("cluster", "1@cluster 8@cluster 200@cluster 1000v@cluster", JEDIS),
          suite("lettuce", "1 8 64 1000v " + OTHER_SHAPES, LETTUCE),
          suite("spring", "1 8 64 1000v " + OTHER_SHAPES, SPRING),
          suite("meters", "4 64 1000v", "carpool-pool carpool-metered"));

  /** The suites named, then one called "custom" with the cells that were named one by one. */
  public static List<Suite> select(List<String> names) {
    List<Suite> suites = new ArrayList<>();
    List<Cell> cells = new ArrayList<>();
    for (String name : names) {
      List<Suite> named =
          ALL.stream()
              .filter(suite -> name.equalsIgnoreCase("all") || name.equalsIgnoreCase(suite.name))
              .toList();
      suites.addAll(named);
      if (named.isEmpty()) {
        cells.add(Cell.parse(name));
      }
    }
    if (!cells.isEmpty()) {
      suites.add(new Suite("custom", cells, words(JEDIS)));
    }
    return suites;
  }

  private static Suite suite(String name, String cells, String entries) {
    return new Suite(name, words(cells).stream().map(Cell::parse).toList(), words(entries));
  }

  private static List<String> words(String text) {
    return Arrays.asList(text.split(" "));
  }
}
