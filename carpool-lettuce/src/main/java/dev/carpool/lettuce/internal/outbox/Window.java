package dev.carpool.lettuce.internal.outbox;

import dev.carpool.lettuce.internal.time.EventLoops;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;

/** Bounds the unfinished commands to one server, in count and in bytes. */
final class Window {
  private static final int MAX_BYTES = 32 << 20;

  private static final int COUNT_SHIFT = 40;
  private static final long BYTES_MASK = (1L << COUNT_SHIFT) - 1;

  private final int maxCommands;

  // The count above COUNT_SHIFT and the bytes below, so that one update moves both.
  private final AtomicLong used = new AtomicLong();
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition roomMade = lock.newCondition();

  // Set under the lock before a waiter's last look at the room, so no release goes unseen.
  private volatile boolean contended;

  Window(int maxCommands) {
    this.maxCommands = Math.min(maxCommands, (int) (Long.MAX_VALUE >>> COUNT_SHIFT));
  }

  String limits() {
    return maxCommands + " commands or " + (MAX_BYTES >> 20) + " MiB";
  }

  int commands() {
    return (int) (used.get() >>> COUNT_SHIFT);
  }

  /** Takes room if there is any left, so the bytes exceed their limit by one command at most. */
  boolean tryEnter(int bytes) {
    while (true) {
      long now = used.get();
      if (now >>> COUNT_SHIFT >= maxCommands || (now & BYTES_MASK) >= MAX_BYTES) {
        return false;
      }
      if (used.compareAndSet(now, now + share(bytes))) {
        return true;
      }
    }
  }

  /** Waits for room, unless this thread is one that must never block. */
  boolean enter(int bytes, long nanos) throws InterruptedException {
    if (EventLoops.isCurrent()) {
      return tryEnter(bytes);
    }
    long due = System.nanoTime() + nanos;
    lock.lockInterruptibly();
    try {
      do {
        contended = true;
        if (tryEnter(bytes)) {
          return true;
        }
      } while (roomMade.await(due - System.nanoTime(), TimeUnit.NANOSECONDS));
      return false;
    } finally {
      lock.unlock();
    }
  }

  void leave(int bytes) {
    used.addAndGet(-share(bytes));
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

  private static long share(int bytes) {
    return (1L << COUNT_SHIFT) + bytes;
  }
}
