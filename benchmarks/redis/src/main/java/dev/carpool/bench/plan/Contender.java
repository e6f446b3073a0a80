package dev.carpool.bench.plan;

import dev.carpool.bench.driver.Driver;
import dev.carpool.bench.driver.Endpoint;
import dev.carpool.bench.driver.GlideDriver;
import dev.carpool.bench.driver.JedisDrivers;
import dev.carpool.bench.driver.LettuceDrivers;
import dev.carpool.bench.driver.MeteredDriver;
import dev.carpool.bench.driver.RedissonDriver;
import dev.carpool.bench.driver.TemplateDriver;
import dev.carpool.bench.load.Callers;
import dev.carpool.bench.load.Workload;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A client library in one set-up. */
public enum Contender {
  JEDIS_POOL(null),
  JEDIS_POOL_WIDE(null),
  JEDIS_CLIENT(null),
  LETTUCE(null),
  LETTUCE_TUNED(null),
  LETTUCE_POOL(null),
  REDISSON(null),
  GLIDE(null),
  TEMPLATE_JEDIS(null),
  TEMPLATE_LETTUCE(null),
  /** No peer but the ceiling: a C program that pipelines as deep as there are callers. */
  REDIS_BENCHMARK(null),
  CARPOOL_POOL(JEDIS_POOL),
  CARPOOL_CLIENT(JEDIS_CLIENT),
  CARPOOL_METERED(CARPOOL_POOL),
  CARPOOL_LETTUCE(LETTUCE),
  CARPOOL_LETTUCE_POOL(LETTUCE_POOL),
  CARPOOL_TEMPLATE_JEDIS(TEMPLATE_JEDIS),
  CARPOOL_TEMPLATE_LETTUCE(TEMPLATE_LETTUCE);

  private static final int STOCK_SOCKETS = 8;
  private static final int MOST_SOCKETS_FOR_VIRTUAL_THREADS = 64;

  private final @Nullable Contender replaces;

  Contender(@Nullable Contender replaces) {
    this.replaces = replaces;
  }

  /** Finds the contender of an entry, which is an {@link #id()} and any {@code +FLAG}s. */
  public static Contender of(String entry) {
    String id = entry.split("\\+", 2)[0].strip();
    List<String> ids = Arrays.stream(values()).map(Contender::id).toList();
    return Arrays.stream(values())
        .filter(contender -> contender.id().equalsIgnoreCase(id))
        .findAny()
        .orElseThrow(() -> new IllegalArgumentException("'" + id + "' is not in " + ids));
  }

  /** The JVM flags of an entry: each {@code +-} starts one. */
  public static List<String> flags(String entry) {
    return Arrays.stream(entry.split("\\+(?=-)")).skip(1).toList();
  }

  public String id() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** What a user ran before this; null unless it is a set-up of Carpool. */
  public @Nullable Contender replaces() {
    return replaces;
  }

  public boolean isPeer() {
    return replaces == null && this != REDIS_BENCHMARK;
  }

  /** Whether it can run the cell, and would differ there from the other set-ups. */
  public boolean enters(Cell cell) {
    Workload workload = cell.workload();
    boolean cluster = cell.site() == Site.CLUSTER;
    if (cluster && workload == Workload.WATCH) {
      return false;
    }
    return switch (this) {
      case JEDIS_POOL, CARPOOL_POOL -> !cluster;
      case JEDIS_POOL_WIDE -> !cluster && socketEach(cell.callers()) > STOCK_SOCKETS;
      case CARPOOL_METERED -> !cluster && workload.isGetAndSet();
      case REDISSON, GLIDE ->
          workload.isGetAndSet() && (cell.site() == Site.LOCAL || cell.site() == Site.FAR);
      case REDIS_BENCHMARK ->
          cell.site() == Site.LOCAL
              && !cell.openLoop()
              && (workload == Workload.GET || workload == Workload.PIPELINE);
      default -> true;
    };
  }

  /** Builds the client as its users would. */
  public Driver open(Endpoint endpoint, Cell cell) {
    return switch (this) {
      case JEDIS_POOL -> JedisDrivers.stockPool(endpoint, STOCK_SOCKETS);
      case JEDIS_POOL_WIDE ->
          JedisDrivers.stockPool(
              endpoint, socketEach(cell.callers()) + cell.workload().listeners());
      case JEDIS_CLIENT -> JedisDrivers.stockClient(endpoint);
      case LETTUCE -> LettuceDrivers.stock(endpoint, true);
      case LETTUCE_TUNED -> LettuceDrivers.tuned(endpoint);
      case LETTUCE_POOL -> LettuceDrivers.stock(endpoint, false);
      case REDISSON -> new RedissonDriver(endpoint);
      case GLIDE -> new GlideDriver(endpoint, cell.callers().count());
      case TEMPLATE_JEDIS -> new TemplateDriver(endpoint, "jedis", false);
      case TEMPLATE_LETTUCE -> new TemplateDriver(endpoint, "lettuce", false);
      case REDIS_BENCHMARK -> throw new IllegalStateException(id() + " is not a Java client");
      case CARPOOL_POOL -> JedisDrivers.carpoolPool(endpoint);
      case CARPOOL_CLIENT -> JedisDrivers.carpoolClient(endpoint);
      case CARPOOL_METERED -> new MeteredDriver(JedisDrivers.carpoolPool(endpoint));
      case CARPOOL_LETTUCE -> LettuceDrivers.carpool(endpoint, true);
      case CARPOOL_LETTUCE_POOL -> LettuceDrivers.carpool(endpoint, false);
      case CARPOOL_TEMPLATE_JEDIS -> new TemplateDriver(endpoint, "jedis", true);
      case CARPOOL_TEMPLATE_LETTUCE -> new TemplateDriver(endpoint, "lettuce", true);
    };
  }

  private static int socketEach(Callers callers) {
    return callers.platform() + Math.min(callers.virtual(), MOST_SOCKETS_FOR_VIRTUAL_THREADS);
  }
}
