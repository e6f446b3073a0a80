package dev.carpool.redis.topology;

import dev.carpool.redis.time.Nanos;
import dev.carpool.redis.time.Scheduler;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Keeps writes paused for as long as any Sentinel's announcement of a failover stands. Any thread
 * may announce, so that a pause begins without waiting for the scheduler.
 */
final class Announcements {
  /** How far a failover has come. */
  enum Step {
    /**
     * A Sentinel seeks votes. One that gets none tries for ten seconds while the primary is well,
     * so this lasts only as long as it takes to hear of a planned failover's next step.
     */
    TRYING(300, true),
    /** It leads. The promotion takes little more than a second; one that takes longer is stuck. */
    ELECTED(3000, true),
    /** A poll has found a failover that began nobody knows when. */
    UNDER_WAY(3000, false),
    /** A Sentinel names a new primary, which has yet to be checked. */
    PROMOTED(3000, false);

    private final long lifetime;
    private final boolean isStart;

    Step(long lifetimeMillis, boolean isStart) {
      this.lifetime = Nanos.ofMillis(lifetimeMillis);
      this.isStart = isStart;
    }
  }

  // A timer that is later than this means that the JVM was stopped, and news lies unread.
  private static final long CATCH_UP = Nanos.ofMillis(500);

  private record Announcement(long at, long until) {}

  private final Scheduler scheduler;
  // Guarded by this. There is a pause exactly while the map has an entry.
  private final Map<Address, Announcement> standing = new HashMap<>();
  private volatile @Nullable WritePause pause;
  private boolean closed;

  Announcements(Scheduler scheduler) {
    this.scheduler = scheduler;
  }

  @Nullable WritePause pause() {
    return pause;
  }

  synchronized void announce(Address sentinel, Step step) {
    if (closed) {
      return;
    }
    WritePause present = pause;
    if (present == null) {
      pause = new WritePause(scheduler::now, step.isStart);
    } else if (step == Step.PROMOTED) {
      present.onPromotion();
    }
    long now = scheduler.now();
    Announcement earlier = standing.get(sentinel);
    long until = Math.max(now + step.lifetime, earlier == null ? 0 : earlier.until);
    standing.put(sentinel, new Announcement(now, until));
    scheduler.schedule(() -> expire(sentinel, until), until - now);
  }

  private void expire(Address sentinel, long due) {
    if (scheduler.now() - due > CATCH_UP) {
      long again = scheduler.now() + CATCH_UP;
      scheduler.schedule(() -> remove(sentinel, Nanos.NEVER, again), CATCH_UP);
    } else {
      remove(sentinel, Nanos.NEVER, due);
    }
  }

  /** Notes that a Sentinel ran no failover at an instant, which may lie before its announcement. */
  void withdraw(Address sentinel, long seenAt) {
    remove(sentinel, seenAt, Nanos.NEVER);
  }

  private void remove(Address sentinel, long ifMadeBefore, long ifEndingBy) {
    WritePause over;
    synchronized (this) {
      standing.computeIfPresent(
          sentinel, (_, one) -> one.at < ifMadeBefore && one.until <= ifEndingBy ? null : one);
      over = standing.isEmpty() ? takePause() : null;
    }
    end(over);
  }

  /** Ends the pause, because the primary has changed. */
  void clear() {
    end(takePause());
  }

  void close() {
    synchronized (this) {
      closed = true;
    }
    clear();
  }

  private synchronized @Nullable WritePause takePause() {
    WritePause taken = pause;
    standing.clear();
    pause = null;
    return taken;
  }

  /** Never under the lock, since the driver's code runs. */
  private static void end(@Nullable WritePause over) {
    if (over != null) {
      over.end();
    }
  }
}
