package dev.carpool.bench.plan;

import static dev.carpool.bench.load.Metric.CLIENT_CPU;
import static dev.carpool.bench.load.Metric.P50;
import static dev.carpool.bench.load.Metric.P99;
import static dev.carpool.bench.load.Metric.SERVER_CPU;
import static dev.carpool.bench.load.Metric.THROUGHPUT;

import dev.carpool.bench.load.Metric;
import dev.carpool.bench.load.Workload;
import java.util.ArrayList;
import java.util.List;

/**
 * A target: a contender's figure over a reference's must reach {@code factor} for throughput, and
 * stay within it for a cost.
 *
 * @param reference a contender's name, {@link #BEST_PEER} or {@link #ROUND_TRIP}
 */
public record Goal(Metric metric, double factor, String reference) {

  /** The peer with the highest throughput among those that ran. */
  public static final String BEST_PEER = "best peer";

  /** A lone PING's median time on the cell's site. */
  public static final String ROUND_TRIP = "round trip";

  private static final double NO_SLOWER = 0.95;

  public boolean isMetBy(double ratio) {
    return metric == THROUGHPUT ? ratio >= factor : ratio <= factor;
  }

  /** Every target that applies; none for a peer. */
  public static List<Goal> of(Contender contender, Cell cell) {
    Contender stock = contender.replaces();
    if (stock == null || cell.workload() == Workload.START) {
      return List.of();
    }
    if (cell.openLoop()) {
      return List.of(new Goal(P99, 1, stock.id()), new Goal(CLIENT_CPU, 1.2, stock.id()));
    }
    List<Goal> goals = new ArrayList<>(List.of(faster(NO_SLOWER, stock.id())));
    if (cell.smallCommands()) {
      goals.addAll(speedUps(contender, cell));
    }
    return goals;
  }

  private static List<Goal> speedUps(Contender contender, Cell cell) {
    if (contender == Contender.CARPOOL_POOL || contender == Contender.CARPOOL_CLIENT) {
      return throughJedis(cell);
    }
    if (cell.site() != Site.LOCAL || cell.callers().count() < 64) {
      return List.of();
    }
    return switch (contender) {
      case CARPOOL_LETTUCE -> List.of(faster(2, Contender.LETTUCE.id()));
      case CARPOOL_TEMPLATE_JEDIS ->
          List.of(
              faster(3, Contender.TEMPLATE_JEDIS.id()), faster(3, Contender.TEMPLATE_LETTUCE.id()));
      case CARPOOL_TEMPLATE_LETTUCE -> List.of(faster(1.8, Contender.TEMPLATE_LETTUCE.id()));
      default -> List.of();
    };
  }

  private static List<Goal> throughJedis(Cell cell) {
    int callers = cell.callers().count();
    boolean manyVirtual = cell.callers().virtual() >= 1000;
    if (cell.site() == Site.TLS) {
      return List.of();
    }
    if (cell.site() == Site.FAR) {
      return cell.callers().platform() == 200
          ? List.of(
              faster(10, Contender.JEDIS_POOL.id()),
              faster(1, Contender.LETTUCE.id()),
              new Goal(P50, 1.3, ROUND_TRIP))
          : List.of();
    }
    if (callers <= 8) {
      return List.of(faster(NO_SLOWER, BEST_PEER));
    }
    if (cell.site() == Site.CLUSTER) {
      return callers >= 200 ? List.of(faster(manyVirtual ? 3 : 2, BEST_PEER)) : List.of();
    }
    // Where two factors stand together, the first is the requirement and the second the aim.
    if (manyVirtual) {
      return List.of(faster(5, BEST_PEER), faster(8, BEST_PEER));
    }
    if (callers < 64) {
      return callers >= 16 ? List.of(faster(1.5, BEST_PEER)) : List.of();
    }
    List<Goal> goals = new ArrayList<>(List.of(faster(3, BEST_PEER)));
    if (callers >= 128) {
      goals.add(faster(4, BEST_PEER));
    }
    goals.add(new Goal(P99, 1, BEST_PEER));
    goals.add(new Goal(SERVER_CPU, 0.25, Contender.JEDIS_POOL.id()));
    return goals;
  }

  private static Goal faster(double factor, String reference) {
    return new Goal(THROUGHPUT, factor, reference);
  }
}
