package dev.carpool.bench.load;

import java.util.SplittableRandom;

/** What a caller does over and over. It throws if a reply is wrong. */
@FunctionalInterface
public interface Operation extends AutoCloseable {

  void run(int caller, SplittableRandom random) throws InterruptedException;

  /** Stops whatever listens in the background, and throws if that saw a wrong reply. */
  @Override
  default void close() {}
}
