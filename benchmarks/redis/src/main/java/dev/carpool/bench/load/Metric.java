package dev.carpool.bench.load;

/** A figure that a turn yields. Latencies are per operation, costs per Redis command. */
public enum Metric {
  THROUGHPUT("commands/s"),
  P50("p50 µs"),
  P99("p99 µs"),
  P999("p99.9 µs"),
  CLIENT_CPU("client CPU µs"),
  ALLOCATED("bytes"),
  SERVER_CPU("server CPU µs"),
  FIRST_COMMAND("first command ms"),
  IDLE_CPU("idle CPU µs/s"),
  THREADS("threads"),
  SOCKETS("sockets"),
  /** The share of the turn during which a JIT compiler was at work. */
  COMPILING("JIT %");

  private final String heading;

  Metric(String heading) {
    this.heading = heading;
  }

  public String heading() {
    return heading;
  }
}
