package dev.carpool.lettuce.internal.outbox;

import dev.carpool.lettuce.internal.time.EventLoops;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;

/**
 * Bounds the unfinished commands to one server: by the user's count, and by their memory, a little
 * short of where stock Lettuce would run out of it.
 */
final class QueueLimit {
  /** What a waiting call holds beside its arguments: Lettuce's objects and Carpool's. */
  static final int BYTES_PER_CALL = 480;

  private static final long LOOK_AGAIN_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
  private static final int COUNT_SHIFT = 37;
  private static final long BYTES_MASK = (1L << COUNT_SHIFT) - 1;

  private final int maxCommands;
  private final long maxBytes;

  // The count above COUNT_SHIFT and the bytes below, so that one update moves both.
  private final AtomicLong used = new AtomicLong();
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition roomMade = lock.newCondition();

  // Set under the lock before a waiter's last look at the room, so no release goes unseen.
  private volatile boolean contended;

  QueueLimit(int maxCommands, long heapBytes) {
    this.maxCommands = maxCommands;
    this.maxBytes = Math.min(heapBytes / 3 * 2, BYTES_MASK / 4);
  }

  String describe() {
    return commands() >= maxCommands
        ? maxCommands + " commands (requestQueueSize)"
        : (maxBytes >> 20) + " MiB (two thirds of the heap)";
  }

  int commands() {
    return (int) (used.get() >>> COUNT_SHIFT);
  }

  long bytes() {
    return used.get() & BYTES_MASK;
  }

  /** Tells whether so much is ahead of a call that it should not keep its bytes while it waits. */
  boolean isFarBack(int size) {
    return bytes() - size > maxBytes / 32;
  }

  /** Takes room if there is any left, so the bytes exceed their limit by one command at most. */
  boolean tryEnter(int size) {
    while (true) {
      long now = used.get();
      if (now >>> COUNT_SHIFT >= maxCommands || (now & BYTES_MASK) >= maxBytes) {
        return false;
      }
      if (used.compareAndSet(now, now + share(size))) {
        return true;
      }
    }
  }

  void enterRegardless(int size) {
    used.addAndGet(share(size));
  }

  /**
   * Waits for room, unless this thread is one that must never block. The user's count is there to
   * refuse callers during an outage, so it is waited for only while the queue is moving.
   */
  boolean enter(int size, long nanos, BooleanSupplier moving) throws InterruptedException {
    if (EventLoops.isCurrent()) {
      return tryEnter(size);
    }
    long due = System.nanoTime() + nanos;
    lock.lockInterruptibly();
    try {
      while (true) {
        contended = true;
        if (tryEnter(size)) {
          return true;
        }
        long left = due - System.nanoTime();
        if (left <= 0 || (commands() >= maxCommands && !moving.getAsBoolean())) {
          return false;
        }
        var _ = roomMade.awaitNanos(Math.min(left, LOOK_AGAIN_NANOS));
      }
    } finally {
      lock.unlock();
    }
  }

  void leave(int size) {
    used.addAndGet(-share(size));
    if (contended) {
      lock.lock();
      try {
        contended = false;
        roomMade.signalAll();
      } finally {
        lock.unlock();
      }
    }
  }

  private static long share(int size) {
    return (1L << COUNT_SHIFT) + BYTES_PER_CALL + size;
  }
}
