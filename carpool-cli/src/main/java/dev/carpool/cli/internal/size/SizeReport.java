package dev.carpool.cli.internal.size;

import dev.carpool.Sizing;
import dev.carpool.cli.internal.output.Report;
import dev.carpool.cli.internal.output.Text;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The sizes for one load. It is a failure if neither kind of pool fits the server. */
record SizeReport(
    int qps,
    double latencyMillis,
    int connections,
    int instances,
    int maxclients,
    Plan classic,
    Plan batching,
    @Nullable String error)
    implements Report {

  /** One kind of pool; {@code sockets} counts all instances. */
  record Plan(int maxTotal, long sockets, boolean fits, String settings) {}

  static SizeReport of(int qps, Duration latency, Sizing sizing, int instances, int maxclients) {
    int classicSize = sizing.withHeadroom();
    long classicSockets = (long) instances * classicSize;
    var classic =
        new Plan(
            classicSize,
            classicSockets,
            classicSockets <= maxclients,
            "config.setMaxTotal(%s); config.setMaxIdle(%s);".formatted(classicSize, classicSize));

    // A batching pool opens one socket more when all the others are pinned.
    long batchingSockets = instances * (sizing.withBatching() + 1L);
    var batching =
        new Plan(
            sizing.withBatching(),
            batchingSockets,
            batchingSockets <= maxclients,
            "PoolConfig.builder().maxTotal(%s).build()".formatted(sizing.withBatching()));

    String error =
        classic.fits() || batching.fits()
            ? null
            : "Neither pool fits: raise maxclients to %s or more, or spread the load over more servers"
                .formatted(Math.min(classicSockets, batchingSockets));
    return new SizeReport(
        qps,
        latency.toNanos() / 1e6,
        sizing.minimum(),
        instances,
        maxclients,
        classic,
        batching,
        error);
  }

  @Override
  public String text() {
    String demand =
        "%s commands/s x %s = %s %s per instance, on average.\n\n"
            .formatted(
                Text.count(qps),
                Text.millis(latencyMillis),
                Text.count(connections),
                connections == 1 ? "connection" : "connections");
    String table =
        Text.row("", "Classic pool", "Batching")
            + Text.row("maxTotal", Text.count(classic.maxTotal()), Text.count(batching.maxTotal()))
            + Text.row(
                "Sockets from "
                    + Text.count(instances)
                    + (instances == 1 ? " instance" : " instances"),
                Text.count(classic.sockets()),
                Text.count(batching.sockets()))
            + Text.row("Fits maxclients " + Text.count(maxclients), fits(classic), fits(batching));
    return demand
        + table
        + """

        Carpool with batching. Add one to maxTotal for each subscription, blocking command,
        transaction or pipeline that runs at once. The sockets above count one spare per instance.
          %s

        A classic pool, with the headroom at which at most 1%% of commands wait:
          %s
        """
            .formatted(batching.settings(), classic.settings());
  }

  private static String fits(Plan plan) {
    return plan.fits() ? "yes" : "no";
  }
}
