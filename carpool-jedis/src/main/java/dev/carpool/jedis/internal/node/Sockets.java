package dev.carpool.jedis.internal.node;

import dev.carpool.Carpool;
import dev.carpool.Lease;
import dev.carpool.PoolConfig;
import dev.carpool.PoolException;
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
import org.jspecify.annotations.Nullable;

/**
 * A node's sockets: the engine's, all of which may be pinned, and one spare that serves shared
 * commands only while they are.
 */
final class Sockets {
  private final Health health;
  private final boolean batching;
  private final Carpool<Wire> engine;
  private final Spare spare;
  private final AtomicInteger pinned = new AtomicInteger();
  private final AtomicInteger waiters = new AtomicInteger();
  private final AtomicInteger pinnedBriefly = new AtomicInteger();
  // The boarding driver's place in the engine's line. The last pin sends it to the spare instead.
  private volatile @Nullable CompletableFuture<Lease<Wire>> driverWait;
  // Places in that line that count on a socket coming free soon, and are given up once none will.
  private final Set<CompletableFuture<Lease<Wire>>> hopefulWaits = ConcurrentHashMap.newKeySet();
  private volatile boolean closing;
  // The spare while a WAIT has it. That is not counted, since it takes none of maxTotal.
  private volatile @Nullable Lease<Wire> pinnedSpare;

  Sockets(WireLifecycle lifecycle, Health health, PoolConfig config, boolean batching) {
    this.health = health;
    this.batching = batching;
    this.engine = Carpool.create(lifecycle, config);
    this.spare = new Spare(lifecycle, engine);
  }

  Carpool<Wire> engine() {
    return engine;
  }

  /**
   * Returns how long a shared command may wait for a socket at present. Sharing is no exhaustion,
   * so a maxWait of 0 does not apply; and Commons Pool's applies only while every socket is out.
   */
  long maxWaitInLine() {
    PoolConfig config = engine.config();
    boolean applies =
        config.hasMaxWait()
            && !config.maxWait().isZero()
            && (config.maxWaitCoversCreation()
                || (config.blockWhenExhausted() && isExhausted(config.maxTotal())));
    return applies ? config.maxWaitNanos() : Nanos.NEVER;
  }

  private boolean isExhausted(int maxTotal) {
    return maxTotal > 0 && engine.stats().active() >= maxTotal;
  }

  /** Tells whether any caller waits for a socket of its own. */
  boolean isAwaited() {
    return waiters.get() > 0;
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
    return spare.size();
  }

  @Nullable Lease<Wire> tryShare() {
    Carpool<Wire> source = unpinned() > 0 ? engine : spare.pool();
    return source == null ? null : source.tryBorrow();
  }

  /** Waits for a socket to share, and returns null if the caller should look again. */
  @Nullable Lease<Wire> share() {
    Lease<Wire> free = tryShare();
    if (free != null) {
      return free;
    }
    try {
      if (unpinned() <= 0) {
        return spare.borrow(() -> unpinned() <= 0);
      }
      CompletableFuture<Lease<Wire>> wait = engine.borrowAsyncInLine();
      driverWait = wait;
      redirectDriver();
      return Spare.join(wait);
    } catch (CancellationException _) {
      return null;
    } catch (PoolException failure) {
      if (failure.reason() == PoolException.Reason.TIMEOUT) {
        return null;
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
   * @param maxWait replaces the pool's while all sockets are pinned
   */
  Lease<Wire> pin(long spent, @Nullable Duration maxWait) {
    Lease<Wire> lease = engine.tryBorrow();
    if (lease == null) {
      beginWaiting();
      try {
        lease = maxWait != null && unpinned() <= 0 ? engine.borrow(maxWait) : borrowToPin(spent);
      } finally {
        waiters.decrementAndGet();
      }
    }
    countPin();
    return lease;
  }

  /** Takes this very socket if it is idle; {@link #unpin} must then follow. */
  @Nullable Lease<Wire> tryPin(Wire wire) {
    Carpool<Wire> opened = spare.pool();
    Lease<Wire> lease = engine.tryBorrow(wire);
    if (lease != null) {
      countPin();
    } else if (opened != null) {
      lease = opened.tryBorrow(wire);
      if (lease != null) {
        pinnedSpare = lease;
      }
    }
    return lease;
  }

  private void beginWaiting() {
    waiters.incrementAndGet();
    health.onWaiter(Nanos.now());
  }

  private Lease<Wire> borrowToPin(long spent) {
    PoolConfig config = engine.config();
    boolean failsFast = !config.blockWhenExhausted() || config.maxWait().isZero();
    if (!failsFast || !batching || areHeldUp()) {
      Duration left = failsFast ? null : timeLeft(spent);
      return left == null ? engine.borrow() : engine.borrow(left);
    }
    // Sockets that only carry shared commands are about to be free, so the pool is not exhausted.
    Lease<Wire> lease = null;
    try {
      lease = awaitUnlessHeldUp(spent);
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
    return lease != null ? lease : engine.borrow();
  }

  /** Returns what is left of a maxWait that is a deadline, or null if the engine's own will do. */
  private @Nullable Duration timeLeft(long spent) {
    PoolConfig config = engine.config();
    // Never down to zero, which would wait for a connection however long that takes.
    return config.maxWaitCoversCreation()
            && !config.maxWait().isZero()
            && spent >= Nanos.ofMillis(1)
        ? Duration.ofNanos(Math.max(1, config.maxWaitNanos() - spent))
        : null;
  }

  void unpin(Lease<Wire> lease) {
    if (lease.equals(pinnedSpare)) {
      pinnedSpare = null;
    } else {
      pinned.decrementAndGet();
    }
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
      beginWaiting();
      try {
        lease = awaitUnlessHeldUp(spent);
      } catch (PoolException failure) {
        // Transfers that move may hold every socket for longer than the engine waits.
        if (failure.reason() != PoolException.Reason.TIMEOUT || maxWaitInLine() != Nanos.NEVER) {
          throw failure;
        }
      } finally {
        waiters.decrementAndGet();
      }
    }
    if (lease != null) {
      pinnedBriefly.incrementAndGet();
      countPin();
    }
    return lease;
  }

  @SuppressWarnings("CollectionUndefinedEquality") // Identity is what is meant.
  private @Nullable Lease<Wire> awaitUnlessHeldUp(long spent) throws InterruptedException {
    Duration left = timeLeft(spent);
    CompletableFuture<Lease<Wire>> wait =
        left == null ? engine.borrowAsyncInLine() : engine.borrowAsync(left);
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
      Spare.giveUp(wait);
      throw interrupt;
    } finally {
      hopefulWaits.remove(wait);
    }
  }

  void unpinBrief() {
    pinned.decrementAndGet();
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

  /** Sends away the large commands that wait, so that none leaves while the others drain. */
  void beginClosing() {
    closing = true;
    redirectHopefulWaits();
  }

  void close() {
    engine.close();
    spare.close();
  }
}
