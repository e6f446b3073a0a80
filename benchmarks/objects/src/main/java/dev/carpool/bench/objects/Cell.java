package dev.carpool.bench.objects;

/** A workload at one number of callers and one pool size. */
enum Cell {
  T1_P8("1 thread", "cycle", 1, 8),
  T1_P1000("1 thread", "cycle", 1, 1000),
  T2_P8("2 threads", "cycle", 2, 8),
  T2_P1000("2 threads", "cycle", 2, 1000),
  T64_P8("64 threads", "crowd", 1, 8),
  T64_P1000("64 threads", "crowd", 1, 1000),
  V1000_P8("1,000 virtual", "virtual", 1, 8),
  V1000_P1000("1,000 virtual", "virtual", 1, 1000),
  HOLD("64 threads", "hold", 1, 8);

  final String callers;
  final String method;

  /** JMH's threads; a crowd starts its own. */
  final int threads;

  final int size;

  Cell(String callers, String method, int threads, int size) {
    this.callers = callers;
    this.method = method;
    this.threads = threads;
    this.size = size;
  }
}
