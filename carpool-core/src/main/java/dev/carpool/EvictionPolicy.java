package dev.carpool;

import java.time.Duration;

/** Decides whether an eviction run destroys an idle object. If it throws, the object stays. */
@FunctionalInterface
public interface EvictionPolicy {
  /** Evicts what has been idle past either of the two idle times, but never below minIdle. */
  EvictionPolicy BY_IDLE_TIME =
      (candidate, config) ->
          candidate.idleCount() > config.minIdle()
              && (candidate.idleTime().compareTo(config.minEvictableIdle()) > 0
                  || candidate.idleTime().compareTo(config.softMinEvictableIdle()) > 0);

  /** Tells whether to destroy the object, which nobody can borrow meanwhile. */
  boolean evict(Candidate candidate, PoolConfig config);

  /**
   * An idle object under examination.
   *
   * @param object the pooled object
   * @param idleTime the time since its last return, or its creation
   * @param age the time since its creation
   * @param idleCount the idle objects of its pool or key, this one included
   */
  record Candidate(Object object, Duration idleTime, Duration age, int idleCount) {}
}
