package dev.carpool.jedis.internal.node;

import dev.carpool.Carpool;
import dev.carpool.jedis.internal.time.Nanos;
import dev.carpool.jedis.internal.time.Watchdog;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the leaks that the engine cannot: handles that hold no socket and were never closed, and
 * pins whose handle is garbage. The engine reports a pin that is merely unused.
 */
public final class Leaks implements Watchdog.Watched {
  private static final Logger LOG = LoggerFactory.getLogger(Leaks.class);

  private static final long LONGEST_PERIOD = Nanos.ofMillis(1000);
  private static final long SHORTEST_PERIOD = Nanos.ofMillis(10);

  private final Carpool<?> engine;
  private final Traffic traffic;
  private final Crew crew;
  private final Set<Ticket> tickets = ConcurrentHashMap.newKeySet();
  private final Set<Pin> pins = ConcurrentHashMap.newKeySet();
  private volatile long nextSweep;

  Leaks(Carpool<?> engine, Traffic traffic, Crew crew) {
    this.engine = engine;
    this.traffic = traffic;
    this.crew = crew;
  }

  /** An open handle. Its times are those of the sweeps that saw it, so a borrow reads no clock. */
  public final class Ticket {
    // The first identity hash of an object costs as much as the rest of a borrow.
    private final int hash = ThreadLocalRandom.current().nextInt();
    private final Thread borrower = Thread.currentThread();
    private final @Nullable Throwable trace =
        engine.config().traceBorrows() ? new Throwable("Borrowed here") : null;
    // Racy on purpose: a sweep that misses one write sees a later one, or reports one period early.
    private boolean used = true;
    private boolean pinned;
    private long firstSeen;
    private long lastUsed;

    public void onUse() {
      used = true;
    }

    public void setPinned(boolean pinned) {
      this.pinned = pinned;
    }

    public void close() {
      tickets.remove(this);
    }

    @Override
    public int hashCode() {
      return hash;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return this == other;
    }
  }

  /** Watches a handle that the current thread has just borrowed. */
  public Ticket issue() {
    Ticket ticket = new Ticket();
    tickets.add(ticket);
    crew.watchdog().wakeBy(nextSweep);
    return ticket;
  }

  void watch(Pin pin) {
    pins.add(pin);
    crew.watchdog().wakeBy(nextSweep);
  }

  void forget(Pin pin) {
    pins.remove(pin);
  }

  @Override
  public long sweep(long now) {
    if (now >= nextSweep) {
      long timeout = TimeUnit.NANOSECONDS.convert(engine.config().abandonedTimeout());
      nextSweep = now + Math.max(SHORTEST_PERIOD, Math.min(LONGEST_PERIOD, timeout / 4));
      if (!tickets.isEmpty() || !pins.isEmpty()) {
        // Logging may block, which the watchdog must not.
        crew.execute(() -> inspect(now, timeout));
      }
    }
    return tickets.isEmpty() && pins.isEmpty() ? Nanos.NEVER : nextSweep;
  }

  private void inspect(long now, long timeout) {
    for (Pin pin : pins) {
      if (pin.isOrphaned() && pins.remove(pin)) {
        pin.abort();
        report(
            "was garbage-collected with a socket pinned, which is now closed",
            pin.borrower(),
            now - pin.since(),
            null);
      } else {
        pin.keepAliveWhileBlocked();
      }
    }
    for (Ticket ticket : tickets) {
      if (ticket.firstSeen == 0) {
        ticket.firstSeen = now;
      }
      if (ticket.used || ticket.pinned) {
        ticket.used = false;
        ticket.lastUsed = now;
      } else if (now - ticket.lastUsed >= timeout && tickets.remove(ticket)) {
        report(
            "is unused and not closed; it holds no socket",
            ticket.borrower,
            now - ticket.firstSeen,
            ticket.trace);
      }
    }
  }

  private void report(String what, Thread borrower, long age, @Nullable Throwable trace) {
    traffic.onLeak();
    LOG.warn(
        "Leak in pool {}: a handle borrowed {} ms ago by {} {}",
        engine.name(),
        TimeUnit.NANOSECONDS.toMillis(age),
        borrower,
        what,
        trace);
  }
}
