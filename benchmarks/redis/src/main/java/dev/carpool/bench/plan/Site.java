package dev.carpool.bench.plan;

/** The servers that a cell runs against, and the way to them. */
public enum Site {
  /** One server on loopback. */
  LOCAL,
  /** One server behind TLS. */
  TLS,
  /** One server behind a proxy that makes a round trip about 1 ms. */
  FAR,
  /** A primary, a replica and three Sentinels. */
  SENTINEL,
  /** Three primaries. */
  CLUSTER
}
