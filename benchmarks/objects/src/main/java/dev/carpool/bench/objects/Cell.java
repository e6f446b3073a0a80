package dev.carpool.bench.objects;

import java.util.Arrays;
import java.util.List;

/** A workload at one number of callers and one pool size, or one number of keys. */
enum Cell {
  T1_P8("1 thread", "cycle", 1, 8, 0),
  T1_P1000("1 thread", "cycle", 1, 1000, 0),
  T2_P8("2 threads", "cycle", 2, 8, 0),
  T2_P1000("2 threads", "cycle", 2, 1000, 0),
  T64_P8("64 threads", "crowd", 1, 8, 0),
  T64_P1000("64 threads", "crowd", 1, 1000, 0),
  V1000_P8("1,000 virtual", "virtual", 1, 8, 0),
  V1000_P1000("1,000 virtual", "virtual", 1, 1000, 0),
  HOLD("64 threads", "hold", 1, 8, 0),
  T1_K10("1 thread", "cycle", 1, -1, 10),
  T1_K10000("1 thread", "cycle", 1, -1, 10_000),
  T64_K10("64 threads", "crowd", 1, -1, 10),
  T64_K10000("64 threads", "crowd", 1, -1, 10_000),
  V1000_K10("1,000 virtual", "virtual", 1, -1, 10),
  V1000_K10000("1,000 virtual", "virtual", 1, -1, 10_000),
  T1_K10_P4("1 thread", "cycle", 1, 4, 10),
  T1_K10000_P100("1 thread", "cycle", 1, 100, 10_000),
  T64_K10_P4("64 threads", "crowd", 1, 4, 10),
  T64_K10000_P100("64 threads", "crowd", 1, 100, 10_000),
  V1000_K10_P4("1,000 virtual", "virtual", 1, 4, 10),
  V1000_K10000_P100("1,000 virtual", "virtual", 1, 100, 10_000);

  final String callers;
  final String method;

  /** JMH's threads; a crowd starts its own. */
  final int threads;

  /** For a keyed pool the limit across keys, or -1 for none. */
  final int size;

  /** Zero for a plain pool. */
  final int keys;

  Cell(String callers, String method, int threads, int size, int keys) {
    this.callers = callers;
    this.method = method;
    this.threads = threads;
    this.size = size;
    this.keys = keys;
  }

  static List<Cell> all(boolean keyed) {
    return Arrays.stream(values()).filter(cell -> cell.isKeyed() == keyed).toList();
  }

  boolean isKeyed() {
    return keys > 0;
  }

  boolean admits(Contender contender) {
    if (isKeyed()) {
      return KeyedSubjects.contenders().contains(contender);
    }
    return contender != Contender.DEADLINE && (this != HOLD || contender != Contender.FLOOR);
  }
}
