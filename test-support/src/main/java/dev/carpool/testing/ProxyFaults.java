package dev.carpool.testing;

import java.util.concurrent.atomic.AtomicInteger;

/** The faults in force on all of a proxy's connections. Tests write them; the proxy reads them. */
final class ProxyFaults {
  static final int NO_CUT = -1;

  volatile long delayNanos;
  volatile long bytesPerSecond;
  volatile long idleLimitNanos;
  volatile boolean refuseNew;
  volatile boolean blackHoleNew;

  /** Bytes of reply to let through before the one-off cut. */
  final AtomicInteger cutAfter = new AtomicInteger(NO_CUT);

  void clear() {
    delayNanos = 0;
    bytesPerSecond = 0;
    idleLimitNanos = 0;
    refuseNew = false;
    blackHoleNew = false;
    cutAfter.set(NO_CUT);
  }
}
