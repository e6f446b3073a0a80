package dev.carpool.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/** Bounded waits for the pool's background work. */
final class Futures {
  /** How long to wait for work that is usually quick, before going on without it. */
  static final long MOMENT = MILLISECONDS.toNanos(100);

  private Futures() {}

  static void await(List<CompletableFuture<?>> work, long nanos)
      throws InterruptedException, ExecutionException, TimeoutException {
    CompletableFuture.allOf(work.toArray(CompletableFuture<?>[]::new)).get(nanos, NANOSECONDS);
  }

  /** For work that goes on by itself if the wait ends early. */
  static void awaitQuietly(List<CompletableFuture<?>> work, long nanos) {
    try {
      await(work, nanos);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (ExecutionException | TimeoutException ignored) {
      // The work reports these itself.
    }
  }
}
