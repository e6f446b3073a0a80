package dev.carpool.jedis.internal.batch;

import dev.carpool.jedis.internal.batch.Ride.Stage;
import dev.carpool.jedis.internal.batch.Transport.Trip;
import dev.carpool.jedis.internal.time.Watchdog;
import dev.carpool.redis.time.Nanos;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Gets shared commands to a server. While callers are few, each uses a free socket itself. The rest
 * wait in one line, which drivers take away in batches. A driver is a thread of the pool's own, so
 * no caller's interrupt or deadline touches another's command.
 *
 * <p>No ride is stranded: whoever adds to the line, ends a trip or stops boarding tries to start
 * the next departure afterwards. If that is too early, a trip is still out, and its driver or else
 * the watchdog tries again.
 */
@SuppressWarnings("NonApiType") // A batch is an ArrayList, for the sake of ensureCapacity.
public final class Batcher implements Watchdog.Watched {
  /** The most bytes of commands in the line or on their way. */
  public static final int MAX_BYTES = 32 << 20;

  /** The most commands in the line or on their way. */
  public static final int MAX_COMMANDS = 32_768;

  // What a command counts as. The upper bound lets one of any size in, and leaves room for others.
  private static final int LIGHTEST = MAX_BYTES / MAX_COMMANDS;
  private static final int HEAVIEST = 1 << 20;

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
  private final Semaphore room = new Semaphore(MAX_BYTES);
  private final AtomicInteger callers = new AtomicInteger();
  // Held by the one driver that is getting a socket and filling it.
  private final AtomicBoolean boarding = new AtomicBoolean();
  private final AtomicInteger tripsOut = new AtomicInteger();
  private volatile long nextDeparture;
  private volatile @Nullable Throwable closedBy;
  private long nextExpiryCheck;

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
    int weight = (int) Math.min(HEAVIEST, Math.max(LIGHTEST, ride.command().bytes()));
    if (!room.tryAcquire(weight) && !awaitRoom(ride, weight)) {
      return;
    }
    try {
      line.add(ride);
      Throwable closed = closedBy;
      if (closed != null) {
        refuseAll(closed);
      }
      summonDriver(ride.start());
      alarm.accept(ride.start() + STALL);
      ride.await(yielding.isAllowed(ride.start()) ? pace.yields() : 0);
    } finally {
      // If anything above threw, the caller has given up and its command must not go.
      if (ride.stage() == Stage.INTERRUPTED || ride.refuse(Stage.REFUSED, null)) {
        line.remove(ride);
      }
      room.release(weight);
    }
  }

  private boolean awaitRoom(Ride ride, int weight) {
    ride.markCrowded();
    try {
      if (room.tryAcquire(weight, expiry(ride) - clock.getAsLong(), TimeUnit.NANOSECONDS)) {
        return true;
      }
      ride.expire();
    } catch (InterruptedException interrupt) {
      Thread.currentThread().interrupt();
      ride.refuse(Stage.INTERRUPTED, null);
    }
    return false;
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
    if (answered.isEmpty() || answered.get(0).isFromVirtualThread()) {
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
    try {
      trip = transport.take();
      if (trip != null) {
        tripsOut.incrementAndGet();
        boolean full = fill(batch);
        nextDeparture = clock.getAsLong() + (full ? 0 : pace.gap(transport.width()));
      }
    } catch (RuntimeException | Error failure) {
      refuseAll(failure);
    } finally {
      boarding.set(false);
    }
    return trip;
  }

  private boolean fill(ArrayList<Ride> batch) {
    double load = 0;
    while (load < 1) {
      // Grown first: if memory runs out, no ride is left in neither the line nor the batch.
      batch.ensureCapacity(batch.size() + 1);
      Ride ride = line.peek();
      if (ride == null) {
        return false;
      }
      if (ride.command().isLarge() && !batch.isEmpty()) {
        return true;
      }
      // Not a poll: if the ride has just been withdrawn, that would take the next one unseen.
      line.remove(ride);
      if (ride.claim()) {
        batch.add(ride);
        load += ride.command().isLarge() ? 1 : pace.load(ride.command().bytes());
      }
    }
    return true;
  }

  @Override
  public long sweep(long now) {
    // Rides that waited for room join late, so all are looked at, but not on every sweep.
    if (now >= nextExpiryCheck) {
      nextExpiryCheck = now + EXPIRY_PERIOD;
      line.removeIf(ride -> expiry(ride) <= now && ride.expire());
    }
    summonDriver(now);
    return line.isEmpty() ? Nanos.NEVER : now + STALL;
  }

  private long expiry(Ride ride) {
    return Nanos.plus(ride.start(), transport.patience());
  }

  private void refuseAll(Throwable cause) {
    for (Ride ride = line.poll(); ride != null; ride = line.poll()) {
      ride.refuse(Stage.REFUSED, cause);
    }
  }

  /** Returns how many commands wait for a socket. */
  public int queued() {
    return line.size() + room.getQueueLength();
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
