package dev.carpool.jedis.internal.batch;

import dev.carpool.jedis.internal.batch.Ride.Stage;
import dev.carpool.jedis.internal.batch.Transport.Lane;
import dev.carpool.jedis.internal.batch.Transport.Trip;
import dev.carpool.jedis.internal.time.Watchdog;
import dev.carpool.redis.CommandTrait;
import dev.carpool.redis.time.Nanos;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Gets shared commands to a server. While callers are few, each uses a free socket itself. The rest
 * wait in one line, which drivers take away in batches. A driver is a thread of the pool's own, so
 * no caller's interrupt or deadline touches another's command. The line has no limit: it holds one
 * ride for each blocked thread, and copies no argument.
 *
 * <p>No ride is stranded: whoever adds to the line, ends a trip or stops boarding tries to start
 * the next departure afterwards. If that is too early, a trip is still out, and its driver or else
 * the watchdog tries again.
 */
@SuppressWarnings("NonApiType") // A batch is an ArrayList, for the sake of ensureCapacity.
public final class Batcher implements Watchdog.Watched {
  // How soon the watchdog sends another socket when the trips that are out have stalled.
  private static final long STALL = Nanos.ofMillis(2);
  // How soon it does so when they seem to have every socket: one of them may be on the spare.
  private static final long LONG_STALL = Nanos.ofMillis(10);
  private static final long EXPIRY_PERIOD = Nanos.ofMillis(10);

  private final Transport transport;
  private final Pace pace;
  private final Executor drivers;
  private final LongSupplier clock;
  private final LongConsumer alarm;
  private final Yielding yielding = new Yielding();

  private final Queue<Ride> line = new ConcurrentLinkedQueue<>();
  private final AtomicInteger callers = new AtomicInteger();
  // Held by the one driver that is getting a socket and filling it.
  private final AtomicBoolean boarding = new AtomicBoolean();
  private final AtomicInteger tripsOut = new AtomicInteger();
  private volatile long nextDeparture;
  private volatile @Nullable Throwable closedBy;
  private long nextExpiryCheck;
  // Of the driver that is boarding.
  private boolean lastTakeFailed;

  /** The alarm asks for a {@link #sweep} by the given instant. */
  public Batcher(
      Transport transport, Pace pace, Executor drivers, LongSupplier clock, LongConsumer alarm) {
    this.transport = transport;
    this.pace = pace;
    this.drivers = drivers;
    this.clock = clock;
    this.alarm = alarm;
  }

  /** Returns when the ride is settled. */
  public void execute(Ride ride) {
    int crowd = callers.incrementAndGet();
    try {
      boolean direct = crowd <= pace.directCallers(transport.width()) && closedBy == null;
      if (!direct || !goDirect(List.of(ride), crowd == 1)) {
        share(ride);
      }
    } finally {
      callers.decrementAndGet();
    }
  }

  private boolean goDirect(List<Ride> one, boolean alone) {
    Trip trip = transport.tryTake(alone);
    if (trip != null) {
      trip.carry(one);
    }
    return trip != null;
  }

  private void share(Ride ride) {
    try {
      line.add(ride);
      Throwable closed = closedBy;
      if (closed != null) {
        refuseAll(closed);
      }
      summonDriver(ride.queuedAt());
      alarm.accept(ride.queuedAt() + STALL);
      ride.await(yielding.isAllowed(ride.queuedAt()) ? pace.yields() : 0);
    } finally {
      // If anything above threw, the caller has given up and its command must not go.
      if (ride.stage() == Stage.INTERRUPTED || ride.refuse(Stage.REFUSED, null)) {
        line.remove(ride);
      }
    }
  }

  private void summonDriver(long now) {
    if (startBoarding(now)) {
      try {
        // Made here: a driver that ran out of memory before it boarded would stop the line for
        // good.
        ArrayList<Ride> batch = new ArrayList<>();
        drivers.execute(() -> drive(batch));
      } catch (RuntimeException | OutOfMemoryError noThread) {
        // The watchdog tries again, until the rides expire.
        boarding.set(false);
      }
    }
  }

  private boolean startBoarding(long now) {
    return !boarding.get()
        && isDepartureDue(now)
        && !line.isEmpty()
        && boarding.compareAndSet(false, true);
  }

  /**
   * While trips have every socket, the first driver back goes again. Another would have to be
   * handed that socket, which would lie idle until two more threads had woken.
   */
  private boolean isDepartureDue(long now) {
    int out = tripsOut.get();
    if (out == 0) {
      return true;
    }
    long late = now - nextDeparture;
    return late >= 0 && (out < transport.width() || late >= LONG_STALL);
  }

