package dev.carpool.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** A server's time in DEBUG SLEEP, which stands in for a big DEL, a script or a fork. */
public final class Stall {
  private static final Duration SILENCE = Duration.ofMillis(30);
  private static final Duration LATEST_END = Duration.ofSeconds(20);

  private final CompletableFuture<Void> end = new CompletableFuture<>();

  private Stall() {}

  /** Takes over both connections. Returns when the witness's PING goes unanswered. */
  static Stall begin(AdminConnection sleeper, AdminConnection witness, Duration length)
      throws IOException {
    var stall = new Stall();
    try (witness) {
      sleeper.send("DEBUG", "SLEEP", Double.toString(length.toMillis() / 1000.0));
      Threads.PLATFORM.factory().newThread(() -> stall.readEnd(sleeper, length)).start();
      while (!stall.isOver() && witness.answersWithin(SILENCE)) {
        // The server read the PING first.
      }
    }
    if (stall.isOver()) {
      stall.awaitEnd();
    }
    return stall;
  }

  public boolean isOver() {
    return end.isDone();
  }

  /** Waits until the server answers again; throws if it refused to sleep or was killed. */
  public void awaitEnd() {
    end.join();
  }

  private void readEnd(AdminConnection sleeper, Duration length) {
    try (sleeper) {
      sleeper.receive(length.plus(LATEST_END));
      end.complete(null);
    } catch (IOException e) {
      end.completeExceptionally(new UncheckedIOException("The stall did not end", e));
    } catch (RuntimeException refused) {
      end.completeExceptionally(refused);
    }
  }
}
