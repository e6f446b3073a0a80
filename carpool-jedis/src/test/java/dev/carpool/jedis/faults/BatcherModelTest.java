package dev.carpool.jedis.faults;

import dev.carpool.jedis.internal.batch.Batcher;
import dev.carpool.jedis.internal.batch.Pace;
import dev.carpool.jedis.internal.batch.Ride;
import dev.carpool.jedis.internal.batch.Ride.Stage;
import dev.carpool.jedis.internal.batch.Transport;
import dev.carpool.jedis.internal.wire.Command;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jetbrains.lincheck.Lincheck;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/**
 * Model-checks races in the batcher. The clock stands still and no watchdog helps out, so a ride
 * that is stranded shows as a hang. The system property {@code interleavings} sets how many are
 * tried for each race.
 */
@Isolated
class BatcherModelTest {
  private static final int INTERLEAVINGS = Integer.getInteger("interleavings", 100);
  private static final Command COMMAND = Command.of(List.of("PING"));
  private static final long NOW = 1;
  private static final long PATIENCE = 1000;

  @Test
  void everyCallerGetsItsOwnReply() {
    check(
        race -> {
          race.start(() -> race.call(Stage.ANSWERED));
          race.call(Stage.ANSWERED);
        });
  }

  @Test
  void aRideThatExpiresAsItsDriverComesIsSentOrRefusedButNotBoth() {
    check(
        race -> {
          race.drivers =
              driver -> {
                race.drivers = Runnable::run;
                race.start(driver);
                race.batcher.sweep(NOW + PATIENCE);
              };
          race.call(Stage.EXPIRED);
        });
  }

  @Test
  void aRideThatIsInterruptedAsItsDriverComesIsSentOrRefusedButNotBoth() {
    check(
        race -> {
          race.drivers = race::start;
          race.start(
              () -> {
                Thread.currentThread().interrupt();
                race.call(Stage.INTERRUPTED);
                require(Thread.interrupted(), "the flag was lost");
              });
        });
  }

  @Test
  void closingStrandsNobodyEvenIfNoDriverComes() {
    check(
        race -> {
          race.drivers =
              driver -> {
                throw race.cause;
              };
          race.start(() -> race.batcher.close(race.cause));
          race.call(Stage.REFUSED);
        });
  }

  @Test
  void aFailureToConnectStrandsNobody() {
    check(
        race -> {
          race.connectFails.set(true);
          race.start(() -> race.call(Stage.REFUSED));
          race.call(Stage.REFUSED);
        });
  }

  private static void check(Consumer<Race> scenario) {
    Lincheck.runConcurrentTest(
        INTERLEAVINGS,
        () -> {
          Race race = new Race();
          scenario.accept(race);
          race.finish();
        });
  }

  private static void require(boolean condition, String fault) {
    if (!condition) {
      throw new AssertionError(fault);
    }
  }

  /** A batcher whose server answers each ride with the ride itself. */
  private static final class Race implements Transport {
    // Unless a race is about the driver, it runs on the thread that calls for it: fewer threads
    // let the same number of interleavings reach deeper.
    Executor drivers = Runnable::run;
    final Batcher batcher =
        new Batcher(this, new Pace(), driver -> drivers.execute(driver), () -> NOW, instant -> {});
    final RuntimeException cause = new IllegalStateException("made by the test");
    final AtomicBoolean connectFails = new AtomicBoolean();

    private final Queue<Thread> threads = new ConcurrentLinkedQueue<>();
    private final AtomicInteger boarding = new AtomicInteger();
    private final AtomicInteger sent = new AtomicInteger();
    private final AtomicInteger answered = new AtomicInteger();
    private volatile Throwable failure;

    /** Makes a call, which must end with its own reply or else as given. */
    void call(Stage otherEnd) {
      Ride ride = new Ride(COMMAND, NOW);
      batcher.execute(ride);
      if (ride.stage() == Stage.ANSWERED) {
        require(ride.equals(ride.result()), "got another's reply");
        answered.incrementAndGet();
      } else {
        require(ride.stage() == otherEnd, "ended in another way");
      }
    }

    void start(Runnable task) {
      Thread thread =
          new Thread(
              () -> {
                try {
                  task.run();
                } catch (AssertionError | RuntimeException thrown) {
                  failure = thrown;
                }
              });
      threads.add(thread);
      thread.start();
    }

    void finish() {
      for (Thread thread = threads.poll(); thread != null; thread = threads.poll()) {
        try {
          thread.join();
        } catch (InterruptedException interrupt) {
          throw new AssertionError(interrupt);
        }
      }
      if (failure != null) {
        throw new AssertionError(failure);
      }
      require(sent.get() == answered.get(), "a command went twice, or after its caller gave up");
      require(batcher.queued() == 0 && !batcher.isBusy(), "a ride is left");
    }

    @Override
    public Trip tryTake(boolean alone) {
      return null;
    }

    @Override
    public Trip take() {
      if (boarding.incrementAndGet() > 1) {
        failure = new AssertionError("two drivers board at once");
      }
      boarding.decrementAndGet();
      if (connectFails.getAndSet(false)) {
        throw cause;
      }
      return batch -> {
        for (Ride ride : batch) {
          sent.incrementAndGet();
          ride.settle(Stage.ANSWERED, ride);
        }
      };
    }

    @Override
    public int width() {
      return 1;
    }

    @Override
    public long patience() {
      return PATIENCE;
    }
  }
}
