package dev.carpool.jedis.faults;

import static dev.carpool.jedis.faults.Waiting.SLACK;
import static dev.carpool.jedis.faults.Waiting.eventually;
import static dev.carpool.jedis.faults.Waiting.resultOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.carpool.jedis.internal.batch.Batcher;
import dev.carpool.jedis.internal.batch.Pace;
import dev.carpool.jedis.internal.batch.Ride;
import dev.carpool.jedis.internal.batch.Ride.Stage;
import dev.carpool.jedis.internal.batch.Transport;
import dev.carpool.jedis.internal.wire.Command;
import dev.carpool.redis.time.Nanos;
import dev.carpool.testing.Threads;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** The line takes commands up to its limits; the next one waits for room, within its deadline. */
class LineLimitsTest {
  private static final Command SMALL = Command.of(List.of("PING"));
  private static final int LARGE_BYTES = 256 << 10;

  private final CompletableFuture<Boolean> socketIsFree = new CompletableFuture<>();
  private final List<Future<Stage>> calls = new ArrayList<>();
  private final List<Integer> batchSizes = new CopyOnWriteArrayList<>();
  private volatile long patience = Nanos.NEVER;

  // Nothing sweeps it, so what is in the line stays there.
  private final Batcher batcher =
      new Batcher(
          new Transport() {
            @Override
            public Trip tryTake(boolean alone) {
              return null;
            }

            @Override
            public Trip take() {
              socketIsFree.join();
              return batch -> {
                batchSizes.add(batch.size());
                batch.forEach(ride -> ride.settle(Stage.ANSWERED, null));
              };
            }

            @Override
            public int width() {
              return 1;
            }

            @Override
            public long patience() {
              return patience;
            }
          },
          new Pace(() -> 1),
          task -> Threads.PLATFORM.factory().newThread(task).start(),
          Nanos::now,
          instant -> {});

  @Test
  void bytesAreLimited() {
    fill(Batcher.MAX_BYTES / LARGE_BYTES, large());
    assertFull();
  }

  @Test
  void smallCommandsAreLimitedInNumber() {
    int slices = Batcher.MAX_BYTES / LARGE_BYTES;
    // Large commands take all of the line but one slice, which saves the test 32,000 threads.
    fill(slices - 1, large());
    fill(Batcher.MAX_COMMANDS / slices, SMALL);
    assertFull();
  }

  @Test
  void aLargeCommandTravelsAloneWhateverItsSize() {
    fill(2, SMALL);
    fill(2, large());
    fill(3, SMALL);
    fill(1, Command.of(List.of("ECHO", "x".repeat(Batcher.MAX_BYTES))));
    socketIsFree.complete(true);

    assertThat(calls).allSatisfy(call -> assertThat(resultOf(call)).isEqualTo(Stage.ANSWERED));
    assertThat(batchSizes).containsExactlyInAnyOrder(2, 1, 1, 3, 1);
  }

  private static Command large() {
    int framing = (int) Command.of(List.of("ECHO", "")).bytes();
    return Command.of(List.of("ECHO", "x".repeat(LARGE_BYTES - framing)));
  }

  private void fill(int count, Command command) {
    for (int i = 0; i < count; i++) {
      calls.add(start(command));
    }
    eventually(() -> assertThat(batcher.queued()).isEqualTo(calls.size()));
  }

  private Future<Stage> start(Command command) {
    return Threads.PLATFORM.submit(() -> {
      Ride ride = new Ride(command, Nanos.now());
      batcher.execute(ride);
      return ride.stage();
    });
  }

  private void assertFull() {
    try {
      fill(1, SMALL);
      patience = Nanos.ofMillis(100);
      assertThat(resultOf(start(SMALL), SLACK)).isEqualTo(Stage.CROWDED_OUT);
      patience = Nanos.NEVER;
    } finally {
      socketIsFree.complete(true);
    }
    assertThat(calls).allSatisfy(call -> assertThat(resultOf(call)).isEqualTo(Stage.ANSWERED));
  }
}
