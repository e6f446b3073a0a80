package dev.carpool.comparison.run;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** The clock of one comparison, and when its fault cut connections or silenced the server. */
public final class Timeline {
  final List<Span> cuts = new CopyOnWriteArrayList<>();
  final List<Span> crashes = new CopyOnWriteArrayList<>();
  final List<Span> failovers = new CopyOnWriteArrayList<>();
  final List<Span> silences = new CopyOnWriteArrayList<>();
  final List<Span> writePauses = new CopyOnWriteArrayList<>();

  private final long origin = System.nanoTime();
  private boolean certain = true;

  /** Runs an action that ends open connections. */
  public void cut(Runnable action) {
    record(cuts, action);
  }

  /** Runs an action during which the server may hang up on a client, or may not. */
  public void possibleCut(Runnable action) {
    cut(action);
    certain = false;
  }

  /** Runs an action that kills a primary, whose replica is to take over. */
  public void crash(Runnable action) {
    record(crashes, () -> cut(action));
  }

  /** Runs an action that replaces a primary and leaves it running. */
  public void failover(Runnable action) {
    record(failovers, action);
  }

  /** Runs an action during which the server answers nothing. */
  public void silence(Runnable action) {
    record(silences, action);
  }

  /** Runs an action during which the server answers reads only. */
  public void writePause(Runnable action) {
    record(writePauses, action);
  }

  public static void sleep(Duration length) {
    try {
      Thread.sleep(length);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted", e);
    }
  }

  long now() {
    return (System.nanoTime() - origin) / 1_000_000;
  }

  /** Whether some call must have failed or waited. */
  boolean mustDisturb() {
    return certain && !(cuts.isEmpty() && silences.isEmpty() && writePauses.isEmpty());
  }

  private void record(List<Span> spans, Runnable action) {
    long start = now();
    action.run();
    spans.add(new Span(start, now()));
  }

  @Override
  public String toString() {
    return "cuts " + cuts + ", silences " + silences + ", write pauses " + writePauses;
  }
}