  private void drive(ArrayList<Ride> batch) {
    do {
      Trip trip = board(batch);
      if (trip != null) {
        summonDriver(clock.getAsLong());
        trip.carry(batch);
        letCallersReturn(batch);
        tripsOut.decrementAndGet();
        batch.clear();
      }
    } while (startBoarding(clock.getAsLong()));
  }

  /**
   * On busy cores, the callers just answered get to bring their next commands before a batch leaves
   * nearly empty. On an idle core this returns at once, so unlike a flush timer it adds no delay.
   */
  @SuppressWarnings("ThreadPriorityCheck") // Yielding only fills batches; nothing relies on it.
  private void letCallersReturn(List<Ride> answered) {
    // Virtual threads' carriers do not yield back, so they would keep the core for a time slice.
    if (answered.isEmpty() || answered.getFirst().isFromVirtualThread()) {
      return;
    }
    long from = clock.getAsLong();
    if (yielding.isAllowed(from)) {
      Thread.yield();
      yielding.observe(from, clock.getAsLong(), callers.get());
    }
  }

  /** Gets a socket, moves rides from the line into the batch, and ends this driver's boarding. */
  private @Nullable Trip board(ArrayList<Ride> batch) {
    Trip trip = null;
    long asked = clock.getAsLong();
    try {
      trip = transport.take();
      if (trip != null) {
        lastTakeFailed = false;
        tripsOut.incrementAndGet();
        long now = clock.getAsLong();
        boolean full = fill(batch, now);
        nextDeparture = now + (full ? 0 : pace.gap(transport.width()));
      }
    } catch (RuntimeException | Error failure) {
      refuseWaiting(asked, failure);
    } finally {
      boarding.set(false);
    }
    return trip;
  }

  /** One failure may be chance, and costs one ride. Those that came later get their own attempt. */
  private void refuseWaiting(long asked, Throwable cause) {
    boolean all = lastTakeFailed;
    lastTakeFailed = true;
    for (Iterator<Ride> rides = line.iterator(); rides.hasNext(); ) {
      Ride ride = rides.next();
      if (ride.queuedAt() <= asked) {
        rides.remove();
        if (ride.refuse(Stage.REFUSED, cause) && !all) {
          return;
        }
      }
    }
  }

  /** Takes the oldest ride and others of its lane, and tells whether the batch is full. */
  private boolean fill(ArrayList<Ride> batch, long now) {
    Lane lane = null;
    int writes = 0;
    double load = 0;
    for (Iterator<Ride> rides = line.iterator(); load < 1 && rides.hasNext(); ) {
      // Grown first: if memory runs out, no ride is left in neither the line nor the batch.
      batch.ensureCapacity(batch.size() + 1);
      Ride ride = rides.next();
      Lane own = transport.lane(ride, now);
      if (lane != null && own != lane) {
        continue;
      }
      rides.remove();
      if (ride.claim()) {
        lane = own;
        batch.add(ride);
        load += own == Lane.ALONE ? 1 : pace.load(ride.command().bytes());
        // Writes go first: they cannot be repeated, so no slow or large read may come before them.
        if (ride.command().trait() != CommandTrait.READ) {
          Collections.swap(batch, writes++, batch.size() - 1);
        }
      }
    }
    return load >= 1;
  }

  @Override
  public long sweep(long now) {
    // Repeated reads join late, so all rides are looked at, but not on every sweep.
    if (now >= nextExpiryCheck && !line.isEmpty()) {
      nextExpiryCheck = now + EXPIRY_PERIOD;
      Predicate<Ride> overdue = transport.overdue(now);
      line.removeIf(ride -> overdue.test(ride) && ride.refuse(Stage.EXPIRED, null));
    }
    summonDriver(now);
    return line.isEmpty() ? Nanos.NEVER : now + STALL;
  }

  private void refuseAll(Throwable cause) {
    for (Ride ride = line.poll(); ride != null; ride = line.poll()) {
      ride.refuse(Stage.REFUSED, cause);
    }
  }

  /** Returns how many commands wait for a socket. */
  public int queued() {
    return line.size();
  }

  /** Tells whether any call is under way. */
  public boolean isBusy() {
    return callers.get() > 0;
  }

  /** Refuses everyone in the line, and all who join it later. */
  public void close(Throwable cause) {
    closedBy = cause;
    refuseAll(cause);
  }
}
