package dev.carpool.bench.plan;

import static dev.carpool.bench.load.Metric.CLIENT_CPU;
import static dev.carpool.bench.load.Metric.FIRST_COMMAND;
import static dev.carpool.bench.load.Metric.HEAP;
import static dev.carpool.bench.load.Metric.P50;
import static dev.carpool.bench.load.Metric.P99;
import static dev.carpool.bench.load.Metric.SERVER_CPU;
import static dev.carpool.bench.load.Metric.THROUGHPUT;

import dev.carpool.bench.load.Callers;
import dev.carpool.bench.load.Metric;
import dev.carpool.bench.load.Workload;
import java.util.ArrayList;
import java.util.List;

/**
 * A target: a contender's figure over a reference's must reach {@code factor} for throughput, and
 * stay within it for a cost.
 *
 * @param reference a contender's name, or one of the constants here
 */
public record Goal(Metric metric, double factor, String reference) {

  /** The set-up that the contender replaces. */
  public static final String STOCK = "stock";

  /** The contender itself, with a tenth of the callers or of the pipeline. */
  public static final String TENTH = "tenth";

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
    if (contender.replaces() == null) {
      return List.of();
    }
    if (cell.workload() == Workload.START) {
      return List.of(new Goal(FIRST_COMMAND, 1 / NO_SLOWER, STOCK));
    }
    if (cell.openLoop()) {
      return List.of(new Goal(P99, 1, STOCK), new Goal(CLIENT_CPU, 1.2, STOCK));
    }
    List<Goal> goals = new ArrayList<>(List.of(faster(NO_SLOWER, STOCK)));
    if (cell.smallCommands()) {
      boolean jedis = contender == Contender.CARPOOL_POOL || contender == Contender.CARPOOL_CLIENT;
      goals.addAll(jedis ? throughJedis(cell) : throughOthers(contender, cell));
    }
    goals.add(faster(NO_SLOWER, TENTH));
    goals.add(new Goal(HEAP, 10 / NO_SLOWER, TENTH));
    return List.copyOf(goals);
  }

  private static List<Goal> throughOthers(Contender contender, Cell cell) {
    List<Callers> promised = List.of(new Callers(64, 0), new Callers(0, 1000));
    if (cell.site() != Site.LOCAL || !promised.contains(cell.callers())) {
      return List.of();
    }
    return switch (contender) {
      case CARPOOL_LETTUCE -> List.of(faster(2, STOCK));
      case CARPOOL_TEMPLATE_JEDIS ->
          List.of(faster(3, STOCK), faster(3, Contender.TEMPLATE_LETTUCE.id()));
      case CARPOOL_TEMPLATE_LETTUCE -> List.of(faster(1.8, STOCK));
      default -> List.of();
    };
  }

  /** Where two factors stand on one ratio, the first is the requirement and the second the aim. */
  private static List<Goal> throughJedis(Cell cell) {
    if (cell.site() == Site.FAR) {
      return cell.callers().platform() == 200
          ? List.of(
              faster(10, Contender.JEDIS_POOL.id()),
              faster(1, Contender.LETTUCE_TUNED.id()),
              new Goal(P50, 1.3, ROUND_TRIP))
          : List.of();
    }
    int callers = cell.callers().count();
    boolean manyVirtual = cell.callers().virtual() >= 1000;
    boolean onePlainServer = cell.site() == Site.LOCAL || cell.site() == Site.SENTINEL;
    List<Goal> goals = new ArrayList<>();
    if (callers <= 8) {
      goals.add(faster(NO_SLOWER, BEST_PEER));
    } else if (cell.site() == Site.CLUSTER && callers >= 200) {
      goals.add(faster(manyVirtual ? 3 : 2, BEST_PEER));
    } else if (onePlainServer && manyVirtual) {
      goals.add(faster(5, BEST_PEER));
    } else if (onePlainServer && callers >= 64) {
      goals.add(new Goal(P99, 1, BEST_PEER));
      goals.add(new Goal(SERVER_CPU, 0.25, Contender.JEDIS_POOL.id()));
      goals.add(faster(3, BEST_PEER));
    }
    if (callers >= 128) {
      goals.add(faster(manyVirtual ? 8 : 4, BEST_PEER));
    } else if (callers >= 16 && callers < 64) {
      goals.add(faster(1.5, BEST_PEER));
    }
    return goals;
  }

  private static Goal faster(double factor, String reference) {
    return new Goal(THROUGHPUT, factor, reference);
  }
}
