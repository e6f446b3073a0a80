package dev.carpool.cli.internal.doctor;

import dev.carpool.cli.internal.output.Text;
import dev.carpool.cli.internal.server.Finding;
import java.util.Arrays;

/** Percentiles of the time that PING takes. */
record RoundTrips(
    int samples, double p50Millis, double p90Millis, double p99Millis, double maxMillis) {
  private static final double FAR_MILLIS = 10;
  private static final double STALL_MILLIS = 100;

  static RoundTrips of(long[] nanos) {
    long[] sorted = Arrays.stream(nanos).sorted().toArray();
    return new RoundTrips(
        sorted.length,
        millisAt(sorted, 50),
        millisAt(sorted, 90),
        millisAt(sorted, 99),
        millisAt(sorted, 100));
  }

  private static double millisAt(long[] sorted, int percentile) {
    return sorted[(sorted.length * percentile + 99) / 100 - 1] / 1e6;
  }

  Finding finding() {
    String detail =
        "p50 %s, p90 %s, p99 %s, max %s over %s PINGs"
            .formatted(
                Text.millis(p50Millis),
                Text.millis(p90Millis),
                Text.millis(p99Millis),
                Text.millis(maxMillis),
                samples);
    if (p50Millis > FAR_MILLIS) {
      return Finding.warn(
          "latency",
          detail,
          "Move the application nearer the server, or size the pool for it: carpool size --qps N"
              + " --latency "
              + Text.millis(p50Millis));
    }
    return maxMillis > STALL_MILLIS
        ? Finding.warn(
            "latency", detail, "Something stalls the server: see SLOWLOG GET and LATENCY DOCTOR.")
        : Finding.ok("latency", detail);
  }
}
