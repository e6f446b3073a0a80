package dev.carpool.jedis.internal.node;

import dev.carpool.Carpool;
import dev.carpool.Lease;
import dev.carpool.PoolConfig;
import dev.carpool.PoolException;
import dev.carpool.PoolStats;
import dev.carpool.jedis.internal.wire.Dialer;
import dev.carpool.jedis.internal.wire.Wire;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The one socket beyond maxTotal, which carries shared commands while all others are pinned. */
final class Spare {
  private static final long RETRY_MILLIS = 500;
  private static final long RECHECK_MILLIS = 20;

  private final WireLifecycle lifecycle;
  private final Carpool<Wire> engine;
  // Guards the making of the pool against close.
  private final ReentrantLock lock = new ReentrantLock();
  private volatile @Nullable Carpool<Wire> pool;

  Spare(WireLifecycle lifecycle, Carpool<Wire> engine) {
    this.lifecycle = lifecycle;
    this.engine = engine;
  }

  /** Returns its pool, or null if none has been needed. */
  @Nullable Carpool<Wire> pool() {
    return pool;
  }

  int size() {
    Carpool<Wire> opened = pool;
    if (opened == null) {
      return 0;
    }
    PoolStats stats = opened.stats();
    return stats.active() + stats.idle();
  }

  /**
   * Waits for the socket; or, if the server takes no more, for a pinned one as stock would.
   *
   * @return null once it is no longer needed: a WAIT or a slow transfer may keep it for long
   */
  @Nullable Lease<Wire> borrow(BooleanSupplier needed) {
    try {
      return joinWhile(needed, open().borrowAsyncInLine());
    } catch (PoolException failure) {
      PoolConfig config = engine.config();
      if (!isTurnedAway(failure) || !config.blockWhenExhausted() || config.maxWait().isZero()) {
        throw failure;
      }
      return awaitEither(failure);
    }
  }

  private static @Nullable Lease<Wire> joinWhile(
      BooleanSupplier needed, CompletableFuture<Lease<Wire>> borrow) {
    do {
      try {
        return borrow.get(RECHECK_MILLIS, TimeUnit.MILLISECONDS);
      } catch (ExecutionException _) {
        return join(borrow);
      } catch (InterruptedException _) {
        Thread.currentThread().interrupt();
        return join(borrow); // The pool is closing, which ends the wait.
      } catch (TimeoutException _) {
        // Look again.
      }
    } while (needed.getAsBoolean());
    giveUp(borrow);
    return null;
  }

  private Lease<Wire> awaitEither(PoolException turnedAway) {
    CompletableFuture<Lease<Wire>> returned = engine.borrowAsyncInLine();
    boolean taken = false;
    try {
      while (true) {
        try {
          Lease<Wire> lease = returned.get(RETRY_MILLIS, TimeUnit.MILLISECONDS);
          taken = true;
          return lease;
        } catch (TimeoutException _) {
          Lease<Wire> lease = tryToConnect();
          if (lease != null) {
            return lease;
          }
        }
      }
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
      throw turnedAway;
    } catch (ExecutionException _) {
      throw turnedAway;
    } finally {
      if (!taken) {
        giveUp(returned);
      }
    }
  }

  private @Nullable Lease<Wire> tryToConnect() {
    try {
      return join(open().borrowAsyncInLine());
    } catch (PoolException failure) {
      if (isTurnedAway(failure)) {
        return null;
      }
      throw failure;
    }
  }

  private static boolean isTurnedAway(PoolException failure) {
    return failure.reason() == PoolException.Reason.CREATE_FAILED && !Dialer.isOutage(failure);
  }

  /** Waits for a borrow, and throws its failure as it is. */
  static Lease<Wire> join(CompletableFuture<Lease<Wire>> borrow) {
    try {
      return borrow.join();
    } catch (CompletionException failure) {
      throw failure.getCause() instanceof PoolException cause ? cause : failure;
    }
  }

  /** Withdraws a borrow, or returns the socket that it has just been given. */
  static void giveUp(CompletableFuture<Lease<Wire>> borrow) {
    if (!borrow.cancel(false) && !borrow.isCompletedExceptionally()) {
      borrow.join().close();
    }
  }

  private Carpool<Wire> open() {
    lock.lock();
    try {
      Carpool<Wire> opened = pool;
      if (opened == null) {
        if (engine.isClosed()) {
          return engine;
        }
        String name = engine.name() + "-spare";
        opened =
            Carpool.create(lifecycle, PoolConfig.builder().name(name).jmxEnabled(false).build());
        engine.attachSpare(opened);
        pool = opened;
      }
      return opened;
    } finally {
      lock.unlock();
    }
  }

  /** Comes after the engine's close. */
  void close() {
    open().close();
  }
}
