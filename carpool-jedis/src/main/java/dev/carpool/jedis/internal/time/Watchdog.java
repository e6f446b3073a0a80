package dev.carpool.jedis.internal.time;

import dev.carpool.redis.time.Nanos;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Enforces every deadline from one thread, which sleeps until the earliest. Callers then need no
 * timer of their own, and a blocked write can be ended, which no socket option does.
 *
 * <p>No deadline is missed because its owner publishes it before {@link #wakeBy}, while the thread
 * clears the alarm before it sweeps: one of the two sees the other.
 */
public final class Watchdog implements Runnable {
  /** Something with deadlines. */
  public interface Watched {
    /** Ends what is overdue, without blocking, and returns when to look again. */
    long sweep(long now);
  }

  private static final Logger LOG = LoggerFactory.getLogger(Watchdog.class);

  private static final long RETRY = Nanos.ofMillis(100);

  private final Set<Watched> watched = ConcurrentHashMap.newKeySet();
  private final AtomicLong alarm = new AtomicLong(Nanos.NEVER);
  private volatile @Nullable Thread thread;
  private volatile boolean stopped;

  public void watch(Watched subject) {
    watched.add(subject);
  }

  public void forget(Watched subject) {
    watched.remove(subject);
  }

  /** Makes sure of a sweep at the given instant or before. Usually one volatile read. */
  public void wakeBy(long instant) {
    for (long set = alarm.get(); instant < set; set = alarm.get()) {
      if (alarm.compareAndSet(set, instant)) {
        LockSupport.unpark(thread);
        return;
      }
    }
  }

  public void stop() {
    stopped = true;
    LockSupport.unpark(thread);
  }

  @Override
  public void run() {
    thread = Thread.currentThread();
    while (!stopped) {
      long due = alarm.get();
      long early = due - Nanos.now();
      if (early > 0) {
        Thread.interrupted();
        LockSupport.parkNanos(this, early);
        continue;
      }
      alarm.set(Nanos.NEVER);
      sweep();
    }
  }

  private void sweep() {
    long now = Nanos.now();
    long next = Nanos.NEVER;
    try {
      for (Watched subject : watched) {
        next = Math.min(next, sweep(subject, now));
      }
    } catch (OutOfMemoryError _) {
      next = now + RETRY;
    }
    wakeBy(next);
  }

  private static long sweep(Watched subject, long now) {
    try {
      return subject.sweep(now);
    } catch (OutOfMemoryError | RejectedExecutionException _) {
      return now + RETRY;
    } catch (RuntimeException | Error failure) {
      LOG.warn("A sweep failed and will be repeated", failure);
      return now + RETRY;
    }
  }
}
