package dev.carpool.jedis.faults;

import dev.carpool.jedis.internal.batch.Batcher;
import dev.carpool.jedis.internal.batch.Pace;
import dev.carpool.jedis.internal.batch.Ride;
import dev.carpool.jedis.internal.batch.Ride.Stage;
import dev.carpool.jedis.internal.batch.Transport;
import dev.carpool.jedis.internal.wire.Command;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jetbrains.lincheck.datastructures.Validate;

/**
 * A batcher whose server answers each ride with the ride itself, which Lincheck builds afresh for
 * each interleaving. The clock stands still and no watchdog helps out, so a ride that is stranded
 * shows as a hang.
 */
public final class BatcherRace implements Transport {
  private static final Command SMALL = Command.of(List.of("PING"));
  private static final Command LARGE = Command.of(List.of("ECHO", "x".repeat(65 * 1024)));
  private static final long EARLIER = 1;
  private static final long NOW = 2;
  private static final long PATIENCE = 1000;
  static final AtomicInteger built = new AtomicInteger();

  public enum Step {
    HOLD_FIRST_DRIVER(race -> race.drivers = race::holdIfFirst),
    REFUSE_DRIVERS(race -> race.drivers = race::refuse),
    FAIL_FIRST_CONNECT(race -> race.connectFails.set(true)),
    CALL(race -> race.call(SMALL, NOW, Stage.ANSWERED)),
    CALL_LARGE(race -> race.call(LARGE, NOW, Stage.ANSWERED)),
    CALL_UNLESS_REFUSED(race -> race.call(SMALL, NOW, Stage.REFUSED)),
    CALL_AND_EXPIRE(BatcherRace::callAndExpire),
    CALL_INTERRUPTED(BatcherRace::callInterrupted),
    LINE_UP_AND_DRIVE(BatcherRace::lineUpAndDrive),
    DRIVE(BatcherRace::drive),
    EXPIRE(BatcherRace::expire),
    CLOSE(race -> race.batcher.close(race.cause)),
    BOARD_UNBIDDEN(BatcherRace::take);

    @SuppressWarnings("ImmutableEnumChecker") // The lambdas capture nothing.
    private final Consumer<BatcherRace> action;

    Step(Consumer<BatcherRace> action) {
      this.action = action;
    }
  }

  // Unless a race is about the driver, it runs on the thread that calls for it: fewer threads let
  // the same number of interleavings reach deeper.
  private Executor drivers = Runnable::run;
  private final CompletableFuture<Runnable> firstDriver = new CompletableFuture<>();
  // Each runs when a ride has joined the line, so that one thread can have several rides in it.
  private final Queue<Runnable> onJoining = new ArrayDeque<>();
  private final Batcher batcher =
      new Batcher(
          this,
          new Pace(() -> 1, Long.MAX_VALUE),
          task -> drivers.execute(task),
          () -> NOW,
          instant -> joined());

  private final RuntimeException cause = new IllegalStateException("made by the test");
  private final AtomicBoolean connectFails = new AtomicBoolean();
  private final AtomicInteger boarding = new AtomicInteger();
  private final AtomicInteger sent = new AtomicInteger();
  private final AtomicInteger answered = new AtomicInteger();
  private volatile Throwable failure;

  public BatcherRace() {
    built.incrementAndGet();
  }

  public void perform(Step step) {
    try {
      step.action.accept(this);
    } catch (RuntimeException thrown) {
      failure = thrown; // Lincheck would take it for the step's result.
    }
  }

  @Validate
  public void audit() {
    expect(sent.get() == answered.get(), "a command went twice, or after its caller gave up");
    expect(batcher.queued() == 0 && !batcher.isBusy(), "a ride is left");
    if (failure != null) {
      throw new AssertionError(failure);
    }
  }

  @Override
  public Trip tryTake(boolean alone) {
    return null;
  }

  @Override
  public Trip take() {
    expect(boarding.incrementAndGet() == 1, "two drivers board at once");
    boarding.decrementAndGet();
    if (connectFails.getAndSet(false)) {
      throw cause;
    }
    return this::carry;
  }

  @Override
  public int width() {
    return 1;
  }

  @Override
  public Lane lane(Ride ride, long now) {
    return ride.command().isLarge() ? Lane.ALONE : Lane.COMMON;
  }

  @Override
  public Predicate<Ride> overdue(long now) {
    return ride -> now - ride.queuedAt() >= PATIENCE;
  }

  private void carry(List<Ride> batch) {
    for (Ride ride : batch) {
      expect(batch.size() == 1 || !LARGE.equals(ride.command()), "a large ride shares a batch");
      sent.incrementAndGet();
      ride.settle(Stage.ANSWERED, ride);
    }
  }

  /** Makes a call, which must end with its own reply or else as given. */
  private void call(Command command, long start, Stage otherEnd) {
    Ride ride = new Ride(command, start);
    batcher.execute(ride);
    if (ride.stage() == Stage.ANSWERED) {
      expect(ride.equals(ride.result()), "got another's reply");
      answered.incrementAndGet();
    } else {
      expect(ride.stage() == otherEnd, "ended in another way");
    }
  }

  private void callAndExpire() {
    onJoining.add(this::expire);
    call(SMALL, EARLIER, Stage.EXPIRED);
  }

  private void callInterrupted() {
    Thread.currentThread().interrupt();
    call(SMALL, NOW, Stage.INTERRUPTED);
    expect(Thread.interrupted(), "the flag was lost");
  }

  /** The driver finds three rides: a small one, one that may expire, and a large one. */
  private void lineUpAndDrive() {
    onJoining.add(() -> call(SMALL, EARLIER, Stage.EXPIRED));
    onJoining.add(() -> call(LARGE, NOW, Stage.ANSWERED));
    onJoining.add(this::drive);
    call(SMALL, NOW, Stage.ANSWERED);
  }

  private void joined() {
    Runnable next = onJoining.poll();
    if (next != null) {
      next.run();
    }
  }

  /** Withdraws the rides that began earlier, and no others. */
  private void expire() {
    batcher.sweep(EARLIER + PATIENCE);
  }

  private void drive() {
    firstDriver.join().run();
  }

  private void holdIfFirst(Runnable driver) {
    if (!firstDriver.complete(driver)) {
      driver.run();
    }
  }

  private void refuse(Runnable driver) {
    throw cause;
  }

  /** Does not throw: the batcher would catch that, or leave rides unsettled. */
  private void expect(boolean condition, String fault) {
    if (!condition && failure == null) {
      failure = new AssertionError(fault);
    }
  }
}
