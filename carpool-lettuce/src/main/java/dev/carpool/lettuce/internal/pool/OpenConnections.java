package dev.carpool.lettuce.internal.pool;

import io.netty.util.Timeout;
import io.netty.util.Timer;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Every connection that a pool has opened and not closed, whether idle, lent or expecting its last
 * replies. Every few seconds it tells the engine which holders wait for a slow reply, so that no
 * plain command has to.
 */
final class OpenConnections {
  // Well within the time for which a borrower waits on a pool that does not move.
  private static final Duration REPORT_PERIOD = Duration.ofSeconds(5);

  private final Set<Pooled> open = ConcurrentHashMap.newKeySet();
  private final CompletableFuture<Void> drained = new CompletableFuture<>();
  private volatile boolean finished;
  // Guarded by the monitor.
  private @Nullable Timeout nextReport;

  synchronized void add(Pooled pooled) {
    open.add(pooled);
    if (nextReport == null) {
      scheduleReport(pooled.connection().getResources().timer());
    }
  }

  private synchronized void scheduleReport(Timer timer) {
    if (!finished) {
      nextReport =
          timer.newTimeout(
              _ -> {
                reportSlowReplies();
                scheduleReport(timer);
              },
              REPORT_PERIOD.toMillis(),
              TimeUnit.MILLISECONDS);
    }
  }

  private void reportSlowReplies() {
    open.stream().flatMap(Pooled::loans).forEach(loan -> loan.reportSlowReply(REPORT_PERIOD));
  }

  void remove(Pooled pooled) {
    open.remove(pooled);
    completeIfDrained();
  }

  List<Pooled> all() {
    return List.copyOf(open);
  }

  boolean isAnyBorrowed() {
    return open.stream().flatMap(Pooled::loans).anyMatch(loan -> !loan.hasEnded());
  }

  boolean isFinished() {
    return finished;
  }

  /** Tells that the pool has closed. The future completes when its last connection has. */
  CompletableFuture<Void> finish() {
    synchronized (this) {
      finished = true;
      if (nextReport != null) {
        nextReport.cancel();
      }
    }
    completeIfDrained();
    return drained;
  }

  private void completeIfDrained() {
    if (finished && open.isEmpty()) {
      drained.complete(null);
    }
  }
}
