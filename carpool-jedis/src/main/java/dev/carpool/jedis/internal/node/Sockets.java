package dev.carpool.jedis.internal.node;

import dev.carpool.Carpool;
import dev.carpool.Lease;
import dev.carpool.PoolConfig;
import dev.carpool.PoolException;
import dev.carpool.PoolStats;
import dev.carpool.jedis.internal.wire.Wire;
import dev.carpool.redis.time.Nanos;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * A node's sockets: the engine's, all of which may be pinned, and one spare that serves shared
 * commands only while they are.
 */
final class Sockets {
  // With maxWait 0 a command still waits this long for its turn, since sharing is no exhaustion.
  private static final Duration LEAST_PATIENCE = Duration.ofSeconds(2);

  private final WireLifecycle lifecycle;
  private final Health health;
  private final boolean batching;
  private final Carpool<Wire> engine;
  private final AtomicInteger pinned = new AtomicInteger();
  private final AtomicInteger pinnedBriefly = new AtomicInteger();
  // The boarding driver's place in the engine's line. The last pin sends it to the spare instead.
  private volatile @Nullable CompletableFuture<Lease<Wire>> driverWait;
  // Places in that line that count on a socket coming free soon, and are given up once none will.
  private final Set<CompletableFuture<Lease<Wire>>> hopefulWaits = ConcurrentHashMap.newKeySet();
  private volatile boolean closing;

  // Guards the making of the spare against close.
  private final ReentrantLock spareLock = new ReentrantLock();
  private volatile @Nullable Carpool<Wire> spare;

  Sockets(WireLifecycle lifecycle, Health health, PoolConfig config, boolean batching) {
    this.lifecycle = lifecycle;
    this.health = health;
    this.batching = batching;
    this.engine = Carpool.create(lifecycle, config);
    health.lookAfter(engine);
  }

  Carpool<Wire> engine() {
    return engine;
  }

  /** Returns how long a shared command may wait for a socket. */
  long patience() {
    long maxWait = engine.config().maxWaitNanos();
    return maxWait == 0 ? LEAST_PATIENCE.toNanos() : maxWait;
  }

  /** Returns how many more sockets could be pinned. */
  int unpinned() {
    int maxTotal = engine.config().maxTotal();
    return maxTotal < 0 ? Integer.MAX_VALUE : maxTotal - pinned.get();
  }

  int pinned() {
    return pinned.get();
  }

  int driversWaiting() {
    return driverWait == null ? 0 : 1;
  }

  int spares() {
    Carpool<Wire> opened = spare;
    if (opened == null) {
      return 0;
    }
    PoolStats stats = opened.stats();
    return stats.active() + stats.idle();
  }

  @Nullable Lease<Wire> tryShare() {
    Carpool<Wire> source = unpinned() > 0 ? engine : spare;
    return source == null ? null : source.tryBorrow();
  }

  /** Waits for a socket to share, and returns null if the caller should look again. */
  @Nullable Lease<Wire> share() {
    Lease<Wire> free = tryShare();
    if (free != null) {
      return free;
    }
    boolean allPinned = unpinned() <= 0;
    CompletableFuture<Lease<Wire>> wait = line(allPinned ? spare() : engine);
    if (!allPinned) {
      driverWait = wait;
      redirectDriver();
    }
    try {
      return wait.join();
    } catch (CancellationException redirected) {
      return null;
    } catch (CompletionException failure) {
      if (failure.getCause() instanceof PoolException cause) {
        if (cause.reason() == PoolException.Reason.TIMEOUT) {
          return null;
        }
        throw cause;
      }
      throw failure;
    } finally {
      driverWait = null;
    }
  }

  /**
   * Takes a socket for one caller's use; {@link #unpin} must follow.
   *
   * @param spent how much of maxWait the call has used already
   */
  Lease<Wire> pin(long spent) {
    Lease<Wire> lease = borrowToPin(spent);
    countPin();
    return lease;
  }

