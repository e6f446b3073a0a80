package dev.carpool.bench.load;

/** A figure that a turn yields. Latencies are per operation, costs per Redis command. */
public enum Metric {
  THROUGHPUT("commands/s", ""),
  P50("p50", "µs"),
  P99("p99", "µs"),
  P999("p99.9", "µs"),
  CLIENT_CPU("client CPU", "µs"),
  ALLOCATED("bytes", ""),
  /** The most that was live under load, over what stays live once the client is closed. */
  HEAP("heap", "MB"),
  SERVER_CPU("server CPU", "µs"),
  FIRST_COMMAND("first command", "ms"),
  IDLE_CPU("idle CPU", "µs/s"),
  THREADS("threads", ""),
  SOCKETS("sockets", ""),
  /** The share of the turn during which a JIT compiler was at work. */
  COMPILING("JIT", "%");

  private final String label;
  private final String unit;

  Metric(String label, String unit) {
    this.label = label;
    this.unit = unit;
  }

  public String label() {
    return label;
  }

  public String heading() {
    return (label + " " + unit).strip();
  }
}
