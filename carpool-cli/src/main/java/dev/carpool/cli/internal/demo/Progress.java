package dev.carpool.cli.internal.demo;

import java.io.PrintWriter;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** One line that a terminal sees change, or a line for each phase in a log. */
final class Progress implements AutoCloseable {
  private static final long TICK_NANOS = Duration.ofMillis(200).toNanos();
  private static final String CLEAR_LINE = "\r\033[K";

  @SuppressWarnings("SystemConsoleNull") // Only Java 22 to 24 err, and then only in looks.
  private final boolean terminal = System.console() != null;

  private final PrintWriter err;

  Progress(PrintWriter err) {
    this.err = err;
  }

  /** Shows the status until the time is up or the phase is over. */
  void show(Duration time, Supplier<String> status, BooleanSupplier over)
      throws InterruptedException {
    long end = System.nanoTime() + time.toNanos();
    String line;
    do {
      TimeUnit.NANOSECONDS.sleep(Math.min(TICK_NANOS, end - System.nanoTime()));
      line = status.get();
      if (terminal) {
        err.append(CLEAR_LINE).append(line).flush();
      }
    } while (System.nanoTime() - end < 0 && !over.getAsBoolean());
    if (!terminal) {
      err.append(line).append('\n').flush();
    }
  }

  @Override
  public void close() {
    if (terminal) {
      err.append(CLEAR_LINE).flush();
    }
  }
}
