package dev.carpool.internal;

import dev.carpool.PoolConfig;

/** What a borrower's time limit bounds. */
enum WaitLimit {
  /** The whole borrow. */
  DEADLINE,

  /** The wait for an object that someone else holds. */
  WHEN_EXHAUSTED,

  /** The time for which the pool does not move. */
  STALL;

  static WaitLimit of(PoolConfig config) {
    if (!config.hasMaxWait()) {
      return STALL;
    }
    return config.maxWaitCoversCreation() ? DEADLINE : WHEN_EXHAUSTED;
  }
}
