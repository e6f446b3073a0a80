package dev.carpool.lettuce.internal.time;

import io.lettuce.core.resource.ClientResources;
import io.netty.util.concurrent.FutureListener;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Consumer;

/**
 * Looks over the deadlines of a client's unfinished calls, on each tick of Lettuce's timer while
 * there are any. A timer task for each call would cost more than the call, and would keep it in
 * memory until the tick after its end.
 */
public final class Timekeeper {
  // The timer rounds this up to its own tick, which is 100 ms unless the user brought a timer.
  private static final long GAP_MILLIS = 10;

  // A tick that is this much later than usual shows a pause of this JVM.
  private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(300);

  private final ClientResources resources;
  private final Queue<Page> pages = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean ticking = new AtomicBoolean();
  // A timer that is stopped drops its tasks without a word, and the executors end with it.
  private final FutureListener<Object> onShutdown = terminated -> halt();
  private volatile Page newest = new Page();
  private volatile long lastTick;
  private volatile long lastGap;
  private volatile long resumedAt = System.nanoTime() - 2 * PAUSE_NANOS;

  public Timekeeper(ClientResources resources) {
    this.resources = resources;
    pages.add(newest);
    resources.eventExecutorGroup().terminationFuture().addListener(onShutdown);
  }

  /** Watches a deadline until its call has ended. Throws if the timer has been stopped. */
  void watch(Deadline deadline) {
    for (Page page = newest; !page.add(deadline); page = newest) {
      turn(page);
    }
    startTicking();
  }

  private synchronized void turn(Page full) {
    if (newest == full) {
      Page next = new Page();
      pages.add(next);
      newest = next;
    }
  }

  /** Tells whether a tick is to come. If that ends, every caller that relied on it is woken. */
  boolean isTicking() {
    return ticking.get();
  }

  /** Tells whether this JVM has been paused until a moment ago. */
  boolean wasJustPaused(long now) {
    return (isTicking() && isLate(now)) || now - resumedAt < 2 * PAUSE_NANOS;
  }

  private boolean isLate(long now) {
    return now - lastTick > lastGap + PAUSE_NANOS;
  }

  private void startTicking() {
    if (!ticking.get()) {
      lastTick = System.nanoTime();
      if (ticking.compareAndSet(false, true)) {
        scheduleTick();
      }
    }
  }

  private void scheduleTick() {
    try {
      resources.timer().newTimeout(due -> tick(), GAP_MILLIS, TimeUnit.MILLISECONDS);
    } catch (RuntimeException refused) {
      halt();
      throw refused;
    }
  }

  private void tick() {
    long now = System.nanoTime();
    if (isLate(now)) {
      resumedAt = now;
    }
    lastGap = now - lastTick;
    lastTick = now;
    boolean anyLeft = true;
    try {
      // The users' callbacks must not hold up the timer.
      anyLeft = visit(deadline -> deadline.check(now, resources.eventExecutorGroup()));
    } finally {
      if (anyLeft) {
        scheduleTick();
      }
    }
    // One that came during the visit has left the start to this tick.
    if (!anyLeft && halt()) {
      startTicking();
    }
  }

  /** Stops ticking, and tells whether any deadline is left. */
  private boolean halt() {
    ticking.set(false);
    return visit(Deadline::wake);
  }

  /** Visits the deadlines that still run, and tells whether there are any. */
  private boolean visit(Consumer<Deadline> visitor) {
    boolean anyLeft = false;
    for (var each = pages.iterator(); each.hasNext(); ) {
      Page page = each.next();
      // Read first: a page that is full by now gains nothing during its visit.
      boolean full = page.isFull();
      if (page.visit(visitor)) {
        anyLeft = true;
      } else if (full) {
        each.remove();
      }
    }
    return anyLeft;
  }

  /**
   * Lets go of resources that live on, and fails the calls that the closed connections have left,
   * such as those that wait for a cluster node's first socket. The timer may never tick for them
   * again.
   */
  public void close() {
    resources.eventExecutorGroup().terminationFuture().removeListener(onShutdown);
    visit(deadline -> deadline.failCall("the client is closed"));
  }

  /** Slots that are each used once: empty, then a deadline, then struck out. */
  static final class Page {
    private static final int SLOTS = 256;
    private static final Object STRUCK = new Object();

    private final AtomicInteger taken = new AtomicInteger();
    private final AtomicReferenceArray<Object> slots = new AtomicReferenceArray<>(SLOTS);

    private boolean add(Deadline deadline) {
      int slot = taken.getAndIncrement();
      if (slot >= SLOTS) {
        return false;
      }
      slots.lazySet(slot, deadline);
      deadline.enteredOn(this, slot);
      return true;
    }

    void strike(int slot) {
      slots.lazySet(slot, STRUCK);
    }

    private boolean isFull() {
      return taken.get() >= SLOTS;
    }

    private boolean visit(Consumer<Deadline> visitor) {
      boolean anyLeft = false;
      for (int slot = 0, end = Math.min(taken.get(), SLOTS); slot < end; slot++) {
        Object entry = slots.get(slot);
        // A slot that is taken and still empty is about to be filled.
        anyLeft |= entry != STRUCK;
        if (entry instanceof Deadline deadline) {
          visitor.accept(deadline);
        }
      }
      return anyLeft;
    }
  }
}