  private Lease<Wire> borrowToPin(long spent) {
    PoolConfig config = engine.config();
    boolean failsFast = !config.blockWhenExhausted() || config.maxWait().isZero();
    if (!failsFast || !batching || areHeldUp()) {
      // Never down to zero, which would wait for a connection however long that takes.
      return failsFast || spent < Nanos.ofMillis(1)
          ? engine.borrow()
          : engine.borrow(Duration.ofNanos(Math.max(1, config.maxWaitNanos() - spent)));
    }
    // Sockets that only carry shared commands are about to be free, so the pool is not exhausted.
    Lease<Wire> lease = null;
    try {
      lease = awaitUnlessHeldUp(Duration.ofNanos(patience()));
    } catch (InterruptedException interrupt) {
      Thread.currentThread().interrupt();
    }
    return lease != null ? lease : engine.borrow();
  }

  void unpin() {
    pinned.decrementAndGet();
  }

  /**
   * Takes a socket for one large command; {@link #unpinBrief} must follow. It counts as pinned, so
   * the spare opens before large commands can starve small ones.
   *
   * @return null if there is no hope of one, so that the command should share the spare
   */
  @Nullable Lease<Wire> pinBriefly(long spent) throws InterruptedException {
    Lease<Wire> lease = engine.tryBorrow();
    if (lease == null) {
      lease = awaitUnlessHeldUp(Duration.ofNanos(Math.max(1, patience() - spent)));
    }
    if (lease != null) {
      pinnedBriefly.incrementAndGet();
      countPin();
    }
    return lease;
  }

  @SuppressWarnings("CollectionUndefinedEquality") // Identity is what is meant.
  private @Nullable Lease<Wire> awaitUnlessHeldUp(Duration most) throws InterruptedException {
    CompletableFuture<Lease<Wire>> wait = engine.borrowAsync(most);
    hopefulWaits.add(wait);
    try {
      redirectHopefulWaits();
      return wait.get();
    } catch (CancellationException redirected) {
      return null;
    } catch (ExecutionException failure) {
      throw failure.getCause() instanceof PoolException cause
          ? cause
          : new CompletionException(failure.getCause());
    } catch (InterruptedException interrupt) {
      if (!wait.cancel(false) && !wait.isCompletedExceptionally()) {
        wait.join().close();
      }
      throw interrupt;
    } finally {
      hopefulWaits.remove(wait);
    }
  }

  void unpinBrief() {
    unpin();
    pinnedBriefly.decrementAndGet();
    redirectHopefulWaits();
  }

  boolean isAnyPinnedBriefly() {
    return pinnedBriefly.get() > 0;
  }

  private void countPin() {
    pinned.incrementAndGet();
    redirectDriver();
    redirectHopefulWaits();
  }

  /** Tells whether all are pinned, and none is known to come free soon. */
  private boolean areHeldUp() {
    return unpinned() <= 0 && !isAnyPinnedBriefly();
  }

  private CompletableFuture<Lease<Wire>> line(Carpool<Wire> source) {
    return source.borrowAsync(Duration.ofNanos(patience()));
  }

  private void redirectDriver() {
    CompletableFuture<Lease<Wire>> wait = driverWait;
    if (wait != null && unpinned() <= 0) {
      wait.cancel(false);
    }
  }

  private void redirectHopefulWaits() {
    if (!hopefulWaits.isEmpty() && (closing || areHeldUp())) {
      hopefulWaits.forEach(wait -> wait.cancel(false));
    }
  }

  private Carpool<Wire> spare() {
    spareLock.lock();
    try {
      Carpool<Wire> opened = spare;
      if (opened == null) {
        if (engine.isClosed()) {
          return engine;
        }
        opened = Carpool.create(lifecycle, spareConfig());
        health.lookAfter(opened);
        spare = opened;
      }
      return opened;
    } finally {
      spareLock.unlock();
    }
  }

  private PoolConfig spareConfig() {
    return engine.config().toBuilder()
        .name(engine.name() + "-spare")
        .maxTotal(1)
        .maxIdle(1)
        .minIdle(0)
        .jmxEnabled(false)
        .build();
  }

  /** Sends away the large commands that wait, so that none leaves while the others drain. */
  void beginClosing() {
    closing = true;
    redirectHopefulWaits();
  }

  void close() {
    engine.close();
    spare().close();
  }
}
