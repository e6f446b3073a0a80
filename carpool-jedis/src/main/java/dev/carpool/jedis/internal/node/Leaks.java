package dev.carpool.jedis.internal.node;

import dev.carpool.Carpool;
import dev.carpool.Holder;
import dev.carpool.PoolConfig;
import dev.carpool.jedis.internal.time.Watchdog;
import dev.carpool.redis.time.Nanos;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Predicate;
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
  private final Roster<Ticket> tickets = new Roster<>();
  private final Set<Pin> pins = ConcurrentHashMap.newKeySet();
  // A log or listener that blocks holds up one thread, and not one more with each sweep.
  private final ReentrantLock inspecting = new ReentrantLock();
  private volatile long nextSweep;

  Leaks(Carpool<?> engine, Traffic traffic, Crew crew) {
    this.engine = engine;
    this.traffic = traffic;
    this.crew = crew;
  }

  /** An open handle. Its times are those of the sweeps that saw it, so a borrow reads no clock. */
  public final class Ticket {
    private final Thread borrower = Thread.currentThread();
    private final @Nullable Throwable trace = trace();
    // Racy on purpose: a sweep that misses one write sees a later one, or reports one period early.
    private boolean used = true;
    private @Nullable Pin pin;
    private long firstSeen;
    private long lastUsed;

    public void onUse() {
      used = true;
    }

    public void setPin(@Nullable Pin pin) {
      this.pin = pin;
    }

    public void close() {
      tickets.remove(this, borrower);
    }
  }

  /** Watches a handle that the current thread has just borrowed. */
  public Ticket issue() {
    Ticket ticket = new Ticket();
    tickets.add(ticket, ticket.borrower);
    crew.watchdog().wakeBy(nextSweep);
    return ticket;
  }

  @Nullable Throwable trace() {
    return engine.config().traceBorrows() ? new Throwable("Borrowed here") : null;
  }

  void watch(Pin pin) {
    pins.add(pin);
    crew.watchdog().wakeBy(nextSweep);
  }

  void forget(Pin pin) {
    pins.remove(pin);
  }

  void forEachPin(Consumer<Pin> action) {
    pins.forEach(action);
  }

  boolean anyPin(Predicate<Pin> test) {
    return pins.stream().anyMatch(test);
  }

  @Override
  public long sweep(long now) {
    if (now < nextSweep) {
      return nextSweep;
    }
    long timeout = TimeUnit.NANOSECONDS.convert(engine.config().abandonedTimeout());
    nextSweep = now + Math.max(SHORTEST_PERIOD, Math.min(LONGEST_PERIOD, timeout / 4));
    List<Ticket> open = tickets.members();
    if (open.isEmpty() && pins.isEmpty()) {
      return Nanos.NEVER;
    }
    // Logging may block, which the watchdog must not.
    crew.execute(() -> inspect(open, now, timeout));
    return nextSweep;
  }

  private void inspect(List<Ticket> open, long now, long timeout) {
    if (inspecting.tryLock()) {
      try {
        pins.forEach(this::inspect);
        open.forEach(ticket -> inspect(ticket, now, timeout));
      } finally {
        inspecting.unlock();
      }
    }
  }

  private void inspect(Pin pin) {
    if (pin.isRevoked()) {
      pin.abort();
    } else if (pin.isOrphaned() && pins.remove(pin)) {
      pin.abort();
      long age = Nanos.now() - pin.since();
      report(
          "was garbage-collected with a socket pinned, which is now closed",
          holder(pin.borrower(), age, age, pin.trace()));
    } else {
      pin.reportMovement();
    }
  }

  private void inspect(Ticket ticket, long now, long timeout) {
    if (ticket.firstSeen == 0) {
      ticket.firstSeen = now;
    }
    Pin pin = ticket.pin;
    if (pin != null && pin.isOrphaned()) {
      // Its pin is what gets reported.
      tickets.remove(ticket, ticket.borrower);
    } else if (ticket.used || pin != null) {
      ticket.used = false;
      ticket.lastUsed = now;
    } else if (now - ticket.lastUsed >= timeout && tickets.remove(ticket, ticket.borrower)) {
      report(
          "is unused and not closed; it holds no socket",
          holder(ticket.borrower, now - ticket.firstSeen, now - ticket.lastUsed, ticket.trace));
    }
  }

  private static Holder holder(Thread borrower, long age, long unused, @Nullable Throwable trace) {
    String name =
        (borrower.getName().isEmpty() ? "thread" : borrower.getName()) + "#" + borrower.threadId();
    return new Holder(name, Duration.ofNanos(age), Duration.ofNanos(unused), false, trace);
  }

  private void report(String what, Holder holder) {
    traffic.onLeak();
    PoolConfig config = engine.config();
    if (config.logAbandoned()) {
      LOG.warn(
          "Pool {} has a leak: a handle held by {} {}{}",
          engine.name(),
          holder,
          what,
          holder.trace() == null ? "; traceBorrows(true) shows where" : "",
          holder.trace());
    }
    try {
      config.leakListener().accept(holder);
    } catch (RuntimeException failure) {
      LOG.warn("The leakListener of pool {} failed", engine.name(), failure);
    }
  }
}
