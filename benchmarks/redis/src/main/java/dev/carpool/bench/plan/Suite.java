package dev.carpool.bench.plan;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Cells that are reported together. Each is run by Carpool, by the stock that it replaces, and by
 * any other peer that comes near being the fastest there.
 *
 * @param weighs whether the live heap is measured too
 */
public record Suite(String name, List<Field> fields, boolean weighs) {

  /**
   * A cell, and who runs it.
   *
   * @param entries contenders, as {@link Contender#of} reads them
   */
  public record Field(Cell cell, List<String> entries) {}

  private static final String CLIENTS = "jedis-client carpool-client";
  private static final String JEDIS = "jedis-pool jedis-client carpool-pool carpool-client";
  private static final String AND_WIDE = "jedis-pool-wide " + JEDIS;
  private static final String AND_LETTUCE = "lettuce-tuned " + JEDIS;
  private static final String AND_BOTH = "jedis-pool-wide lettuce-tuned " + JEDIS;
  private static final String SHARED = "lettuce carpool-lettuce";
  private static final String POOLED = "lettuce-pool carpool-lettuce-pool";
  private static final String LETTUCE = "lettuce-tuned " + SHARED + " " + POOLED;
  private static final String ON_JEDIS = "template-jedis carpool-template-jedis";
  private static final String ON_LETTUCE = "template-lettuce carpool-template-lettuce";
  private static final String SPRING = ON_JEDIS + " " + ON_LETTUCE;
  private static final String EVERY_WAY = String.join(" ", JEDIS, SHARED, SPRING);

  private static final String VALUES = "mixed:16/64 mixed:4k/64 mixed:256k/16 mixed:16m/2";
  private static final String SHAPES =
      VALUES + " 37+501v mget/32 hgetall/32 script/64 held/4 pubsub/1 pubsub/64 queue/64";
  private static final String PIPELINES = "pipeline:10/64 pipeline:1000/4";

  public static final List<Suite> ALL =
      List.of(
          suite("main", by("redisson glide lettuce " + AND_BOTH, "1 4 8 64 200 1000v")),
          suite(
              "callers",
              by(JEDIS, "3"),
              by(AND_WIDE, "13 16"),
              by(AND_BOTH, "32 129"),
              by(AND_LETTUCE, "7v 37+501v")),
          suite(
              "values",
              by(AND_BOTH, "mixed:16/64 mixed:4k/64"),
              by(AND_WIDE, "mixed:256k/16 mixed:16m/2")),
          suite(
              "commands",
              by(AND_WIDE, "mget/32 hgetall/32 watch/4 watch/64 held/4"),
              by(AND_BOTH, "held/64 script/64")),
          suite("messaging", by(JEDIS, "pubsub/1"), by(AND_BOTH, "pubsub/64 queue/64")),
          suite("pipelines", by(AND_WIDE, "pipeline:10/1 " + PIPELINES)),
          suite("tls", by(AND_WIDE, "4@tls 64@tls"), by(AND_LETTUCE, "1000v@tls")),
          suite("far", by(JEDIS, "1@far 8@far"), by(AND_LETTUCE, "200@far")),
          suite("load", by(JEDIS, "64,10% 64,50% 64,90%")),
          suite(
              "ceiling",
              by(
                  "redis-benchmark carpool-pool carpool-client",
                  "get/64 get/1000v pipeline:1000/1")),
          suite(
              "sentinel",
              by(JEDIS, "4@sentinel"),
              by(AND_BOTH, "64@sentinel"),
              by(AND_LETTUCE, "200@sentinel 1000v@sentinel"),
              by(JEDIS, "watch/16@sentinel pipeline/4@sentinel queue/64@sentinel")),
          suite(
              "cluster",
              by(CLIENTS, "1@cluster 8@cluster"),
              by("lettuce-tuned " + CLIENTS, "200@cluster 1000v@cluster"),
              by(CLIENTS, "mixed:256k/16@cluster mget/32@cluster script/64@cluster"),
              by(CLIENTS, "pipeline/4@cluster queue/64@cluster")),
          suite(
              "lettuce",
              by(LETTUCE, "1 8 64 1000v"),
              // The set-ups with a shared connection take these to their pools as well.
              by(POOLED, "watch/16 pipeline/4"),
              by(LETTUCE, "200@far 64@cluster")),
          suite(
              "lettuce-shapes",
              by(LETTUCE, SHAPES),
              by(POOLED, PIPELINES),
              by(SHARED, "64,50%"),
              by(LETTUCE, "64@tls 64@sentinel")),
          suite("spring", by(SPRING, "1 8 64 1000v watch/16 pipeline/4 200@far 64@cluster")),
          suite(
              "spring-shapes", by(SPRING, SHAPES + " " + PIPELINES + " 64,50% 64@tls 64@sentinel")),
          suite("meters", by("carpool-pool carpool-metered", "4 64 1000v")),
          suite(
                  "scale",
                  by(EVERY_WAY, "1000v 10000v"),
                  by(ON_LETTUCE, "pipeline:10000/1"),
                  by(EVERY_WAY, "pipeline:100000/1"),
                  by(String.join(" ", JEDIS, SHARED, ON_JEDIS), "pipeline:1000000/1"))
              .weighing(),
          // Last, since it ends its contenders' JVMs, which would have to warm up again.
          suite("start", by(JEDIS + " " + SHARED, "start/1")));

  /** The suites named, then one called "custom" with the cells that were named one by one. */
  public static List<Suite> select(List<String> names) {
    List<Suite> suites = new ArrayList<>();
    List<Field> custom = new ArrayList<>();
    for (String name : names) {
      List<Suite> named =
          ALL.stream()
              .filter(suite -> name.equalsIgnoreCase("all") || name.equalsIgnoreCase(suite.name))
              .toList();
      suites.addAll(named);
      if (named.isEmpty()) {
        custom.add(new Field(Cell.parse(name), words(AND_BOTH)));
      }
    }
    if (!custom.isEmpty()) {
      suites.add(new Suite("custom", custom, false));
    }
    return suites;
  }

  private Suite weighing() {
    return new Suite(name, fields, true);
  }

  private static Suite suite(String name, Field[]... groups) {
    return new Suite(name, Arrays.stream(groups).flatMap(Arrays::stream).toList(), false);
  }

  private static Field[] by(String entries, String cells) {
    return words(cells).stream()
        .map(cell -> new Field(Cell.parse(cell), words(entries)))
        .toArray(Field[]::new);
  }

  private static List<String> words(String text) {
    return Arrays.asList(text.split(" "));
  }
}
